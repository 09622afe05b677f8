"""What recall is asked, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import tzinfo

from bot.store.index import Indexed


@dataclass(slots=True)
class Query:
    text: str
    now: float
    zone: tzinfo
    budget: int = 1500  # tokens, for the profile and the context together
    earlier: Sequence[str] = ()  # the last few turns, oldest first
    exclude: frozenset[int] = frozenset()  # messages that are in the prompt already
    fresh: bool = False  # a conversation is starting, so this week's events are worth knowing
    period: tuple[float, float] | None = None  # filters, unlike a time phrase in the text
    tags: frozenset[str] = frozenset()  # only memories with one of these, and their messages
    vector: Sequence[float] | None = None
    with_profile: bool = True
    explain: bool = False  # fill in the signals of messages


@dataclass(slots=True)
class Hit:
    kind: Indexed
    id: int
    score: float
    signals: dict[str, float] = field(default_factory=dict)  # what the score is the sum of


@dataclass(slots=True)
class Recalled:
    profile: str  # one line to a standing fact, the same whatever the query
    context: str
    messages: list[Hit]
    memories: list[Hit]
    shown: list[Hit]  # what the context holds, and the profile's memories that matched
    profile_ids: list[int]
