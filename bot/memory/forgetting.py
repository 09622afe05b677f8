"""Erasing what was traced. Call inside a transaction; `erasure.finish` then clears the disk."""

from collections.abc import Sequence
from dataclasses import replace

from bot.clock import HOUR
from bot.memory import lifecycle
from bot.memory.traces import PARTS, Traces
from bot.store import dialogue, erasure, memories, mentions, messages, reminders
from bot.store.chat import ChatFile
from bot.store.db import Database
from bot.store.queues import outbox
from bot.store.records import Message, Reminder, Source
from bot.text import needles, passages
from bot.text.marks import Wording, framing
from bot.text.needles import Needle

CLOCKS_DIFFER = HOUR  # at most, between Telegram and this machine


def _scrub(text: str, traces: Traces) -> str:
    return passages.cut(text, traces.within(text))


def _reminders(db: Database, traces: Traces) -> list[Reminder]:
    def its_message_goes(reminder: Reminder) -> bool:
        message = traces.messages.get(reminder.message or 0)
        return message is not None and not traces.left(message, "content")

    return [
        reminder
        for reminder in reminders.every(db)
        if traces.author in (None, reminder.author)
        and (traces.within(reminder.text) or its_message_goes(reminder))
    ]


def _instructions(db: Database, traces: Traces) -> str:
    """The personal instructions, if they are affected."""
    text = db.get("instructions", "")
    return text if traces.author is None and traces.within(text) else ""


def _orphans(db: Database, traces: Traces) -> list[Source]:
    """Quotes that are affected, of memories that stay, whose message retention has removed."""
    return [
        source
        for source in memories.orphans(db, traces.author)
        if source.memory not in traces.memories and traces.within(source.quote)
    ]


def elsewhere(db: Database, traces: Traces) -> list[str]:
    """The texts, other than memories and messages, that erasing will reach."""
    texts = [*(r.text for r in _reminders(db, traces)), *(s.quote for s in _orphans(db, traces))]
    return [*texts, *filter(None, [_instructions(db, traces)])]


def erase(db: ChatFile, traces: Traces) -> None:
    doomed = _reminders(db, traces)
    reminders.delete(db, [reminder.id for reminder in doomed])
    erasure.bar(db, [reminder.key for reminder in doomed])
    if instructions := _instructions(db, traces):
        db.set("instructions", _scrub(instructions, traces) or None)
    for source in _orphans(db, traces):
        _requote(db, source, _scrub(source.quote, traces))
    _empty_outbox(db, traces)
    _erase_memories(db, traces)
    _erase_messages(db, traces)
    _clean_survivors(db, traces)
    erasure.owe(db)


def erase_request(db: ChatFile, request: Message, needle: Needle) -> None:
    """A message that turns out to be a request to forget is no more kept than a /forget is."""
    text = request.content
    if asking := [s for s in passages.sentences(text) if needles.held(text[s[0] : s[1]], needle)]:
        traces = Traces(request.author, frozenset())
        traces.cut(request, "content", asking[-1:])
        _erase_messages(db, traces)
        # Nothing is confirmed yet, and the model may have misread it, so older backups stay.
        erasure.owe(db, since=request.time - CLOCKS_DIFFER)


def _empty_outbox(db: ChatFile, traces: Traces) -> None:
    replies = {m.content for m in traces.messages.values() if m.role == "assistant"}
    for entry in outbox.entries(db):
        text = entry.body["text"]
        listed = any(m.text[:60] in text for m in traces.memories.values())
        if text in replies or listed or traces.within(text):
            outbox.remove(db, [entry.id])


def _erase_memories(db: Database, traces: Traces) -> None:
    for memory_id in traces.memories:
        memory = memories.one(db, memory_id)
        if memory and memory.state == "merged" and memory.successor not in traces.memories:
            erasure.bar(db, [m.key for m in memories.get(db, filter(None, [memory.successor]))])
            lifecycle.detach(db, memory)
        elif memory:
            lifecycle.bypass(db, memory)
    memories.delete(db, list(traces.memories))
    erasure.bar(db, [memory.key for memory in traces.memories.values()])


def _erase_messages(db: Database, traces: Traces) -> None:
    for source in memories.citing(db, traces.messages):
        _requote(db, source, _left_of(source, traces))
    emptied = []
    for was in traces.messages.values():
        left = replace(
            was, content=traces.left(was, "content"), attached=traces.left(was, "attached")
        )
        if left.content or left.attached:
            messages.rewrite(db, left)
        else:
            emptied.append(was.id)
    erasure.bar_messages(db, emptied)
    messages.delete(db, emptied)


def _left_of(source: Source, traces: Traces) -> str:
    """A memory that stays keeps what is left of its quote."""
    message = traces.messages[source.message or 0]
    for part in PARTS:
        if quoted := passages.locate(source.quote, getattr(message, part)):
            start, end = quoted
            cuts = traces.cuts.get((message.id, part), ())
            inside = [
                (max(a, start) - start, min(b, end) - start)
                for a, b in cuts
                if passages.overlap((a, b), quoted)
            ]
            return passages.cut(getattr(message, part)[start:end], inside)
    return _scrub(source.quote, traces)


def _requote(db: Database, source: Source, quote: str) -> None:
    if quote != source.quote:
        memories.uncite(db, source)
        if quote:
            memories.cite(db, replace(source, quote=quote))


def _clean_survivors(db: Database, traces: Traces) -> None:
    """Other memories can hold the words too: as keywords, or in the wording of a summary."""
    own = frozenset[str]().union(*(clue.own for clue in traces.clues)) - framing()
    having = mentions.of_needle(db, "memory", traces.words).union(
        *(mentions.of_terms(db, "memory", [mark]) for mark in own)
    )
    for memory_id in sorted(having):
        memory = memories.one(db, memory_id)
        if memory is None or traces.author not in (None, memory.author):
            continue
        if memory.origin == "summary" and needles.find(Wording(memory.text), traces.words):
            erasure.bar(db, [memory.key])
            lifecycle.unmerge(db, memory)
            continue
        foreign = (own | traces.words) - needles.held(memory.text, own | traces.words)
        if (kept := _without(memory.keywords.split(), foreign)) != memory.keywords:
            memories.save(db, replace(memory, keywords=kept))


def _without(keywords: Sequence[str], foreign: Needle) -> str:
    wordings = map(Wording, keywords)
    return " ".join(w.text for w in wordings if not any(needles.holds(w, t) for t in foreign))


def age_out(db: Database, before: float) -> None:
    """Retention. Memories stay, with the words that they cite."""
    if old := dialogue.older_than(db, before):
        erasure.bar_messages(db, old)  # or an import could restore what is forgotten later
        messages.delete(db, old)
        erasure.owe(db)
