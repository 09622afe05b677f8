"""The dialogue. Every write keeps the index in step; call it inside a transaction."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from bot.store import index
from bot.store.db import Database, id_list
from bot.store.records import Message


def select(db: Database, clause: str, values: Sequence[Any] = ()) -> list[Message]:
    rows = db.execute(f"SELECT messages.* FROM messages {clause}", values)
    return [
        Message(
            id=r[0], key=r[1], role=r[2], time=r[3], content=r[4], attached=r[5],
            topic=r[6], name=r[7], author=r[8], ref=r[9], imported=bool(r[10]),
        )
        for r in rows
    ]  # fmt: skip


def add(db: Database, message: Message) -> int:
    message.id = db.insert("messages", message)
    index.add_message(db, message)
    return message.id


def get(db: Database, ids: Iterable[int]) -> list[Message]:
    """Those that still exist, in conversation order."""
    clause = "WHERE id IN (SELECT value FROM json_each(?)) ORDER BY time, id"
    return select(db, clause, (id_list(ids),))


def one(db: Database, message_id: int | None) -> Message | None:
    return next(iter(select(db, "WHERE id = ?", (message_id,))), None)


def each(db: Database, ids: Iterable[int]) -> Iterator[Message]:
    """Those that still exist, in the order given, and read only as they are wanted."""
    return filter(None, (one(db, message_id) for message_id in ids))


def by_key(db: Database, key: str) -> Message | None:
    return next(iter(select(db, "WHERE key = ?", (key,))), None)


def every(db: Database) -> Iterator[Message]:
    last = 0
    while page := select(db, "WHERE id > ? ORDER BY id LIMIT 1000", (last,)):
        yield from page
        last = page[-1].id


def rewrite(db: Database, message: Message) -> None:
    """Store changed text."""
    db.execute(
        "UPDATE messages SET content = ?, attached = ? WHERE id = ?",
        (message.content, message.attached, message.id),
    )
    index.put_message(db, message)
    db.advance("generation")


def delete(db: Database, ids: Sequence[int]) -> None:
    if ids:  # advancing the generation costs recall its cache
        sql = "DELETE FROM messages WHERE id IN (SELECT value FROM json_each(?))"
        db.execute(sql, (id_list(ids),))
        db.advance("generation")
