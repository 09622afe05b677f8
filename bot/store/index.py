"""The full-text index of messages and memories. Call writes inside a transaction."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import apsw

from bot.store import outlines
from bot.store.db import Database, id_list
from bot.store.records import SAFETY_TAGS, Memory, Message
from bot.text import kinds
from bot.text.terms import fold, keys

Indexed = Literal["message", "memory"]
KINDS: tuple[Indexed, ...] = ("message", "memory")

# Raise it when keys, word lists or outlines change: each file then rebuilds as it is opened.
VERSION = 6
ANY_ENDING = "*"
_STARTS = "term >= rtrim(value, '*') AND term <= rtrim(value, '*') || char(0x10FFFF)"
# A memory with one of these tags bears on any request about its subject.
GUIDING_TAGS = SAFETY_TAGS | {"preference"}


def add_message(db: Database, message: Message, learned: Sequence[str] = ()) -> None:
    terms, outline = _message_entry(message, learned)
    _add(db, "message", message.id, terms)
    db.execute("INSERT INTO outlines VALUES (?, ?)", (message.id, outline))


def put_message(db: Database, message: Message) -> None:
    """One that has changed, or whose memories have."""
    terms, outline = _message_entry(message, _learned(db, message))
    _put(db, "message", message.id, terms)
    # Not INSERT OR REPLACE: that opens a savepoint, at which FTS5 writes out a segment.
    db.execute("UPDATE outlines SET outline = ? WHERE id = ?", (outline, message.id))


def put_memory(db: Database, memory: Memory) -> None:
    _put(db, "memory", memory.id, _memory_terms(memory.text, memory.keywords, memory.tags))


def _learned(db: Database, message: Message) -> list[str]:
    return db.column(
        "SELECT text || ' ' || keywords FROM memories WHERE state != 'wrong' "
        "AND id IN (SELECT memory FROM sources WHERE message = ? AND NOT ends) ORDER BY id",
        (message.id,),
    )


def _message_entry(message: Message, learned: Sequence[str]) -> tuple[str, bytes]:
    folded = fold(message.content)
    whole = f"{folded} {fold(message.attached)}"
    found = keys(whole)
    # Learning leaves the outline as it was, so that cached outlines stay true.
    outline = outlines.pack(message, folded, len(found))
    if learned:
        found += dict.fromkeys(keys(fold(" ".join(learned))))
    return " ".join(found + kinds.mentioned(found, whole)), outline


def _memory_terms(text: str, keywords: str, tags: Iterable[str]) -> str:
    folded = fold(f"{text} {keywords}")
    found = keys(folded)
    mentioned = kinds.mentioned(found, folded)
    subjects = [] if GUIDING_TAGS.isdisjoint(tags) else kinds.subjects(mentioned)
    return " ".join(found + mentioned + subjects)


def _put(db: Database, kind: Indexed, row: int, terms: str) -> None:
    old = db.value(f"SELECT terms FROM {kind}_terms WHERE id = ?", (row,))
    if old == terms:
        return
    if old is not None:
        db.execute(f"DELETE FROM {kind}_terms WHERE id = ?", (row,))
    _add(db, kind, row, terms)


def _add(db: Database, kind: Indexed, row: int, terms: str) -> None:
    db.execute(f"INSERT INTO {kind}_terms VALUES (?, ?)", (row, terms))
    db.execute(f"INSERT INTO {kind}_index (rowid, terms) VALUES (?, ?)", (row, terms))


def _command(db: Database, kind: Indexed, command: str, value: int | None = None) -> None:
    db.execute(f"INSERT INTO {kind}_index ({kind}_index, rank) VALUES (?, ?)", (command, value))


def _configure(db: Database, kind: Indexed, options: Iterable[tuple[str, int]]) -> None:
    for name, value in options:
        _command(db, kind, name, value)


def ensure_current(db: Database) -> None:
    if db.get("index") != VERSION:
        with db.transaction():
            if db.get("index") != VERSION:  # another process may have just done it
                rebuild(db)


def purge(db: Database) -> None:
    """Leave no trace of deleted rows: FTS5 only marks their terms as deleted."""
    for kind in KINDS:
        # Merging once at the end is quicker than merging all along.
        usual = db.execute(f"SELECT k, v FROM {kind}_index_config WHERE k LIKE '%merge'")
        _configure(db, kind, [("automerge", 0), ("crisismerge", 1000)])
        _command(db, kind, "rebuild")
        _command(db, kind, "optimize")
        _configure(db, kind, usual)
    db.cache.clear()


def clear(db: Database) -> None:
    _clear_terms(db)
    db.execute("DELETE FROM vectors")


def _clear_terms(db: Database) -> None:
    for kind in KINDS:
        # The trigger would unindex row by row, which is slow and fails on a damaged index.
        name = f"{kind}_terms_deleted"
        trigger = db.value("SELECT sql FROM sqlite_schema WHERE name = ?", (name,))
        db.execute(f"DROP TRIGGER {name}; DELETE FROM {kind}_terms; {trigger}")
        _command(db, kind, "delete-all")
    db.execute("DELETE FROM outlines")
    db.cache.clear()


def rebuild(db: Database) -> None:
    with db.transaction():
        _clear_terms(db)
        for message in _messages(db):
            add_message(db, message, _learned(db, message))
        for row, terms in _memories(db):
            _add(db, "memory", row, terms)
        db.set("index", VERSION)
        db.advance("generation")


def check(db: Database) -> bool:
    """Whether the index holds exactly what the messages and memories say."""
    with db.transaction():
        try:
            for kind in KINDS:
                _command(db, kind, "integrity-check", 1)
        except apsw.CorruptError:
            return False
        sql = "SELECT terms, outline FROM message_terms JOIN outlines USING (id) WHERE id = ?"
        return (
            db.value("SELECT count(*) FROM message_terms")
            == db.value("SELECT count(*) FROM outlines")
            == db.value("SELECT count(*) FROM messages")
            and db.execute("SELECT id, terms FROM memory_terms ORDER BY id") == _memories(db)
            and all(
                db.execute(sql, (m.id,)) == [_message_entry(m, _learned(db, m))]
                for m in _messages(db)
            )
        )


def _messages(db: Database) -> Iterator[Message]:
    from bot.store import messages  # which imports this module

    return messages.every(db)


def _memories(db: Database) -> list[tuple[int, str]]:
    rows = db.execute("SELECT id, text, keywords, tags FROM memories ORDER BY id")
    return [(row, _memory_terms(text, words, tags.split())) for row, text, words, tags in rows]


def postings(db: Database, kind: Indexed, wanted: Sequence[str], limit: int) -> dict[str, str]:
    """For each key, the id of the row at each occurrence, separated by commas. -1 is no limit."""
    found: dict[str, str] = {}
    exact = [key for key in wanted if not key.endswith(ANY_ENDING)]
    starts = [key for key in wanted if key.endswith(ANY_ENDING)]
    for group, test in ((exact, "term = value"), (starts, _STARTS)):
        if group:
            rows = f"SELECT doc FROM {kind}_postings WHERE {test} LIMIT ?2"
            ids = f"SELECT group_concat(doc) FROM ({rows})"
            # One row in all: each row that SQLite returns costs a turn of the GIL.
            sql = f"SELECT group_concat(coalesce(({ids}), ''), ';') FROM json_each(?1)"
            found |= dict(
                zip(group, db.value(sql, (id_list(group), limit)).split(";"), strict=True)
            )
    return found
