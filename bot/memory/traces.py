"""Finding everything that an erasure must reach. Nothing here writes."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal

from bot.memory.clues import Clue
from bot.store import dialogue, exchanges, memories, mentions, messages, recalls
from bot.store.db import Database
from bot.store.records import Memory, Message
from bot.text import needles, passages
from bot.text.marks import Wording, framing, marks
from bot.text.needles import Needle
from bot.text.passages import Span
from bot.text.statements import gist, mentions_person, subject

Part = Literal["content", "attached"]
PARTS: tuple[Part, ...] = ("content", "attached")
# Following a common word means reading much of the chat, so it is done for this many memories at
# most. In a larger erasure, each is followed by its rare words and the log of what was recalled.
FEW = 10
SPEAKER = re.compile(r"\b(?:i|me|my|we|our)\b|我", re.I)


@dataclass(frozen=True)
class Wanted:
    """What the user pointed at."""

    memories: Sequence[int] = ()
    messages: Sequence[int] = ()
    words: Sequence[str] = ()  # a needle, which goes wherever it stands
    author: int | None = None  # everything that this member of a group said


@dataclass
class Traces:
    author: int | None  # whose words alone may be touched
    words: Needle
    clues: list[Clue] = field(default_factory=list)
    memories: dict[int, Memory] = field(default_factory=dict)
    messages: dict[int, Message] = field(default_factory=dict)
    cuts: defaultdict[tuple[int, Part], set[Span]] = field(default_factory=lambda: defaultdict(set))
    passed_over: set[int] = field(default_factory=set)  # messages that only share its words

    def cut(self, message: Message, part: Part, spans: Iterable[Span]) -> None:
        for span in spans:
            self.messages[message.id] = message
            self.cuts[message.id, part].add(span)

    def drop(self, message: Message) -> None:
        self.messages[message.id] = message
        for part in PARTS:
            if text := getattr(message, part):
                self.cut(message, part, [(0, len(text))])

    def left(self, message: Message, part: Part) -> str:
        return passages.cut(getattr(message, part), self.cuts.get((message.id, part), ()))

    def within(self, text: str) -> list[Span]:
        """The passages of any other text that would give something away."""
        wording = Wording(text)
        repeats = (span for clue in self.clues for span in clue.repeats(wording))
        return [*needles.find(wording, self.words), *repeats]


def trace(db: Database, wanted: Wanted, member: int | None, spare: Collection[int] = ()) -> Traces:
    """`member` limits the search to one person in a group. `spare` messages are left alone."""
    return _Tracer(db, wanted, member, spare).run()


def named_by(db: Database, needle: Needle, member: int | None) -> list[Memory]:
    """The memories that have these words or, failing that, are filed under them."""
    found = {
        m.id: m
        for m in (*memories.get(db, mentions.of_needle(db, "memory", needle)), *memories.secret(db))
        if member in (None, m.author) and m.origin != "summary"
    }.values()
    named = [m for m in found if needles.held(f"{m.text}\n{m.secret or ''}", needle) == needle]
    return named or [m for m in found if Wording(m.text, m.keywords).has_all(needle)]


class _Tracer:
    def __init__(
        self, db: Database, wanted: Wanted, member: int | None, spare: Collection[int]
    ) -> None:
        self.db, self.wanted, self.spare = db, wanted, set(spare)
        self.found = Traces(wanted.author or member, frozenset(wanted.words))

    def run(self) -> Traces:
        """Memories first: which of them stay decides how much of a passage can."""
        db, wanted, found = self.db, self.wanted, self.found
        spoken = dialogue.by_author(db, wanted.author) if wanted.author else []
        whole = list(self._reachable([*wanted.messages, *spoken]))
        worded = [
            (message, part, spans)
            for message in self._reachable(mentions.of_needle(db, "message", found.words))
            for part in PARTS
            if (spans := needles.find(Wording(getattr(message, part)), found.words))
        ]
        self._take(memories.get(db, wanted.memories), lambda earlier, later: True)
        self._take(self._resting_on(whole), _shares_a_mark)
        self._take(memories.by_author(db, wanted.author) if wanted.author else [], _shares_a_mark)
        self._take(self._twins(), _shares_a_mark)
        if found.words:
            self._take(named_by(db, found.words, found.author), _shares_a_mark)
            self._take(self._paraphrases({message.id for message, _, _ in worded}), _shares_a_mark)
        for message in whole:
            found.drop(message)
        about_someone = mentions_person(" ".join(found.words))
        for message, part, spans in worded:
            more = _going_on(getattr(message, part), spans) if about_someone else []
            self._cut(message, part, [*spans, *more])
        self._drop_replies([*whole, *(message for message, _, _ in worded)])
        self._cut_quotations()
        self._follow_memories()
        found.passed_over -= found.messages.keys()
        return found

    def _cut_quotations(self) -> None:
        """A member's words also stand in the messages of those who replied to them."""
        author = self.found.author
        for message in messages.get(self.db, exchanges.quoting(self.db, author) if author else []):
            spans = needles.find(Wording(message.attached), self.found.words)
            whole = [(0, len(message.attached))]
            self.found.cut(message, "attached", whole if self.wanted.author else spans)

    def _reachable(self, ids: Iterable[int]) -> Iterator[Message]:
        for message in messages.get(self.db, set(ids) - self.spare):
            self.db.pace.give_way()  # there may be thousands, each to be read closely
            if self.found.author in (None, message.author) or message.role == "assistant":
                yield message

    def _take(self, chosen: Iterable[Memory], follows: Callable[[Memory, Memory], bool]) -> None:
        """These memories, and as much of their history as `follows` allows."""
        queue = list(chosen)
        for memory in queue:
            if memory.id not in self.found.memories and self.found.author in (None, memory.author):
                self.found.memories[memory.id] = memory
                queue += [m for m in memories.behind(self.db, memory.id) if follows(m, memory)]

    def _resting_on(self, whole: Sequence[Message]) -> list[Memory]:
        """What was learned from these messages and no others."""
        gone = {message.id for message in whole}
        cited = {source.memory for source in memories.citing(self.db, gone) if not source.ends}
        held = {s.memory for s in memories.sources(self.db, cited) if s.message not in gone}
        return memories.get(self.db, cited - held)

    def _twins(self) -> list[Memory]:
        """The same fact, stored twice."""
        return [
            other
            for memory in memories.get(self.db, self.wanted.memories)
            if memory.id in self.found.memories and memory.kind == "fact"
            for other in memories.get(
                self.db, mentions.of_terms(self.db, "memory", subject(memory.text))
            )
            if other.author == memory.author and gist(other.text) == gist(memory.text)
        ]

    def _paraphrases(self, message_ids: Collection[int]) -> Iterator[Memory]:
        """Memories that put the words differently: nothing else in their quote bears them out."""
        words = self.found.words
        for source in memories.citing(self.db, message_ids):
            memory = memories.one(self.db, source.memory)
            if memory and not source.ends and needles.find(Wording(source.quote), words):
                rest = (marks(source.quote) - framing()) - words
                if not any(map(Wording(memory.text).echoes, rest)):
                    yield memory

    def _follow_memories(self) -> None:
        """The passages that they came from, and those that repeat them."""
        db, going = self.db, self.found.memories
        items = {memory_id: [("memory", memory_id)] for memory_id in going}
        for source in memories.sources(db, going):
            items[source.memory].append(("message", source.message or 0))
        using = recalls.replies_using(db, chain(*items.values()))
        for memory in going.values():
            sources = memories.sources(db, [memory.id])
            said = list(self._reachable(source.message for source in sources if source.message))
            for message in said:
                for source in (source for source in sources if source.message == message.id):
                    self._cut_quote(message, source.quote, marks(memory.text))
            self._drop_replies(said)
            if (clue := Clue(db, memory, sources, going)).needle:
                self.found.clues.append(clue)
                self._cut_repeats(clue)
                self._cut_questions(clue, said)
                self._cut_echoes(clue, set[int]().union(*(using[i] for i in items[memory.id])))

    def _cut_quote(self, message: Message, quote: str, own: Needle) -> None:
        """A model may quote a whole sentence for each of its facts. The others' clauses stay."""
        for part in PARTS:
            text = getattr(message, part)
            if quoted := passages.locate(quote, text):
                for a, b in passages.clauses(text, quoted):
                    kept = self._kept(message, (a, b)) if part == "content" else None
                    ours = [mark for mark in own if not (kept and kept.has(mark))] or own
                    if not kept or any(map(Wording(text[a:b]).has_form, ours)):
                        self._cut(message, part, [(a, b)])
                return

    def _kept(self, message: Message, span: Span) -> Wording | None:
        """What the memories that stay, and rest on this passage, say."""
        if message.role == "assistant":
            return None
        passage, texts = Wording(message.content[span[0] : span[1]]), []
        for source in memories.citing(self.db, [message.id]):
            quoted = passages.locate(source.quote, message.content)
            if (
                quoted
                and passages.overlap(quoted, span)
                and source.memory not in self.found.memories
            ):
                for memory in memories.get(self.db, [source.memory]):
                    if any(map(passage.has_form, marks(memory.text))):
                        texts.append(memory.text)
        return Wording(*texts) if texts else None

    def _cut(self, message: Message, part: Part, spans: Iterable[Span]) -> None:
        """Where a clause holds another fact too, that fact's words are all that is left of it."""
        text = getattr(message, part)
        for start, end in spans:
            cuts = [(start, end)]
            if part == "content" and (kept := self._kept(message, (start, end))):
                cuts = [
                    (a, b)
                    for a, b in passages.words(text, (start, end))
                    if not _is_part_of(text[a:b], kept)
                ]
                left = passages.cut(text[start:end], [(a - start, b - start) for a, b in cuts])
                if self.found.words and needles.held(left, self.found.words) == self.found.words:
                    cuts = [(start, end)]
            self.found.cut(message, part, cuts)

    def _cut_repeats(self, clue: Clue) -> None:
        few = len(self.found.memories) <= FEW
        covered = bool(self.found.words) and self.found.words <= clue.needle
        followed = not covered and (few or len(clue.needle) > 1 or clue.needle <= clue.rare)
        sharing = mentions.of_terms(self.db, "message", clue.needle if followed else ())
        look_up = mentions.of_needle if few else mentions.of_terms
        naming = (look_up(self.db, "message", frozenset([name])) for name in clue.names)
        emptied = []
        for message in self._reachable(sharing.union(*naming)):
            for part in PARTS:
                for span in clue.repeats(Wording(getattr(message, part))):
                    kept = self._kept(message, span) if part == "content" else None
                    if not (kept and kept.has_all(clue.needle)):
                        self._cut(message, part, [span])
            if message.id in self.found.messages and not self.found.left(message, "content"):
                emptied.append(message)
        self._drop_replies(emptied)
        if few and clue.own:
            rare = (mentions.of_terms(self.db, "message", [mark]) for mark in clue.own & clue.rare)
            near = sharing.union(*rare)
            near -= {source.message for source in memories.citing(self.db, near)}
            self.found.passed_over |= {m.id for m in self._reachable(near) if m.role == "user"}

    def _cut_questions(self, clue: Clue, said: Sequence[Message]) -> None:
        """If the user only said "yes", the fact is in the question."""
        if clue.quoted.has_any(clue.every):
            return
        before = (dialogue.preceding(self.db, message) for message in said)
        for question in self._reachable(m.id for m in before if m and m.role == "assistant"):
            self.found.cut(question, "content", clue.echoes(question.content, Wording(), True))

    def _cut_echoes(self, clue: Clue, recalled: set[int]) -> None:
        db, few = self.db, len(self.found.memories) <= FEW
        followed = clue.own | clue.rare if few else clue.own & clue.rare
        alike = (mentions.of_terms(db, "message", [mark]) for mark in followed)
        replies = mentions.replies_since(db, recalled.union(*alike), clue.memory.said)
        for reply in self._reachable(replies):
            used = reply.id in recalled
            if any(clue.echoes(reply.content, Wording(), used)):
                before = dialogue.preceding(db, reply)
                asked = [self.found.left(before, part) for part in PARTS] if before else []
                self.found.cut(reply, "content", clue.echoes(reply.content, Wording(*asked), used))

    def _drop_replies(self, said: Iterable[Message]) -> None:
        """A direct reply can give a fact away without sharing a word with it."""
        asked = [message.id for message in said if message.role == "user"]
        for reply in self._reachable(exchanges.replies(self.db, asked)):
            self.found.drop(reply)


def _going_on(text: str, spans: Sequence[Span]) -> Iterator[Span]:
    """The later clauses of a sentence, until it turns to the speaker. Chinese names no subject."""
    for sentence in passages.sentences(text):
        continuing = False
        for a, b in passages.clauses(text, sentence):
            if any(passages.overlap((a, b), span) for span in spans):
                continuing = True
            elif continuing := continuing and not SPEAKER.search(text[a:b]):
                yield a, b


def _is_part_of(word: str, kept: Wording) -> bool:
    return word[0].isalnum() and all(map(kept.has_form, Wording(word).terms - framing()))


def _shares_a_mark(earlier: Memory, later: Memory) -> bool:
    """Forgetting "Berlin" is no reason to lose that one lived in Porto before."""
    return earlier.state == "merged" or Wording(earlier.text).has_any(marks(later.text))
