"""Messages in order: a weighted sum of signals, spread a little over sessions."""

import json
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from itertools import compress

import numpy as np

from bot.recall import signals
from bot.recall.dated import during
from bot.recall.matching import Flags, Floats, Ints, changes
from bot.recall.meaning import Likeness
from bot.recall.query import Hit, Query
from bot.recall.reading import Reading
from bot.recall.timeline import AFTER, ASSISTANT, BEFORE, SESSION, Timeline, timeline
from bot.store import recollection
from bot.store.db import Database

MOST = 50
SHOWN = 20  # hits that the context may show
CROWDING = 0.2  # taken off for the logarithm of a message's place within its session
CROWDING_BY_TIME = 1.5  # a summary of a week should touch all its conversations
BEFORE_REPLIES = 6
HOPELESS = 6  # this far below the best, a message is about 400 times less likely to be wanted


@dataclass(slots=True)
class Ranked:
    hits: list[Hit] = field(default_factory=list)
    asked_in: dict[int, int] = field(default_factory=dict)  # for a reply, the message before it
    replies: list[Hit] = field(default_factory=list)  # to the best hits
    worth: dict[str, float] = field(default_factory=dict)  # of each key of the query

    def to_show(self) -> list[Hit]:
        """Replies come early: when "that recipe" is wanted, what matches is the request for it."""
        hits = [hit for hit in self.hits[:SHOWN] if hit.score > self.hits[0].score - HOPELESS]
        return [*hits[:BEFORE_REPLIES], *self.replies, *hits[BEFORE_REPLIES:]]


@cache
def weights() -> dict[str, float]:
    """Written by benchmarks/recall_fit.py."""
    found: dict[str, float] = json.loads(
        (resources.files("bot.recall") / "weights.json").read_bytes()
    )
    return found


def gather(
    db: Database, query: Query, reading: Reading, likeness: Likeness | None
) -> tuple[Timeline, signals.Candidates] | None:
    if not (reading.terms or reading.spans) or not len(line := timeline(db)):
        return None
    meaning = line.spread(likeness.messages, likeness.of_messages) if likeness else None
    found = signals.candidates(db, line, reading, _allowed(db, line, query, reading), meaning)
    return (line, found) if found else None


def _allowed(db: Database, line: Timeline, query: Query, reading: Reading) -> Flags:
    allowed = during(line, reading.spans) if query.period else np.ones(len(line), bool)
    if query.tags:
        tagged = np.array(recollection.messages_tagged(db, query.tags), np.int64)
        allowed &= line.spread(tagged, np.ones(len(tagged))) > 0
    if query.exclude:
        allowed[line.present(np.fromiter(query.exclude, np.int64))[0]] = False
    return allowed


def order(scores: Floats, sessions: Ints, crowding: float = CROWDING) -> tuple[Ints, Floats]:
    """The places of the best scores, and what each lost to better ones of its session."""
    later_first = -np.arange(len(scores))
    grouped = np.lexsort((later_first, -scores, sessions))
    opens = changes(sessions[grouped])
    loss = np.empty(len(scores))
    loss[grouped] = crowding * np.log1p(-later_first - opens.nonzero()[0][opens.cumsum() - 1])
    places = np.lexsort((later_first, loss - scores))[:MOST]
    return places, loss[places]


def rank_messages(
    db: Database, query: Query, reading: Reading, likeness: Likeness | None
) -> Ranked:
    if not (gathered := gather(db, query, reading, likeness)):
        return Ranked()
    line, found = gathered
    names = [*found.signals, "crowding"]
    parts = np.array([*found.signals.values(), np.zeros(len(found.rows))], np.float64).T
    parts *= [weights().get(name, 0) for name in names]
    crowding = CROWDING_BY_TIME if reading.only_time else CROWDING
    places, loss = order(parts.sum(axis=1), line.links[SESSION][found.rows], crowding)
    parts[places, -1] = -loss

    def hits(places: Ints) -> list[Hit]:
        ids, scores = line.ids[found.rows[places]].tolist(), parts[places].sum(axis=1).tolist()
        made = [Hit("message", *pair) for pair in zip(ids, scores, strict=True)]
        if query.explain:
            for hit, shares in zip(made, parts[places].tolist(), strict=True):
                hit.signals = dict(compress(zip(names, shares, strict=True), shares))
        return made

    ranked = Ranked(hits(places), worth=found.worth)
    rows, role = found.rows[places], line.outlines["role"]
    following = [row for row in line.links[AFTER][rows[:2]].tolist() if role[row] == ASSISTANT]
    if following:
        replies = (found.rows == np.array(following)[:, None]).nonzero()[1]
        ranked.replies = hits(replies)
        rows = np.concatenate([rows, found.rows[replies]])
    rows = rows[(role[rows] == ASSISTANT) & (line.links[BEFORE][rows] >= 0)]
    asked = line.ids[line.links[BEFORE][rows]]
    ranked.asked_in = dict(zip(line.ids[rows].tolist(), asked.tolist(), strict=True))
    return ranked
