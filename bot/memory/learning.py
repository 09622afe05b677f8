"""Writing checked lessons into memory, and taking them back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from bot.memory import lifecycle
from bot.memory.proposals import Lesson
from bot.memory.rules import Found, find_facts, outgrown
from bot.store import exchanges, memories, mentions, messages, unread
from bot.store.db import Database
from bot.store.records import Memory, Message, Source
from bot.text import passages
from bot.text.marks import Wording, marks
from bot.text.statements import gist, opposed, subject


@dataclass
class Changes:
    added: list[Memory] = field(default_factory=list)
    ended: list[Memory] = field(default_factory=list)  # with nothing in their place


def learn(db: Database, lessons: Iterable[Lesson]) -> Changes:
    changes = Changes()
    for lesson in sorted(lessons, key=lambda lesson: lesson.message.time):
        target = memories.one(db, lesson.target)
        # An earlier lesson of this batch may have replaced it already.
        while target and target.state == "superseded" and target.successor and lesson.new:
            target = memories.one(db, target.successor)
        if target and target.state not in lifecycle.LIVE:
            target = None
        if lesson.new:
            _add(db, lesson, lesson.new, target or _opposite(db, lesson.new), changes)
        elif target and not lesson.ends:
            _confirm(db, target, lesson)
        elif target and not target.protected and lesson.message.time >= target.confirmed:
            lifecycle.end(db, target, lesson.message.time)
            memories.cite(db, Source(target.id, lesson.message.id, lesson.quote, ends=True))
            changes.ended.append(target)
    changes.added = [
        m for m in memories.get(db, [m.id for m in changes.added]) if m.state == "current"
    ]
    return changes


def _alike(db: Database, new: Memory) -> list[Memory]:
    """The same person's memories on the same subject."""
    found = memories.get(db, mentions.of_terms(db, "memory", subject(new.text)))
    return [m for m in found if m.author == new.author and m.origin != "summary"]


def twin(db: Database, new: Memory) -> Memory | None:
    """A memory that says just the same, be it one that the user has marked wrong."""
    said = gist(new.text)
    for memory in sorted(_alike(db, new), key=lambda m: m.state not in lifecycle.LIVE):
        until = memory.confirmed + 1 if memory.state == "wrong" else memory.ended or memory.said
        holds = memory.state in lifecycle.LIVE or until > new.said
        if holds and (new.kind == "fact" or memory.day == new.day) and gist(memory.text) == said:
            return memory
    return None


def _opposite(db: Database, new: Memory) -> Memory | None:
    """One cannot both love and hate a thing, whether or not the model noticed."""
    live = (memory for memory in _alike(db, new) if memory.state in lifecycle.LIVE)
    return next((memory for memory in live if opposed(memory.text, new.text)), None)


def originals(db: Database, found: Iterable[Memory]) -> list[Memory]:
    """With each summary replaced by its parts, so that one part can change alone."""
    return [
        part
        for memory in found
        for part in (memories.behind(db, memory.id) if memory.origin == "summary" else [memory])
    ]


def _confirm(db: Database, memory: Memory, lesson: Lesson) -> None:
    memory.confirmed = max(memory.confirmed, lesson.message.time)
    if memory.state == "retired":
        memory.state = "current"
    if lesson.new and memory.expires and not memory.protected:
        memory.expires = lesson.new.expires or memory.expires
    memories.save(db, memory)
    memories.cite(db, Source(memory.id, lesson.message.id, lesson.quote))


def _add(db: Database, lesson: Lesson, new: Memory, old: Memory | None, changes: Changes) -> None:
    same = twin(db, new)
    if same and old and same.id == old.id:
        if new.day not in (None, old.day) or (new.expires and not old.expires):
            same = None  # the same words, and a corrected date
    if same:
        _confirm(db, same, lesson)
        new = same
    else:
        if old and new.said < old.confirmed:  # old history never overrides a newer fact
            new.state, new.ended, new.successor = "superseded", max(old.said, new.said), old.id
        memories.add(db, new)
        memories.cite(db, Source(new.id, lesson.message.id, lesson.quote))
        changes.added.append(new)
    if old and old.id != new.id and new.state in lifecycle.LIVE and not old.protected:
        if lesson.message.time >= old.confirmed:
            lifecycle.end(db, old, lesson.message.time, new.id)


def undo(db: Database, added: Sequence[int], ended: Sequence[int]) -> None:
    for memory_id in added:
        if (memory := memories.one(db, memory_id)) and not memory.protected:
            lifecycle.retract(db, memory)
    for memory in memories.get(db, ended):
        if memory.state == "superseded" and memory.successor is None:
            lifecycle.revive(db, memory)


def by_rules(db: Database, message: Message) -> Changes:
    """What can be learned with no model."""
    lessons = []
    # As stored, since an edit is not always taken.
    for found in (f for m in messages.get(db, [message.id]) for f in find_facts(m.content)):
        new = Memory(
            text=f"{message.name}: {found.text}" if message.name else found.text,
            said=message.time,
            tags=found.tags,
            keywords=found.keywords,
            importance=found.importance,
            origin="rule",
            author=message.author,
        )
        lessons.append(Lesson(message, found.quote, new, _displaced(db, found, message)))
    for item, quote in outgrown(message.content):
        for memory in memories.current(db):
            same = marks(memory.text) - marks(f"allergic 过敏 {message.name}") == marks(item)
            if same and "health" in memory.tags and memory.author == message.author:
                lessons.append(Lesson(message, quote, target=memory.id, ends=True))
    return learn(db, lessons)


def _displaced(db: Database, found: Found, message: Message) -> int | None:
    """One has a single name and a single home."""
    for memory in memories.current(db) if found.slot in ("name", "home") else ():
        if (memory.origin, memory.tags, memory.author) == ("rule", found.tags, message.author):
            return memory.id
    return None


def correct(db: Database, message: Message, content: str, due: float) -> None:
    """The user edited a message: unlearn what it no longer says, and read it again."""
    if passages.GAP in message.content and passages.GAP not in content:
        return  # Telegram's copy still has the words that were erased here
    before, edited = message.content, Wording(content)
    messages.rewrite(db, replace(message, content=content))
    for source in memories.citing(db, [message.id]):
        memory = memories.one(db, source.memory)
        if memory is None or _still_said(source.quote, before, content):
            continue
        memories.uncite(db, source)
        if source.ends:
            if memory.state == "superseded" and memory.successor is None:
                lifecycle.revive(db, memory)
        elif not memory.protected and not memories.sources(db, [memory.id]):
            lifecycle.retract(db, memory)
    dropped = [mark for mark in marks(before) if not edited.has(mark)]
    for reply in messages.get(db, exchanges.replies(db, [message.id])):
        text = reply.content
        stale = [(a, b) for a, b in passages.clauses(text) if Wording(text[a:b]).has_any(dropped)]
        if left := passages.cut(text, stale):
            messages.rewrite(db, replace(reply, content=left))
        else:
            messages.delete(db, [reply.id])
    unread.add(db, [message.id], due)


def _still_said(quote: str, before: str, after: str) -> bool:
    """Its clause must stand as it was: "not" or "used to" can join the very same words."""
    spans = [passages.locate(quote, text) for text in (before, after)]
    if not (spans[0] and spans[1]):
        return False
    old, new = passages.around(before, spans[0]), passages.around(after, spans[1])
    return passages.bare(old) == passages.bare(new)
