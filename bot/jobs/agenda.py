"""Twice a second: reminders, expiry, unfinished queues and extraction."""

import asyncio
import logging
import math
import time
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial

from bot.clock import MINUTE
from bot.conversation import lessons
from bot.conversation.commands.reminding import send_due
from bot.conversation.lanes import Lanes
from bot.conversation.services import Services
from bot.errors import Problem
from bot.jobs.embedding import Embedder
from bot.memory import lifecycle
from bot.store import memories, queues, reminders, unread
from bot.store.catalogue import User
from bot.store.chat import ChatFile

LEARNERS = 4  # chats whose background model calls run at once

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Due:
    timed: float
    learning: float


class Agenda:
    def __init__(self, services: Services, lanes: Lanes, only: int | None = None) -> None:
        """`only` limits it to one user, for the terminal."""
        self.services, self.lanes, self.only = services, lanes, only
        self._changed: set[int] = set()
        self._due: dict[int, Due] = {}
        self._modified: dict[int, float] = {}
        self._embedder = Embedder(services)
        self._reviewing: set[int] = set()
        self._reviewers = asyncio.Semaphore(2)
        lanes.on_rest = self._rested

    async def sweep(self) -> None:
        """Notice what other processes wrote and, at start-up, what was left undone."""
        modified = await asyncio.to_thread(self.services.store.modified)
        for user_id, when in modified.items():
            if self._modified.get(user_id) != when and self.only in (None, user_id):
                self._changed.add(user_id)

    async def tick(self) -> None:
        now = self.services.clock()
        self._changed.update(user_id for user_id, due in self._due.items() if due.timed <= now)
        for user_id in self._changed - self._reviewing:
            self._start_review(user_id, at_once=False)
        self._start_learning(LEARNERS)

    def _rested(self, user_id: int) -> None:
        """Look at once, while the chat's file is still open."""
        if self.only or self.lanes.closed or user_id in self._reviewing:
            self._changed.add(user_id)
        else:
            self._start_review(user_id, at_once=True)

    def _start_review(self, user_id: int, at_once: bool) -> None:
        self._changed.discard(user_id)
        self._reviewing.add(user_id)
        self.services.spawn(self._review(user_id, at_once))

    def _start_learning(self, most: int) -> None:
        now = self.services.clock()
        waiting = [(due.learning, chat) for chat, due in self._due.items() if due.learning <= now]
        for _, user_id in sorted(waiting)[:most]:
            self._learn(user_id)

    def _learn(self, user_id: int) -> None:
        user = self.services.catalogue.user(user_id)
        if user is None or not lessons.may_learn(self.services, user):
            self._due[user_id].learning = self.services.clock() + MINUTE
        elif len(self.services.learning) < LEARNERS:
            self._due[user_id].learning = math.inf
            task = lessons.start(self.services, user)
            task.add_done_callback(partial(self._learned, user_id))

    def _learned(self, user_id: int, task: asyncio.Task[None]) -> None:
        if task.cancelled():
            return
        if task.exception():  # nothing was recorded, so it would be tried again at once
            self._due[user_id].learning = self.services.clock() + MINUTE
            return
        self._changed.add(user_id)
        if not self.lanes.closed:
            self._start_learning(1)

    async def _review(self, user_id: int, at_once: bool) -> None:
        """Do what is due in one chat, and note when there will be more."""
        run = self.services.store.run if at_once else self.services.store.run_aside
        try:
            async with nullcontext() if at_once else self._reviewers:
                if user := self.services.catalogue.user(user_id):
                    due, work = await run(user_id, partial(self._settle, user))
                    self._due[user_id] = due
                    self._embedder.visit(user_id)
                    if work and not self.lanes.blocked(user_id):
                        self.lanes.poke(user_id)
        except Problem as error:
            log.error("%s", error)
            self._due[user_id] = Due(self.services.clock() + MINUTE, math.inf)
        finally:
            self._reviewing.remove(user_id)

    def _settle(self, user: User, db: ChatFile) -> tuple[Due, bool]:
        services, now = self.services, self.services.clock()
        # Reminders wait for someone who blocked the bot or lost access, and do not pile up.
        listening = services.standing(user) != "former" and not self.lanes.blocked(user.id)

        def timed() -> float:
            times = [memories.next_expiry(db), reminders.next_due(db) if listening else None]
            return min((time for time in times if time is not None), default=math.inf)

        self._note_modified(user, db)
        with db.transaction("DEFERRED"):
            later, learning = timed(), unread.next_due(db) if services.model else None
            work = queues.has_work(db, services.channel.name) or db.get("damaged")
        if later <= now:
            with db.transaction():
                lifecycle.expire(db, now)
                if listening:
                    send_due(services, user, db)
                later, work = timed(), work or queues.has_work(db, services.channel.name)
        later = later if listening else min(later, now + MINUTE)
        return Due(later, math.inf if learning is None else learning), bool(work)

    def _note_modified(self, user: User, db: ChatFile) -> None:
        """So that the sweep passes over it. Some file systems keep only whole seconds."""
        modified = db.path.stat().st_mtime
        could_recur = modified.is_integer() and modified > time.time() - 2
        self._modified[user.id] = 0 if could_recur else modified
