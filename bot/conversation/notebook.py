"""Answering with no model: note what is said, and quote it back when asked."""

import re
from itertools import islice

from bot.clock import local_day
from bot.conversation.commands.listing import line
from bot.conversation.scene import Scene
from bot.locales import Translate
from bot.memory import learning
from bot.memory.rules import is_question
from bot.recall.reading import read
from bot.store import memories, messages
from bot.store.db import Database
from bot.store.records import Memory, Message
from bot.text import kinds
from bot.text.marks import Wording, framing
from bot.text.passages import shorten

SHOWN = 3
CLOSE = 0.6  # of the best memory's score


def answer(db: Database, scene: Scene, _: Translate) -> str:
    changes = [learning.by_rules(db, said) for said in scene.said if said.id]
    learned = [memory.text for change in changes for memory in change.added]
    learned += [_("no longer: {fact}").format(fact=m.text) for c in changes for m in c.ended]
    lines = []
    if learned:
        lines.append(_("Noted: {facts}").format(facts=" · ".join(learned)))
    if is_question(scene.query.text):
        lines += _quotes(db, scene, _) or [_("I have nothing about that yet.")]
    elif not learned:
        lines.append(_("Noted.") if scene.said[0].id else _("Not saved: memory is paused."))
    if re.search("(?i)remind me|提醒我", scene.query.text) and not is_question(scene.query.text):
        lines.append(_("I cannot set reminders without a model."))
    return "\n".join([*lines, "", _("(Notebook mode: no model is configured.)")])


def _quotes(db: Database, scene: Scene, _: Translate) -> list[str]:
    """A model can ignore a weak match. Here each one is shown, so it must be about the question."""
    zone, reading = scene.query.zone, read(scene.query)
    subject = {term for term, weight in reading.terms.items() if weight == 1} - framing()

    def fits(text: str) -> bool:
        wording = Wording(text)
        alike = set(kinds.named(subject)) & set(kinds.mentioned(wording.terms, wording.folded))
        return not subject or bool(alike) or any(map(wording.has_form, subject))

    best = scene.recalled.memories
    close = [hit.id for hit in best if hit.score >= CLOSE * best[0].score]
    found = memories.each(db, close)
    known = [memory for memory in found if fits(f"{memory.text} {memory.keywords}")][:SHOWN]
    answered = known and not (subject or reading.spans)  # "where do I live?" needs no more
    hits = [] if answered else [hit.id for hit in scene.recalled.messages]
    said = messages.each(db, hits)
    quotes = (
        f"“{shorten(m.content or m.attached, 300)}” · {local_day(m.time, zone)}"
        for m in said
        if fits(f"{m.content} {m.attached}") and _is_news(db, m, known, "reply" in reading.wants)
    )
    lines = [*(line(memory, zone, _) for memory in known), *islice(quotes, SHOWN)]
    return [_("Here is what I have:"), *lines] if lines else []


def _is_news(db: Database, said: Message, known: list[Memory], replies: bool) -> bool:
    """Not a question, not out of date, and not what a memory in the answer says already."""
    cited = memories.get(db, [source.memory for source in memories.citing(db, [said.id])])
    if any(memory in known or memory.state in ("superseded", "wrong") for memory in cited):
        return False
    return replies if said.role == "assistant" else not is_question(said.content)
