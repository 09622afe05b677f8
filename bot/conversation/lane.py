"""One chat's inbox and outbox, worked through in order. Chats run side by side."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import takewhile

from bot.conversation import failures
from bot.conversation.channel import Blocked, Moved, Unreachable
from bot.conversation.commands import dispatch
from bot.conversation.delivery import Courier
from bot.conversation.events import Event, Screen
from bot.conversation.services import Services
from bot.conversation.turn import Turn
from bot.locales import translator
from bot.store import erasure
from bot.store.catalogue import User
from bot.store.chat import ChatFile
from bot.store.queues import Entry, inbox, outbox, release_held

PATIENCE = 2.0  # seconds that a command waits for the reply before it
GATHER = 1.0  # seconds to wait for the next part of an album or a long paste
MOST_AT_ONCE = 100
LONGEST_BACKOFF = 30
KEEP_THEIR_PLACE = frozenset({"new", "retry", "pause", "resume"})

log = logging.getLogger(__name__)


class Lane:
    def __init__(self, services: Services, user_id: int) -> None:
        self.services, self.user_id = services, user_id
        self.wake = asyncio.Event()
        self.blocked = self._damage_found = False
        self._courier = Courier(services)
        self._turn: tuple[Turn, asyncio.Task[None]] | None = None
        self._first_seen: dict[int, float] = {}

    async def run(self) -> None:
        """Until there is nothing left to do."""
        backoff = 0.5
        await self.wake.wait()
        while user := self.services.catalogue.user(self.user_id):
            self.wake.clear()
            try:
                wait = await failures.insist(self.services, user.chat, partial(self._step, user))
                backoff = 0.5
            except Moved as moved:
                await asyncio.to_thread(self.services.migrate, user.chat, moved.chat)
                wait = 0.1
            except Blocked:
                self.blocked, wait = True, None
            except Unreachable as error:
                log.warning("Chat %d: %s", user.chat, error)
                wait = backoff = min(2 * backoff, LONGEST_BACKOFF)
            if wait is None and (self.blocked or not self._turn) and not self.wake.is_set():
                return
            if wait != 0:
                with suppress(TimeoutError):
                    async with asyncio.timeout(wait):
                        await self.wake.wait()

    async def _step(self, user: User) -> float | None:
        """Do the next thing. Returns how long to wait for news, or None for as long as it takes."""
        self.blocked = False
        if self._turn and self._turn[1].done():
            task, self._turn = self._turn[1], None
            task.result()  # if the disk failed, the turn is begun again once it is back
        outgoing, waiting = await self.services.store.run(user.id, lambda db: self._look(db, user))
        if self._damage_found:
            self._damage_found = False
            told = user.chat == self.services.owner
            self.services.spawn(failures.alert(self.services, "damaged", already_told=told))
        if outgoing:
            await self._courier.deliver(user, outgoing[0])
            return 0 if outgoing[1:] or waiting or outgoing[0].held else None
        now = asyncio.get_running_loop().time()
        self._first_seen = {entry.id: self._first_seen.get(entry.id, now) for entry in waiting}
        if self._turn:
            return await self._overtake(user, waiting, now)
        if not waiting:
            return None
        if not _is_message(waiting[0]):
            await dispatch.run(self.services, user, waiting[0])
            return 0
        return self._start_turn(user, waiting, now)

    def _look(self, db: ChatFile, user: User) -> tuple[list[Entry], list[Entry]]:
        channel = self.services.channel.name
        with db.transaction("DEFERRED"):
            found = outbox.entries(db, channel), inbox.entries(db, channel)
            release_held(db)
            owed, damage = db.get("erasure_owed"), db.get("damaged")
        if owed:  # before the outbox can say "done"
            erasure.finish(db)
        if not damage:
            return found
        with db.transaction():
            db.set("damaged", None)
            self._damage_found = True
            self.services.post(
                db, user, Screen(translator(user.language)(failures.DAMAGED[damage]))
            )
        return self._look(db, user)

    def _start_turn(self, user: User, waiting: list[Entry], now: float) -> float | None:
        """Messages that piled up are answered together, if they are one person's in one place."""

        def thread(entry: Entry) -> tuple[object, ...]:
            event = Event.of(entry.body)
            return (
                event.kind,
                event.topic,
                event.author,
                event.paused,
                not event.message,
                entry.lost,
            )

        batch = list(takewhile(lambda e: thread(e) == thread(waiting[0]), waiting[:MOST_AT_ONCE]))
        if batch[-1] is waiting[-1] and batch[-1].body["more"]:
            if (left := self._first_seen[batch[-1].id] + GATHER - now) > 0:
                return left
        self.begin(_turn_for(self.services, user, batch))
        return 0 if waiting[len(batch) :] else None

    def begin(self, turn: Turn) -> None:
        task = self.services.spawn(turn.run())
        task.add_done_callback(lambda _: self.wake.set())
        self._turn = turn, task

    def call_off(self) -> None:
        if self._turn:
            self._turn[1].cancel()
            self._turn = None

    async def _overtake(self, user: User, waiting: list[Entry], now: float) -> float | None:
        """A slow reply must not hold up /stop, /forget or a button."""
        others = [e for e in waiting if e.body["kind"] != "message"]
        if stop := next((e for e in others if e.body["name"] == "stop"), None):
            if self._turn and self._turn[0].may_be_stopped_by(Event.of(stop.body)):
                await (await self._cancel()).stopped(stop)
            else:
                await dispatch.run(self.services, user, stop)
            return 0
        entry = next((e for e in others if e.body["name"] not in KEEP_THEIR_PLACE), None)
        if entry is None:
            return None
        if (left := self._first_seen[waiting[0].id] + PATIENCE - now) > 0:
            return left
        if await dispatch.run(self.services, user, entry, patient=False):
            await self._cancel()  # its prompt held erased text; what is left of it starts again
        return 0

    async def _cancel(self) -> Turn:
        assert self._turn
        turn, task = self._turn
        self.call_off()
        await asyncio.wait([task])
        return turn


def _turn_for(services: Services, user: User, batch: list[Entry]) -> Turn:
    return Turn(services, replace(user, paused=batch[0].body["paused"]), batch)


def foresee(services: Services, user: User, db: ChatFile) -> Turn | None:
    """The turn that an idle lane would begin with, if it can go straight to the model."""
    channel = services.channel.name
    waiting = inbox.entries(db, channel)
    if len(waiting) != 1 or not _is_message(waiting[0]) or waiting[0].body["more"]:
        return None
    if outbox.entries(db, channel) or db.get("damaged"):
        return None
    turn = _turn_for(services, user, waiting)
    return turn if turn.look_ahead(db) else None


def _is_message(entry: Entry) -> bool:
    return entry.body["kind"] == "message" and not entry.lost
