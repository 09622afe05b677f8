"""An open SQLite file: keyed, migrated, and readable only by its owner."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import fields
from functools import partial
from importlib import resources
from pathlib import Path
from threading import Event
from typing import Any

import apsw

from bot.errors import Problem
from bot.store.workers import Pace

LOCK_PATIENCE = 60  # seconds; another process may be erasing a very large chat
LOCK_POLL = 0.004  # often enough to get in between the batches of an import
STATEMENTS = 512  # apsw keeps one for so many executions, and a turn has about a hundred


class NewerFormat(Problem):
    """The file was written by a later release."""


def migrations(schema: str) -> list[str]:
    folder = resources.files("bot.store") / "migrations" / schema
    return [f.read_text("utf-8") for f in sorted(folder.iterdir(), key=lambda f: f.name)]


def id_list(ids: Iterable[int | str]) -> str:
    """A parameter for `IN (SELECT value FROM json_each(?))`, which has no length limit."""
    return json.dumps(list(ids))


def _wait_for_lock(stopping: Event, tries: int) -> bool:
    return tries * LOCK_POLL < LOCK_PATIENCE and not stopping.wait(LOCK_POLL)


class Database:
    """One connection. Used by one thread at a time."""

    def __init__(self, path: Path, key: str | None = None, stopping: Event | None = None) -> None:
        if not path.exists():
            path.touch(0o600)  # SQLite gives the journal the same mode
        self.path = path
        self.key = key
        # Anything derived from this file; it goes when the file is closed or erased from.
        self.cache: dict[str, Any] = {}
        self.pace = Pace()
        self.connection = apsw.Connection(str(path), statementcachesize=STATEMENTS)
        try:
            self.connection.set_busy_handler(partial(_wait_for_lock, stopping or Event()))
            # Otherwise a statement with a bound LIMIT is compiled again every time that it runs.
            self.connection.config(apsw.SQLITE_DBCONFIG_ENABLE_QPSG, 1)
            if key:
                self.connection.pragma("key", key)
            self.execute(
                "PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON; PRAGMA temp_store=MEMORY;"
                "PRAGMA cache_size=-1024"
            )
            self.version: int = self.value("PRAGMA user_version")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.connection.close()

    def execute(self, sql: str, values: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        self.pace.give_way()
        return self.connection.execute(sql, values).fetchall()

    def value(self, sql: str, values: Sequence[Any] = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.execute(sql, values)
        return rows[0][0] if rows else None

    def column(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        return [row[0] for row in self.execute(sql, values)]

    def changes(self, sql: str, values: Sequence[Any] = ()) -> int:
        """Run a statement, and count the rows that it wrote."""
        self.execute(sql, values)
        return self.connection.changes()

    def insert(self, table: str, record: Any, **overrides: Any) -> int:
        """Insert a record whose fields after `id` are the table's columns."""
        row = {f.name: getattr(record, f.name) for f in fields(record)[1:]} | overrides
        marks = ", ".join("?" * len(row))
        self.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()])
        return self.connection.last_insert_rowid()

    @contextmanager
    def transaction(self, mode: str = "IMMEDIATE") -> Iterator[None]:
        """All or nothing. Inside another transaction it joins that one."""
        if self.connection.in_transaction:
            yield
            return
        self.execute(f"BEGIN {mode}")
        try:
            yield
            if mode != "DEFERRED":
                self.pace.off_processor.set()
            self.execute("COMMIT")
        except BaseException:
            self.cache.clear()
            if self.connection.in_transaction:  # a full disk has rolled back already
                self.execute("ROLLBACK")
            raise

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Keep every other connection out, across several transactions."""
        with self.transaction("EXCLUSIVE"):
            self.execute("PRAGMA locking_mode=EXCLUSIVE")
        try:
            yield
        finally:
            self.execute("PRAGMA locking_mode=NORMAL; PRAGMA user_version")  # a read lets go

    def overwrite_from(self, path: Path) -> None:
        """Replace every page, all or nothing."""
        with closing(Database(path, self.key)) as source:
            if source.version != self.version:  # as it would be if the file had vanished
                raise apsw.IOError(f"{path} is not a copy of {self.path}")
            with self.connection.backup("main", source.connection, "main") as backup:
                backup.step()

    def migrate(self, steps: Sequence[str]) -> None:
        if self.version > len(steps):
            raise NewerFormat(f"{self.path} was written by a newer Remembot. Upgrade to open it.")
        if self.version < len(steps):
            with self.transaction():
                # Read again under the lock: another process may have just migrated.
                for step in steps[self.value("PRAGMA user_version") :]:
                    self.execute(step)
                self.execute(f"PRAGMA user_version={len(steps)}")
            self.version = len(steps)

    def get(self, key: str, default: Any = None) -> Any:
        found = self.value("SELECT value FROM state WHERE key = ?", (key,))
        return default if found is None else found

    def set(self, key: str, value: str | float | None) -> None:
        if value is None:
            self.execute("DELETE FROM state WHERE key = ?", (key,))
        else:
            self.execute("INSERT OR REPLACE INTO state VALUES (?, ?)", (key, value))

    def advance(self, counter: str) -> None:
        self.set(counter, self.get(counter, 0) + 1)
