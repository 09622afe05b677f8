"""From a reading to index keys, and from those to the rows that hold them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.recall.reading import LIGHT, Reading
from bot.store import index
from bot.store.db import Database
from bot.text import kinds
from bot.text.terms import is_han, is_stop, term_keys

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

PREFIX = 5  # letters that "allergic" and "allergy" must share
# How much a key counts that is not one of the query's words.
PART = 0.3  # a character of a word, or the way it starts
JOINT = 0.2
MEMBER = 0.7  # of a kind that the query names
KIN = 0.25  # of the same kind as something in the query
COMMON = 3000  # occurrences past which a hint is not worth reading
MOST_COMMON = 5000  # such keys remembered for a chat
ALIKE = 0.25  # the likeness of vectors that is a match with no word in common


class Probe(NamedTuple):
    weight: float
    hint: bool = False  # supports a match, but is none by itself
    part_of: str = ""  # the key of the word that it is a character of


@dataclass(frozen=True, slots=True)
class Postings:
    """One entry for each key and row that has it, in order of key and then of id."""

    key: Ints
    id: Ints
    count: Floats


def probes(reading: Reading, without: frozenset[str] = frozenset()) -> dict[str, Probe]:
    if without not in reading.probes:
        reading.probes[without] = _probes(reading, without)
    found: dict[str, Probe] = reading.probes[without]
    return found


def _probes(reading: Reading, without: frozenset[str]) -> dict[str, Probe]:
    terms = {term: weight for term, weight in reading.terms.items() if term not in without}
    found: dict[str, Probe] = {}
    # A word like "tell" or "get" is no match by itself, unless there is no other.
    specific = any(weight > LIGHT for weight in terms.values())
    for term, weight in terms.items():
        keys = term_keys(term)
        for key in keys:
            found.setdefault(key, Probe(weight / len(keys) ** 0.5, specific and weight <= LIGHT))
    for term in (term for term, weight in terms.items() if weight > LIGHT):
        if is_han(term):
            for character in (c for c in term if not is_stop(c)):
                found.setdefault(character, Probe(PART, hint=True, part_of=term * (len(term) == 2)))
        elif len(term) >= PREFIX - 1 and term.isalpha():
            found[term[:PREFIX] + index.ANY_ENDING] = Probe(PART)
    for joint in reading.joints:
        # Two lone characters side by side are often a name that the dictionary lacks.
        found.setdefault(joint, Probe(1 if all(terms.get(c) == 1 for c in joint) else JOINT))
    named = kinds.named(terms)
    return found | {k: Probe(MEMBER) if k in named else Probe(KIN, True) for k in reading.kinds}


def look_up(db: Database, kind: index.Indexed, wanted: Mapping[str, Probe]) -> Postings:
    """Keys are numbered in the order given. A weak key that is everywhere is found nowhere."""
    common: set[str] = db.cache.setdefault(f"common in {kind}", set())
    weak = {key for key, p in wanted.items() if p.hint or p.weight <= max(PART, JOINT)}
    postings = index.postings(db, kind, [key for key in wanted if key not in weak], -1)
    for key, found in index.postings(db, kind, list(weak - common), COMMON).items():
        if found.count(",") + 1 < COMMON:
            postings[key] = found
        elif len(common) < MOST_COMMON:
            common.add(key)
    lists = [postings.get(key, "") for key in wanted]
    sizes = [found.count(",") + 1 if found else 0 for found in lists]
    ids = np.fromstring(",".join(filter(None, lists)), np.int64, sep=",")
    return Postings(*sums(np.arange(len(lists)).repeat(sizes), ids, np.ones(len(ids))))


def sums(first: Ints, second: Ints, values: Floats) -> tuple[Ints, Ints, Floats]:
    """Each distinct pair of numbers, in order, and the sum of its values."""
    pairs = first << 40 | second
    order = pairs.argsort(kind="stable")  # quick on what is nearly in order
    pairs = pairs[order]
    starts = changes(pairs).nonzero()[0]
    return (
        pairs[starts] >> 40,
        pairs[starts] & (1 << 40) - 1,
        np.add.reduceat(values[order], starts),
    )


def worth(wanted: Mapping[str, Probe], keys: Ints, among: int) -> Floats:
    """Each key's weight times its rarity (BM25's IDF), given one entry for each row with it."""
    having = np.bincount(keys, minlength=len(wanted))
    among = max(among, 20)  # in a new chat, one row of two is not "half of everything"
    rarity: Floats = np.log((among + 1) / (having + 0.5))
    return rarity * [probe.weight for probe in wanted.values()]


def saturate(count: Floats, length: Floats | float) -> Floats:
    """BM25's term frequency, with k1 = 1 and b = 0.5. `length` is relative to the average."""
    # The limit keeps a long document findable by a word that it has once.
    return 2 * count / (count + 0.5 + 0.5 * np.minimum(length, 12))


def distinct(numbers: Ints) -> Ints:
    """As `np.unique`, which takes several times longer on a few hundred numbers."""
    numbers = np.sort(numbers)
    return numbers[changes(numbers)]


def changes(numbers: Ints) -> Flags:
    """Whether each differs from the one before it. The first does."""
    found = np.ones(len(numbers), bool)
    found[1:] = numbers[1:] != numbers[:-1]
    return found


def best(scores: Floats, most: int) -> Ints:
    """Where the highest positive scores are, highest first, and the later first among equals."""
    found = (scores > 0).nonzero()[0]
    if len(found) > most:
        values = scores[found]
        found = found[values >= np.partition(values, -most)[-most]]
    return found[scores[found].argsort(kind="stable")[::-1][:most]]
