"""Users, access and usage."""

import hashlib
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from bot.store import backups
from bot.store.db import Database, migrations
from bot.store.failures import disk_errors

LOCAL_CHAT = 0  # the terminal's chat until there is an owner; Telegram never uses this ID


@dataclass(frozen=True, slots=True)
class User:
    """A private chat or a group."""

    id: int
    chat: int
    access: Literal["none", "refused", "invited", "revoked"]
    consented: bool
    paused: bool
    notices: bool
    app_language: str
    chosen_language: str | None
    timezone: str | None

    @property
    def language(self) -> str:
        return self.chosen_language or self.app_language

    @property
    def group(self) -> bool:
        return self.chat < 0


class Catalogue:
    """Safe to share between threads.

    Under WAL a read takes microseconds and never waits for a writer, so reads have their own
    connection and may run on the event loop. Writes belong on a worker thread.
    """

    def __init__(self, path: Path, key: str | None, now: float) -> None:
        self._writer, self._write_lock = Database(path, key), threading.Lock()
        try:
            steps = migrations("catalogue")
            if 0 < self._writer.version < len(steps):
                self.back_up(now)
            self._writer.migrate(steps)
            self._writer.execute("PRAGMA journal_mode=WAL")
        except BaseException:
            self._writer.close()
            raise
        self._reader, self._read_lock = Database(path, key), threading.Lock()

    def close(self) -> None:
        with self._write_lock, self._read_lock:  # a cancelled task's thread may still be writing
            self._reader.close()
            self._writer.close()

    def _read(self, sql: str, *values: Any) -> list[tuple[Any, ...]]:
        with self._read_lock:
            return self._reader.execute(sql, values)

    @contextmanager
    def writing(self) -> Iterator[Database]:
        with self._write_lock, disk_errors():
            yield self._writer

    def back_up(self, now: float) -> None:
        with self.writing() as db:
            db.execute("PRAGMA wal_checkpoint")  # so that the file's time shows its changes
            backups.back_up(db, now)

    def _users(self, clause: str, *values: Any) -> list[User]:
        return [User(*row) for row in self._read(f"SELECT * FROM users {clause}", *values)]

    def users(self) -> list[User]:
        return self._users("ORDER BY id")

    def user(self, user_id: int) -> User | None:
        return next(iter(self._users("WHERE id = ?", user_id)), None)

    def find(self, chat: int) -> User | None:
        return next(iter(self._users("WHERE chat = ?", chat)), None)

    def enrol(self, chat: int) -> User:
        """The chat's user, made if need be. Being here grants no access."""
        if user := self.find(chat):
            return user
        with self.writing() as db:
            db.execute("INSERT OR IGNORE INTO users (chat) VALUES (?)", (chat,))
        return self._users("WHERE chat = ?", chat)[0]

    def last_id(self) -> int:
        rows = self._read("SELECT seq FROM sqlite_sequence WHERE name = 'users'")
        return int(rows[0][0]) if rows else 0

    def reserve(self, user_id: int, chat: int | None) -> None:
        """Use up an id: for that chat if it has no other, and otherwise for nobody."""
        with self.writing() as db, db.transaction():
            nobody = 1 << 62
            chosen = nobody if chat is None or self.find(chat) else chat
            db.execute("INSERT OR IGNORE INTO users (id, chat) VALUES (?, ?)", (user_id, chosen))
            db.execute("DELETE FROM users WHERE chat = ?", (nobody,))

    def update(self, user: User, **changes: Any) -> User:
        columns = ", ".join(f"{name} = ?" for name in changes)
        with self.writing() as db:
            db.execute(f"UPDATE users SET {columns} WHERE id = ?", [*changes.values(), user.id])
        return replace(user, **changes)

    def remove(self, user: User) -> None:
        with self.writing() as db:
            db.execute("DELETE FROM users WHERE id = ?", (user.id,))

    def get(self, key: str) -> Any:
        rows = self._read("SELECT value FROM state WHERE key = ?", key)
        return rows[0][0] if rows else None

    def set(self, key: str, value: str | float | None) -> None:
        with self.writing() as db:
            db.set(key, value)

    def spend(self, user_id: int, day: str, tokens: int) -> None:
        """It does not wait for the disk. Under WAL, a power cut can only lose the last counts."""
        with self.writing() as db:
            db.execute("PRAGMA synchronous=NORMAL")
            try:
                db.execute(
                    "INSERT INTO usage VALUES (?, ?, 1, ?) ON CONFLICT DO UPDATE "
                    "SET calls = calls + 1, tokens = tokens + excluded.tokens",
                    (user_id, day, tokens),
                )
            finally:
                db.execute("PRAGMA synchronous=FULL")

    def spent(self, user_id: int, day: str) -> int:
        rows = self._read("SELECT tokens FROM usage WHERE user = ? AND day = ?", user_id, day)
        return int(rows[0][0]) if rows else 0

    def usage(self, since: str) -> list[tuple[int, int, int]]:
        """Chat ID, model calls and tokens from that day on, heaviest first."""
        return self._read(
            "SELECT chat, sum(calls), sum(tokens) FROM usage JOIN users ON id = user "
            "WHERE day >= ? GROUP BY chat ORDER BY 3 DESC",
            since,
        )

    def invite(self, role: Literal["owner", "guest"], expires: float) -> str:
        """A one-time code. Only its digest is kept, and a new owner's code voids the last."""
        code = secrets.token_urlsafe(18)
        with self.writing() as db, db.transaction():
            db.execute("DELETE FROM invites WHERE role = 'owner'")
            db.execute("INSERT INTO invites VALUES (?, ?, ?)", (_digest(code), role, expires))
        return code

    def redeem(self, code: str, chat: int, now: float) -> bool:
        with self.writing() as db, db.transaction():
            role = db.value(
                "DELETE FROM invites WHERE digest = ? AND expires > ? RETURNING role",
                (_digest(code), now),
            )
            if role == "owner":
                db.set("owner", chat)
            elif role == "guest":
                db.execute(
                    "INSERT INTO users (chat, access) VALUES (?, 'invited') "
                    "ON CONFLICT (chat) DO UPDATE SET access = 'invited'",
                    (chat,),
                )
        return role is not None


def _digest(code: str) -> str:
    return hashlib.sha256(code.encode(errors="replace")).hexdigest()
