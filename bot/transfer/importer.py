"""Import in three steps: survey the whole file, read it again in batches, and store each."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass, field
from datetime import tzinfo
from typing import BinaryIO

from bot.store.db import Database
from bot.store.records import Message
from bot.text.redact import mask
from bot.transfer import assistants, desktop, files, history, limits, merge, native
from bot.transfer.errors import Unreadable
from bot.transfer.native import Header, MemoryRow, Record, ReminderRow
from bot.transfer.stream import Pause, Stream

# Sizes count bytes of text, plus what a row costs to store whatever its length.
ROW_SIZE = 400
MEMORY_SIZE = 2_000
BATCH_SIZE = 100_000
WAITING_SIZE = 60_000_000  # over all chats; a thousand interleaved chats still fill batches


@dataclass(slots=True)
class Survey:
    format: str
    messages: int = 0
    chats: set[int | None] = field(default_factory=set)
    memories: int = 0
    preferences: dict[str, object] = field(default_factory=dict)


@dataclass(slots=True)
class Batch:
    chat: int | None  # None if the file does not name one
    records: list[Record] = field(default_factory=list)
    progress: float = 0  # how much of the file has been read, from 0 to 1
    masked: set[str] = field(default_factory=set)  # keys of the records that held a secret
    size: int = 0


@dataclass(slots=True)
class Added:
    messages: int = 0
    memories: int = 0
    skipped: int = 0  # messages and memories that were there already, or were forgotten
    masked: int = 0  # those added that held a secret

    def __add__(self, other: "Added") -> "Added":
        return Added(*map(sum, zip(astuple(self), astuple(other), strict=True)))


def survey(
    file: BinaryIO, zone: tzinfo, me: int | None = None, pause: Pause | None = None
) -> Survey:
    """Validate the whole file, changing nothing. Raises Unreadable."""
    parts = files.parts(file)
    found = Survey(parts[0].format)
    for chat, record, _ in _records(parts, zone, me, pause):
        found.chats.add(chat)
        found.messages += isinstance(record, Message)
        found.memories += isinstance(record, MemoryRow)
        if isinstance(record, Header):
            found.preferences = record.preferences
        if len(found.chats) > limits.CHATS:
            raise Unreadable("too_large", f"The file names over {limits.CHATS:,} chats.")
    if not found.chats:
        raise Unreadable("empty", files.EMPTY)
    return found


def batches(file: BinaryIO, zone: tzinfo, me: int | None = None) -> Iterator[Batch]:
    """The file's records with secrets masked, in the file's order within each chat."""
    waiting: dict[int | None, Batch] = {}
    total = 0
    for chat, record, progress in _records(files.parts(file), zone, me):
        size = _size(record)
        ready = []
        if total > WAITING_SIZE:
            ready, waiting, total = list(waiting.values()), {}, 0
        elif chat in waiting and waiting[chat].size + size > BATCH_SIZE:
            total -= waiting[chat].size
            ready = [waiting.pop(chat)]
        for batch in ready:
            batch.progress = progress
            yield batch
        batch = waiting.get(chat) or waiting.setdefault(chat, Batch(chat, progress=1))
        if _mask(record) and not isinstance(record, Header):
            batch.masked.add(record.key)
        batch.records.append(record)
        batch.size += size
        total += size
    yield from waiting.values()


def store(db: Database, batch: Batch) -> Added:
    """Add what the chat neither has nor has forgotten, all or nothing."""
    added = Added()
    with db.transaction():
        for record in batch.records:
            new = merge.add(db, record)
            if isinstance(record, Message | MemoryRow):
                added.messages += new and isinstance(record, Message)
                added.memories += new and isinstance(record, MemoryRow)
                added.masked += new and record.key in batch.masked
                added.skipped += not new
        if added.messages or added.memories:
            db.advance("generation")
    return added


def _records(
    parts: list[files.Part], zone: tzinfo, me: int | None, pause: Pause | None = None
) -> Iterator[tuple[int | None, Record, float]]:
    done, total = 0, sum(part.size for part in parts)
    for part in parts:
        account = desktop.Account()
        if part.format == "telegram":
            with part.open() as file:
                account = desktop.outline(Stream(file, pause=pause), me)
        with part.open() as file:
            stream = Stream(file, pause=pause)
            for chat, record in _read(part.format, stream, account, zone):
                yield chat, record, (done + stream.bytes_read) / total
        done += part.size


def _read(
    kind: files.Format, stream: Stream, account: desktop.Account, zone: tzinfo
) -> Iterator[tuple[int | None, Record]]:
    records: Iterator[Record]
    match kind:
        case "history":
            return history.read(stream, zone)
        case "chatgpt":
            records = assistants.read_chatgpt(stream, zone)
        case "claude":
            records = assistants.read_claude(stream, zone)
        case "telegram":
            records = desktop.read(stream, account, zone)
        case "remembot":
            records = native.read(stream)
    return ((None, record) for record in records)


def _texts(record: Record) -> list[tuple[object, str]]:
    """Where a record holds free text. A memory's `secret` was kept on purpose and stays."""
    match record:
        case Message():
            return [(record, "content"), (record, "attached")]
        case MemoryRow():
            return [(record, "text"), (record, "keywords"), *((s, "quote") for s in record.sources)]
        case ReminderRow():
            return [(record, "text")]
        case Header() if record.instructions:
            return [(record, "instructions")]
    return []


def _mask(record: Record) -> bool:
    found = False
    for holder, name in _texts(record):
        text, kinds = mask(getattr(holder, name))
        if kinds:
            setattr(holder, name, text)
            found = True
    return found


def _size(record: Record) -> int:
    texts = [getattr(holder, name) for holder, name in _texts(record)]
    if isinstance(record, MemoryRow):  # each source indexes its message again
        return MEMORY_SIZE * len(texts) + len("".join([*texts, record.secret or ""]).encode())
    if isinstance(record, Message):
        texts += [record.name, record.ref or ""]
    return ROW_SIZE + len("".join(texts).encode())
