"""A chat's file, open and ready for use."""

from pathlib import Path
from threading import Event
from typing import Any

import apsw

from bot.store import backups, encryption, erasure, index
from bot.store.db import Database

Held = dict[tuple[str, int], dict[str, Any]]


class ChatFile(Database):
    held: Held  # text that stays off the disk; it outlives the connection but not the process


def open_chat(
    path: Path, key: str | None, steps: list[str], now: float, closing: Event | None = None
) -> ChatFile:
    try:
        db = ChatFile(path, key, closing)
    except apsw.NotADBError:
        if not (key and encryption.encrypt(path, key)):  # restored from before the key was set
            raise
        db = ChatFile(path, key, closing)
    try:
        if db.version == 0 and backups.copies(path):
            raise apsw.CorruptError("the file has been emptied")
        if 0 < db.version < len(steps):
            backups.back_up(db, now)
        db.migrate(steps)
        # By default a commit deletes its journal, which a power cut can bring back and replay.
        db.execute("PRAGMA journal_mode=TRUNCATE")
        index.ensure_current(db)
        erasure.finish(db)
    except BaseException:
        db.close()
        raise
    return db
