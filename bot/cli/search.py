"""`remembot search`: recall as a reply would do it, changing nothing."""

import asyncio
import json
import sys
import time
from contextlib import aclosing
from dataclasses import replace
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from bot.cli.opening import existing, held, opened
from bot.clock import local_day
from bot.errors import Problem
from bot.recall.context import profile_block
from bot.recall.engine import Query, Recalled, recall, warm
from bot.settings import Settings
from bot.store import dialogue, memories, messages
from bot.store.catalogue import User
from bot.store.chat import ChatFile
from bot.store.pool import Store, atomically
from bot.text.passages import printable, shorten
from bot.text.redact import mask
from bot.transfer.accounts import terminal_chat

LISTED = 10


class Line(BaseModel):
    chat: int | None = Field(None, gt=-(2**62), lt=2**62)
    query: str
    time: datetime | None = None


def _query(settings: Settings, user: User, text: str, when: datetime | None = None) -> Query:
    zone = settings.zone(user.timezone)
    now = when.replace(tzinfo=when.tzinfo or zone).timestamp() if when else time.time()
    semantic = settings.embedding_model and settings.has_model
    vector = asyncio.run(_vector(settings, text)) if semantic else None
    return Query(text, now, zone, settings.memory_tokens, vector=vector)


async def _vector(settings: Settings, text: str) -> list[float] | None:
    from bot.llm.client import Model

    async with aclosing(Model(settings)) as model:
        return await model.embed_query(None, mask(text)[0])


def _injected(recalled: Recalled) -> str:
    return "\n\n".join(filter(None, [profile_block(recalled.profile), recalled.context]))


def search_once(chat: int | None, text: str) -> None:
    with opened() as (settings, store):
        user = existing(settings, store, chat)
        query = replace(_query(settings, user, text), explain=True)
        report = store.call(user.id, atomically(lambda db: _explain(db, query), "DEFERRED"))
    print(printable(report))


def _explain(db: ChatFile, query: Query) -> str:
    recalled, lines = recall(db, query), []
    for hit in sorted(recalled.shown, key=lambda hit: -hit.score)[:LISTED]:
        if hit.kind == "memory":
            [memory] = memories.get(db, [hit.id])
            name, when, text = str(hit.id), memory.said, memory.text
        else:
            [said] = messages.get(db, [hit.id])
            name, when, text = said.ref or str(hit.id), said.time, said.content or said.attached
        why = ", ".join(f"{signal} {value:+.2f}" for signal, value in hit.signals.items() if value)
        title = f"{hit.score:6.2f}  {hit.kind} {name}  {local_day(when, query.zone)}"
        lines += [f"{title}  {shorten(text, 100)}", f"        {why}"]
    if context := _injected(recalled):
        lines += ["", "The model would be given:", context]
    return "\n".join(lines).strip("\n") or "Nothing would be recalled."


def search_batch(chat: int | None) -> None:
    """A bad line gets an error line, so that results stay in step with queries."""
    failed = 0
    with opened() as (settings, store):
        default = terminal_chat(store, settings) if chat is None else chat
        warm()
        for number, raw in enumerate(sys.stdin, 1):
            if not (text := raw.strip()):
                continue
            try:
                result = _answer(settings, store, Line.model_validate_json(text), default)
            except ValidationError as error:
                first, failed = error.errors()[0], failed + 1
                result = {
                    "error": f"Line {number}: {' '.join(map(str, first['loc']))} {first['msg']}"
                }
            print(json.dumps(result), flush=True)
    if failed:
        raise Problem(f"{failed} of the query lines could not be read; each has an error line.")


def _answer(settings: Settings, store: Store, line: Line, default: int) -> dict[str, Any]:
    start = time.perf_counter()
    user = held(store, store.catalogue.find(default if line.chat is None else line.chat))
    if user is None:
        return {"messages": [], "memories": [], "context": "", "ms": 0.0}
    query = _query(settings, user, line.query, line.time)

    def answer(db: ChatFile) -> dict[str, Any]:
        recalled = recall(db, query)
        context, ms = _injected(recalled), 1000 * (time.perf_counter() - start)
        return {
            "messages": dialogue.refs(db, [hit.id for hit in recalled.messages]),
            "memories": [hit.id for hit in recalled.memories],
            "context": context,
            "ms": round(ms, 3),
        }

    return store.call(user.id, atomically(answer, "DEFERRED"))
