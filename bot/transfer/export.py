"""Writes everything held on a chat as a ZIP: one file to read and one to import."""

import json
import zipfile
from collections.abc import Iterable, Iterator
from datetime import datetime, tzinfo
from io import TextIOWrapper
from itertools import groupby
from typing import Any, BinaryIO

from pydantic import BaseModel

from bot.store import memories, messages, reminders, transfer
from bot.store.db import Database
from bot.store.records import Memory
from bot.transfer import merge, native

READABLE_NAME = "remembot.md"


def export(db: Database, out: BinaryIO, zone: tzinfo, preferences: dict[str, object]) -> None:
    # One transaction, so that both files show the same moment.
    with db.transaction("DEFERRED"), zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        _write(archive, READABLE_NAME, _readable(db, zone, preferences))
        rows = (json.dumps(row, ensure_ascii=False) for row in _rows(db, preferences))
        _write(archive, native.FILE_NAME, rows)


def _write(archive: zipfile.ZipFile, name: str, lines: Iterable[str]) -> None:
    member = archive.open(name, "w", force_zip64=True)
    with TextIOWrapper(member, "utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)


def _rows(db: Database, preferences: dict[str, object]) -> Iterator[dict[str, Any]]:
    yield {
        "remembot_export": native.VERSION,
        "preferences": preferences,
        "instructions": db.get("instructions"),
    }
    for message in messages.every(db):
        yield _row("message", message)
    remembered = memories.select(db, "ORDER BY id")
    for memory in remembered:
        yield _row("memory", memory, sources=list(_sources(db, memory)))
    keys = {memory.id: memory.key for memory in remembered}
    for memory in remembered:
        if memory.successor:
            yield _row("successor", memory, successor=keys[memory.successor])
    for reminder in reminders.every(db):
        asked = messages.one(db, reminder.message)
        yield _row("reminder", reminder, message=asked.key if asked else None)
    for key in transfer.erased(db):
        yield {"type": "erased", "key": key}
    yield {"type": "end"}


def _row(kind: str, record: object, **given: object) -> dict[str, Any]:
    model: type[BaseModel] = native.ROWS[kind]
    return {"type": kind} | {n: getattr(record, n, None) for n in model.model_fields} | given


def _sources(db: Database, memory: Memory) -> Iterator[dict[str, Any]]:
    for source in memories.sources(db, [memory.id]):
        message = messages.one(db, source.message)
        yield {
            "message": message.key if message else None,
            "quote": source.quote,
            "ends": source.ends,
            "verbatim": message is not None and merge.holds(message, source.quote),
        }


def _readable(db: Database, zone: tzinfo, preferences: dict[str, object]) -> Iterator[str]:
    yield f"# Remembot\n\nTimes are in {zone}. To restore this chat, import the ZIP file."
    yield "\n## Settings\n"
    for name, value in (preferences | {"instructions": db.get("instructions")}).items():
        if value is not None:
            yield _item(f"{name}: {value}")
    yield "\n## Memories\n"
    for memory in memories.select(db, "ORDER BY state != 'current', id"):
        notes = [memory.day or _local(memory.said, zone), memory.state, *memory.tags]
        yield _item(f"{memory.secret or memory.text} ({', '.join(notes)})")
        yield from (_item(f"“{s.quote}”", "  ") for s in memories.sources(db, [memory.id]))
    yield "\n## Reminders\n"
    for reminder in reminders.every(db):
        due = "sent" if reminder.due is None else _local(reminder.due, zone)
        yield _item(f"{reminder.text} ({', '.join(filter(None, (due, reminder.rule)))})")
    conversations = groupby(transfer.by_conversation(db), lambda message: message.topic)
    for number, (_, conversation) in enumerate(conversations, 1):
        yield f"\n## Conversation {number}\n"
        for message in conversation:
            speaker = message.name or message.role
            yield _item(f"{_local(message.time, zone)} **{speaker}**: {message.content}")
            if message.attached:
                yield "  > " + message.attached.replace("\n", "\n  > ")


def _item(text: str, indent: str = "") -> str:
    return f"{indent}- " + text.replace("\n", f"\n{indent}  ")


def _local(time: float, zone: tzinfo) -> str:
    return f"{datetime.fromtimestamp(time, zone):%Y-%m-%d %H:%M}"
