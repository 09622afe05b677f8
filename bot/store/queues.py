"""The inbox and the outbox: work that must survive a restart."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from bot.clock import DAY
from bot.store.chat import ChatFile
from bot.store.db import id_list

Body = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Entry:
    id: int
    channel: str
    time: float
    body: Body
    held: bool
    lost: bool  # its text was held in memory by a process that has ended
    progress: int


@dataclass(frozen=True)
class Queue:
    table: Literal["inbox", "outbox"]

    def put(self, db: ChatFile, channel: str, now: float, body: Body, held: Body | None) -> None:
        """`held` has the fields that stay in memory."""
        db.execute(
            f"INSERT INTO {self.table} (channel, time, body, held) VALUES (?, ?, ?, ?)",
            (channel, now, json.dumps(body, ensure_ascii=False), held is not None),
        )
        if held is not None:
            db.held[self.table, db.connection.last_insert_rowid()] = held

    def entries(self, db: ChatFile, channel: str | None = None) -> list[Entry]:
        rows = db.execute(f"SELECT * FROM {self.table} ORDER BY id")
        found = []
        for entry_id, entry_channel, time, body, is_held, progress in rows:
            if channel in (None, entry_channel):
                held = db.held.get((self.table, entry_id)) if is_held else {}
                whole = json.loads(body) | (held or {})
                found.append(
                    Entry(
                        entry_id, entry_channel, time, whole, bool(is_held), held is None, progress
                    )
                )
        return found

    def advance(self, db: ChatFile, entry_id: int, progress: int) -> None:
        db.execute(f"UPDATE {self.table} SET progress = ? WHERE id = ?", (progress, entry_id))

    def revise(self, db: ChatFile, entry_id: int, body: Body) -> None:
        sql = f"UPDATE {self.table} SET body = ? WHERE id = ?"
        db.execute(sql, (json.dumps(body, ensure_ascii=False), entry_id))

    def remove(self, db: ChatFile, ids: Iterable[int]) -> int:
        """Returns how many were still there."""
        sql = f"DELETE FROM {self.table} WHERE id IN (SELECT value FROM json_each(?))"
        return db.changes(sql, (id_list(ids),))


inbox = Queue("inbox")
outbox = Queue("outbox")


def release_held(db: ChatFile) -> None:
    """Let go of the text of entries that are done. Call outside a write, which might roll back."""
    for queue in (inbox, outbox):
        if held := {key for key in db.held if key[0] == queue.table}:
            live = db.execute(f"SELECT ?, id FROM {queue.table}", (queue.table,))
            for key in held.difference(live):
                del db.held[key]


def first_sight(db: ChatFile, key: str, now: float) -> bool:
    return bool(db.changes("INSERT OR IGNORE INTO seen VALUES (?, ?)", (key, now)))


def has_work(db: ChatFile, channel: str) -> bool:
    sql = "SELECT 1 FROM inbox WHERE channel = ?1 UNION ALL SELECT 1 FROM outbox WHERE channel = ?1"
    return bool(db.value(sql + " LIMIT 1", (channel,)))


def tidy(db: ChatFile, now: float) -> None:
    """Drop what can no longer be needed. Telegram repeats an update for a day at most."""
    db.execute("DELETE FROM seen WHERE time < ?", (now - 3 * DAY,))
    db.execute("DELETE FROM offers WHERE expires < ?", (now,))
    for table in ("inbox", "outbox"):  # left behind by a terminal that was closed
        db.execute(f"DELETE FROM {table} WHERE channel LIKE 'terminal%' AND time < ?", (now - DAY,))
