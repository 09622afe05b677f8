"""What the model proposes to remember, and the checks between that and the store."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta, tzinfo
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from bot.memory import support
from bot.memory.support import Evidence
from bot.store.records import TAGS, Kind, Memory, Message
from bot.text import dates, passages
from bot.text.marks import Wording
from bot.text.redact import mask
from bot.text.terms import fold

LONGEST_MEMORY = 500
LUNAR = re.compile(r"农历|阴历|旧历|\blunar\b")
NEAR_DAYS = {
    -2: "前天|day before yesterday",
    2: "后天|day after tomorrow",
    -1: "昨[天晚]|yesterday|last night",
    1: "明[天早晚]|tomorrow",
    0: "今[天早晚]|today|tonight|this (?:morning|afternoon|evening)",
}


def _day(value: Any) -> date | None:
    """A date that is vague or impossible costs the date, not the memory."""
    try:
        day = date.fromisoformat(str(value)[:10])
    except ValueError:
        return None
    return day if 1900 < day.year < 2200 else None


def _words(value: Any) -> list[str]:
    parts = value if isinstance(value, list) else [value or ""]
    return re.findall(r"[^\s,，、;]+", " ".join(map(str, parts)))


def _importance(value: Any) -> int:
    number = re.fullmatch(r"(\d{1,3})(?:\.\d+)?", str(value))
    return min(10, max(1, int(number[1]))) if number else 5


Day = Annotated[date | None, BeforeValidator(_day)]
Words = Annotated[list[str], BeforeValidator(_words)]


class Proposal(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    op: Literal["add", "confirm", "replace", "end"]
    id: int | None = None
    message: int
    quote: str
    text: str | None = None
    kind: Annotated[Kind, BeforeValidator(lambda v: v if v == "event" else "fact")] = "fact"
    tags: Words = []
    importance: Annotated[int, BeforeValidator(_importance)] = 5
    day: Day = Field(None, alias="date")
    until: Day = None
    keywords: Words = []


@dataclass(frozen=True)
class Lesson:
    """A change that the user's own words bear out."""

    message: Message
    quote: str
    new: Memory | None = None  # with no target, an addition
    target: int | None = None  # with nothing new, a confirmation
    ends: bool = False


def check(
    proposal: Proposal, batch: Sequence[Message], known: Mapping[int, Memory], zone: tzinfo
) -> Lesson | None:
    """None for a proposal that the messages do not support."""
    target = None if proposal.op == "add" else known.get(proposal.id or 0)
    cited = _cited(proposal, batch, known)
    if cited is None or (proposal.op != "add" and target is None):
        return None
    message, evidence = cited
    if target and target.author != message.author:  # in a group, each speaks for themselves
        if proposal.op != "replace":
            return None
        target = None
    if target and proposal.op in ("confirm", "end"):
        ends = proposal.op == "end"
        holds = (support.ends if ends else support.concerns)(evidence, target)
        return Lesson(message, evidence.quote, target=target.id, ends=ends) if holds else None
    text = _text(proposal, evidence)
    if text is None:  # what took its place is in doubt, but the old one may plainly be over
        if target and support.names_and_changes(evidence, target):
            return Lesson(message, evidence.quote, target=target.id, ends=True)
        return None
    new = _memory(proposal, text, evidence, message, zone)
    replaced = target.id if target and support.displaces(evidence, target, new) else None
    return Lesson(message, evidence.quote, new, replaced)


def _cited(
    proposal: Proposal, batch: Sequence[Message], known: Mapping[int, Memory]
) -> tuple[Message, Evidence] | None:
    """The user's message that has the quote."""
    at = next((i for i, m in enumerate(batch) if m.id == proposal.message), None)
    if at is None or (message := batch[at]).role != "user":
        return None
    if (span := _locate(proposal.quote, message.content)) is None:
        return None
    before = next((m for m in reversed(batch[:at]) if m.topic == message.topic), None)
    return message, Evidence(
        quote=message.content[span[0] : span[1]],
        clause=passages.around(message.content, span),
        message=message.content,
        asked=before.content if before and before.role == "assistant" else "",
        replaced=old.text if (old := known.get(proposal.id or 0)) else "",
        speaker=message.name,
        everything=Wording(
            *(f"{m.name} {m.content}" for m in batch), *(m.text for m in known.values())
        ),
    )


def _locate(quote: str, text: str) -> passages.Span | None:
    """A quote may leave out its middle, with an ellipsis."""
    if whole := passages.locate(quote, text):
        return whole
    first, position = None, 0
    for piece in filter(str.strip, re.split(r"\.{3,}|…+", quote)):
        if (span := passages.locate(piece, text[position:])) is None:
            return None
        first, position = position + span[0] if first is None else first, position + span[1]
    return None if first is None else (first, position)


def _text(proposal: Proposal, evidence: Evidence) -> str | None:
    text, keywords = " ".join((proposal.text or "").split()), " ".join(proposal.keywords)
    if support.translated(text, evidence):
        # The user's own words are stored instead, if the keywords show that they were understood.
        if not support.covers(evidence, text, keywords):
            return None
        text = " ".join(evidence.quote.split())
        text = f"{evidence.speaker}: {text}" if evidence.speaker else text
    if not 0 < len(text) <= LONGEST_MEMORY or "[hidden " in text or mask(text)[1]:
        return None
    if not support.states(evidence, text, keywords):
        return None
    lunar = LUNAR.search(fold(evidence.clause))
    if lunar and re.search(r"\d|月", text) and not LUNAR.search(fold(text)):
        return f"{text} ({lunar[0]})"
    return text


def _date(proposal: Proposal, text: str, clause: str, said: date) -> date | None:
    if LUNAR.search(fold(text)):  # a model's conversion to the solar calendar is a guess
        return None
    if proposal.day or proposal.kind == "fact":
        return proposal.day
    near = (days for days, words in NEAR_DAYS.items() if re.search(words, fold(clause)))
    return next((said + timedelta(days) for days in near), None)


def _memory(
    proposal: Proposal, text: str, evidence: Evidence, message: Message, zone: tzinfo
) -> Memory:
    said = dates.day_of(message.time, zone)
    day = _date(proposal, text, evidence.clause, said)
    # What was already past when it was told does not expire; it fades in the ranking.
    last = proposal.until or (day if day and day > said and proposal.kind == "event" else None)
    if last and (last < said or (day and last < day)):
        last = None
    return Memory(
        kind=proposal.kind,
        text=text,
        said=message.time,
        tags=tuple(tag for tag in TAGS if tag in map(str.lower, proposal.tags)),
        keywords=mask(" ".join(word[:40] for word in proposal.keywords[:30]))[0],
        importance=proposal.importance,
        author=message.author,
        day=day.isoformat() if day else None,
        expires=dates.days(last).times(zone)[1] if last else None,
    )
