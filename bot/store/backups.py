"""Copies of a database, kept in `backups/<its name>/` and encrypted as it is."""

import shutil
import time
from pathlib import Path

from bot.store.db import Database

DEPTH = 7


def folder(path: Path) -> Path:
    root = path.parent.parent if path.parent.name == "chats" else path.parent
    return root / "backups" / path.stem


def copies(path: Path) -> list[Path]:
    """Oldest first."""
    return sorted(folder(path).glob("[0-9]*.db"))


def copy(db: Database, target: Path) -> None:
    """A consistent copy, which appears under its name only once it is whole."""
    for parent in (target.parent.parent, target.parent):
        parent.mkdir(0o700, exist_ok=True)
    partial = target.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    partial.touch(0o600)
    try:
        db.execute("VACUUM INTO ?", (str(partial),))
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def outdated(path: Path) -> bool:
    kept = copies(path)
    return not kept or kept[-1].stat().st_mtime_ns < path.stat().st_mtime_ns


def back_up(db: Database, now: float) -> None:
    """Add a copy, unless the file has not changed since the last one."""
    if outdated(db.path):
        copy(db, folder(db.path) / f"{_stamp(now)}.db")
        for old in copies(db.path)[:-DEPTH]:
            old.unlink()


def purge(path: Path, since: float = 0) -> None:
    """Remove every copy, damaged and unfinished ones too, but for those made before `since`."""
    if spared := [file for file in copies(path) if file.stem < _stamp(since)]:
        for file in set(folder(path).iterdir()).difference(spared):
            file.unlink()
    elif folder(path).exists():
        shutil.rmtree(folder(path))


def replace_damaged(path: Path, now: float) -> bool:
    """Set a damaged file aside and put its newest copy in its place, if it has one."""
    for parent in (folder(path).parent, folder(path)):
        parent.mkdir(0o700, exist_ok=True)
    path.replace(folder(path) / f"damaged-{_stamp(now)}.db")
    path.with_name(f"{path.name}-journal").unlink(missing_ok=True)
    if kept := copies(path):
        kept[-1].replace(path)  # moved, so that if it is damaged too the next older one is tried
    return bool(kept)


def _stamp(now: float) -> str:
    return time.strftime("%Y%m%d-%H%M%S", time.gmtime(now))
