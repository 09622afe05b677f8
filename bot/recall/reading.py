"""What a query asks for: its words, the time it names, and the sort of answer it wants."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cache
from typing import Any

from bot.recall.query import Query
from bot.text import dates, kinds, periods, words
from bot.text.terms import fold, is_han, is_stop, pairs, runs, segment, term_keys, terms, unspaced

MOST_TERMS = 48
MOST_PERIODS = 4
SHORT = 4  # terms; a longer message does not lean on the turns before it
BORROWED = 4
EARLIER_YEARS = 10

# The weight of a term that is not plainly the subject, which has 1.
FRAMING, LIGHT, BORROWING, TIME_WORD, CORE = 0.2, 0.5, 0.6, 0.3, 0.7
ENDINGS = "在过了着的到给咪"

WANTS = {
    "date": r"\bwhen (?:did|was|is|will|do|does|are|were|has|have|am)\b|\bhow long\b"
    r"|\b(?:what|which) (?:day|date|month|year|time)\b|\bhow many (?:day|week|month|year)"
    r"|什么时候|啥时候|何时|哪一?[天年]|哪个月|几[月号天点]|多久|多少天|多长时间",
    "number": r"\bhow (?:many|much|old|often|far)\b|\b(?:number|total|percent)|多少|几[个次岁]",
    "advice": r"\b(?:recommend|suggest)(?!ed)|\b(?:should|could|can) (?:i|we)\b|\bhelp me\b"
    r"|\b(?:ideas?|tips?|options?|best|some (?:good|great|fun))\b"
    r"|(?:推荐|建议)(?![过的了])|帮我|应?该[怎买吃去选]|什么好|哪[个里家种]好|怎么[办选]",
    # What the assistant said, rather than the user.
    "reply": r"\b(?:did|have) you (?:say|said|tell|told|give|write|list|recommend|suggest|mention)"
    r"|\byou(?:['’]ve| had| have)? (?:\w+ly )?(?:\w+[^e\W]ed|said|told|gave|made|wrote|sent)\b"
    r"|\byour (?:\w+ )?(?:advice|answer|suggestion|recommendation)"
    r"|\b(?:our|the) (?:previous|last|earlier) (?:\w+ )?(?:conversation|chat|discussion)"
    r"|[你您].{0,8}(?:说[过的]|提到|提过|告诉过|(?:推荐|建议|写|给|列|讲|教|介绍|分享)给?我?[过的了])"
    r"|[你您](?:之前|以前|上次|当时|曾经?).{0,8}(?:说|告诉|推荐|建议|写|给|列|讲|教|介绍|分享)"
    r"|[你您]的(?:建议|回答|推荐)",
    "latest": r"\b(?:now|current|currently|latest|recent|recently|lately|still|so far|last time)\b"
    r"|现在|目前|最近|最新|上次",
    "past": r"\b(?:before|used to|previous|previously|formerly|former|earlier|old)\b"
    r"|以前|之前|原来|曾经|过去|从前",
    "recap": r"\b(?:what|who|where|anything|recap|summar\w+|remind)\b|什么|啥|哪|谁|总结|回顾",
    "own": r"\b(?:i|me|my|we|our)\b|我|咱",
    "follows": r"^\W*(?:and|but|so|what about|how about)\b|^那|还有|呢\W*$"
    r"|(?<![其吉])[他她它]|[这那][个里儿些]"
    r"|\b(?:he|she|it|they|him|her|his|its|their|them|that|those|there)\b",
}
GREETING = (
    r"(?:\bgood |^\W*)(?:morning|afternoon|evening|night)\b(?! \w)|\bgood (?:morning|evening)\b"
    r"|\bwhat['’]?s (?:up|new)\b(?! \w)|\bhow(?: are| r|['’]ve| have) (?:you|u)\b(?: been| doing)?"
    r"|\bhow(?:['’]?s| is) it going\b|\bsee you\b|\bgot it\b|\b(?:have a )?(?:nice|good) day\b"
    r"|(?:早上|上午|中午|下午|晚上)好|^(?:最近)?你?(?:最近)?(?:怎么样|还好吗)"
    r"|哈哈+|嗯+|\b(?:ha|he){2,}h?\b|^你?在[吗不么]\W*$"
    r"|^你?在(?:干嘛|干什么|做什么)呢?\W*$"
)


@dataclass(frozen=True, slots=True)
class Span:
    start: float
    end: float
    weight: float = 1


@dataclass(slots=True)
class Reading:
    terms: dict[str, float] = field(default_factory=dict)  # with their weights, in order
    joints: list[str] = field(default_factory=list)  # characters that meet where two words do
    kinds: list[str] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    wants: frozenset[str] = frozenset()  # keys of WANTS
    looks_back: bool = False  # the time that it names is over
    probes: dict[frozenset[str], Any] = field(default_factory=dict)  # kept by `matching.probes`

    @property
    def only_time(self) -> bool:
        """As in "what did we talk about yesterday?"."""
        return bool(self.spans) and not self.terms


class _Language:
    def __init__(self) -> None:
        groups: dict[str, set[str]] = {}
        for name, *entries in words.lines("asking"):
            for word in entries:
                groups.setdefault(name, set()).update([word] if unspaced(word) else terms(word))
        self.chatter, self.framing, self.light = (
            groups[n] for n in ("chatter", "framing", "light")
        )
        self.vague = self.chatter | self.framing | self.light
        self.wants = {name: re.compile(source) for name, source in WANTS.items()}
        self.greeting = re.compile(GREETING)


@cache
def _language() -> _Language:
    return _Language()


def read(query: Query) -> Reading:
    """Small talk reads as no terms and no time."""
    language, folded = _language(), fold(query.text)
    today = dates.day_of(query.now, query.zone)
    named, rest, dated = periods.find(folded, today)
    rest, greetings = language.greeting.subn(" ", rest)
    reading = read_words(rest, MOST_TERMS)
    wants = frozenset(name for name, pattern in language.wants.items() if pattern.search(folded))
    spans = [span for period in named[:MOST_PERIODS] for span in _spans(period, query.zone)]
    spans = [Span(*query.period)] if query.period else spans
    subject = reading.terms.keys() - language.vague
    if not subject and not query.period:
        chats = greetings or not runs(folded) or not language.chatter.isdisjoint(reading.terms)
        if chats and not wants >= {"recap", "own"}:
            return Reading()
    recaps = named and "recap" in wants and (reading.terms or "follows" not in wants)
    recaps = recaps or (named and not (reading.terms or "follows" in wants))  # "yesterday?"
    if not subject and (query.period or recaps):
        return Reading(spans=spans, wants=wants)
    if len(subject) <= SHORT and ("follows" in wants or not (subject or named)):
        reading.terms = dict.fromkeys(_subject_of(query.earlier), BORROWING) | reading.terms
    if reading.terms:  # a message may name the day just as the query does
        for term in terms(dated)[:SHORT]:
            reading.terms.setdefault(term, TIME_WORD)
    if reading.terms or wants & {"recap", "follows"}:
        reading.spans, reading.wants = spans, wants
        reading.looks_back = not query.period and any(period.end <= today for period in named)
    return reading


def read_words(folded: str, most: int) -> Reading:
    """Only the words. Of too many, those at each end are kept: a request is rarely mid-paste."""
    language, found = _language(), runs(folded)
    every = list(dict.fromkeys(term for run in found for term in segment(run)))
    kept = every if len(every) <= most else every[: most // 2] + every[-most // 2 :]
    weights = {
        term: FRAMING if term in language.framing else LIGHT if term in language.light else 1
        for term in kept
    }
    for term in filter(_has_ending, kept):
        weights.setdefault(term[0], weights[term] * CORE)
    joints = [
        pair
        for run in (found if len(every) <= MOST_TERMS else ())
        if is_han(run)
        for pair in pairs(run)
        if not (is_stop(pair) or is_stop(pair[0]) or is_stop(pair[1]))
    ]
    keys = {key for term in weights for key in term_keys(term)}
    return Reading(weights, joints[:MOST_TERMS], kinds.mentioned(keys, folded))


def _has_ending(term: str) -> bool:
    """jieba keeps 住在 and 狗狗 whole, but what was stored may be 住 and 狗."""
    return len(term) == 2 and is_han(term) and term[1] in ENDINGS + term[0] and not is_stop(term[0])


def _subject_of(turns: Sequence[str]) -> list[str]:
    """What the last turns were about: the terms that are recent, repeated, or most of a turn."""
    scores: dict[str, float] = defaultdict(float)
    for age, turn in enumerate(reversed(turns[-4:])):
        found = dict.fromkeys(term for term in terms(turn[:600]) if term not in _language().vague)
        for term in found:
            scores[term] += 0.7**age / len(found) ** 0.5
    return sorted(scores, key=lambda term: -scores[term])[:BORROWED]


def _spans(period: dates.Period, zone: tzinfo) -> list[Span]:
    """Without its year, "in March" is the last one or the next, or less likely an older one."""
    years = range(-EARLIER_YEARS, 2) if period.yearly else [0]
    return [Span(*period.years_later(y).times(zone), 1 if y >= 0 else 0.7) for y in years]
