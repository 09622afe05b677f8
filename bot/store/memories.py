"""Facts, events and the words they rest on. Call writes inside a transaction."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from typing import Any

from bot.store import index, messages
from bot.store.db import Database, id_list
from bot.store.records import Memory, Source

COLUMNS = [f.name for f in fields(Memory)]


def select(db: Database, clause: str = "", values: Sequence[Any] = ()) -> list[Memory]:
    found = []
    for row in db.execute(f"SELECT memories.* FROM memories {clause}", values):
        memory = Memory(**dict(zip(COLUMNS, row, strict=True)))
        memory.tags, memory.pinned = tuple(row[6].split()), bool(memory.pinned)
        found.append(memory)
    return found


def get(db: Database, ids: Iterable[int]) -> list[Memory]:
    return select(db, "WHERE id IN (SELECT value FROM json_each(?))", (id_list(ids),))


def one(db: Database, memory_id: int | None) -> Memory | None:
    return next(iter(select(db, "WHERE id = ?", (memory_id,))), None)


def each(db: Database, ids: Iterable[int]) -> Iterator[Memory]:
    """Those that still exist, in the order given, and read only as they are wanted."""
    return filter(None, (one(db, memory_id) for memory_id in ids))


def add(db: Database, memory: Memory) -> int:
    memory.confirmed = max(memory.confirmed, memory.said)
    memory.id = db.insert("memories", memory, tags=" ".join(memory.tags))
    index.put_memory(db, memory)
    db.advance("revision")
    return memory.id


def save(db: Database, memory: Memory) -> None:
    row = {name: getattr(memory, name) for name in COLUMNS[1:]} | {"tags": " ".join(memory.tags)}
    changes = ", ".join(f"{name} = ?" for name in row)
    db.execute(f"UPDATE memories SET {changes} WHERE id = ?", [*row.values(), memory.id])
    index.put_memory(db, memory)
    _changed(db, [s.message for s in sources(db, [memory.id])])


def delete(db: Database, ids: Sequence[int]) -> None:
    cited = [s.message for s in sources(db, ids)]
    db.execute("DELETE FROM memories WHERE id IN (SELECT value FROM json_each(?))", (id_list(ids),))
    _changed(db, cited)


def cite(db: Database, source: Source) -> None:
    db.execute(
        "INSERT OR IGNORE INTO sources VALUES (?, ?, ?, ?)",
        (source.memory, source.message, source.quote, source.ends),
    )
    _changed(db, [source.message])


def uncite(db: Database, source: Source) -> None:
    db.execute(
        "DELETE FROM sources WHERE memory = ? AND message IS ? AND quote = ?",
        (source.memory, source.message, source.quote),
    )
    _changed(db, [source.message])


def sources(db: Database, memory_ids: Iterable[int]) -> list[Source]:
    return _sources(db, "memory", memory_ids)


def citing(db: Database, message_ids: Iterable[int]) -> list[Source]:
    return _sources(db, "message", message_ids)


def orphans(db: Database, author: int | None) -> list[Source]:
    """Quotes whose message is gone: everyone's, or one author's."""
    sql = (
        "SELECT memory, quote, ends FROM sources CROSS JOIN memories ON id = memory "
        "WHERE message IS NULL AND (?1 IS NULL OR author = ?1)"
    )
    return [Source(r[0], None, r[1], bool(r[2])) for r in db.execute(sql, (author,))]


def _sources(db: Database, column: str, ids: Iterable[int]) -> list[Source]:
    sql = f"SELECT * FROM sources WHERE {column} IN (SELECT value FROM json_each(?)) ORDER BY rowid"
    return [Source(r[0], r[1], r[2], bool(r[3])) for r in db.execute(sql, (id_list(ids),))]


def _changed(db: Database, message_ids: Iterable[int | None]) -> None:
    """A message is indexed with the text and keywords of the memories that cite it."""
    for message in messages.get(db, filter(None, message_ids)):
        index.put_message(db, message)
    db.advance("revision")


def current(db: Database) -> list[Memory]:
    return select(db, "WHERE state = 'current'")


def by_author(db: Database, author: int) -> list[Memory]:
    return select(db, "WHERE author = ?", (author,))


def secret(db: Database) -> list[Memory]:
    return select(db, "WHERE secret IS NOT NULL")


def behind(db: Database, memory_id: int) -> list[Memory]:
    """What a memory superseded, or the originals that it summarises."""
    return select(db, "WHERE successor = ? ORDER BY said", (memory_id,))


def page(db: Database, view: str, offset: int, limit: int) -> tuple[list[Memory], int]:
    """Part of a view ("all", "past" or a tag), and the size of the whole."""
    where = (
        "WHERE iif(?1 = 'past', state NOT IN ('current', 'merged'), state = 'current' "
        "AND (?1 = 'all' OR instr(' ' || tags || ' ', ' ' || ?1 || ' ')))"
    )
    found = select(db, f"{where} ORDER BY kind DESC, id LIMIT ?2 OFFSET ?3", (view, limit, offset))
    return found, db.value(f"SELECT count(*) FROM memories {where}", (view,))


def tags_in_use(db: Database) -> set[str]:
    rows = db.column("SELECT DISTINCT tags FROM memories WHERE state = 'current'")
    return {tag for tags in rows for tag in tags.split()}


def expiring(db: Database, until: float) -> list[Memory]:
    return select(db, "WHERE state = 'current' AND expires <= ?", (until,))


def next_expiry(db: Database) -> float | None:
    expiry: float | None = db.value("SELECT min(expires) FROM memories WHERE state = 'current'")
    return expiry


def count(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM memories"))
