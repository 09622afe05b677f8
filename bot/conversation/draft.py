"""Showing that work is going on: "typing…", then the unfinished text, edited as it grows."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from bot.conversation.events import Event, Screen
from bot.conversation.services import Services
from bot.store.catalogue import User
from bot.store.failures import Unwritable
from bot.store.queues import Entry, inbox

TICK = 0.3  # seconds; an answer quicker than this is simply sent
TYPING_TICKS = 15  # Telegram shows "typing…" for five seconds


class Draft:
    def __init__(self, services: Services, user: User, entry: Entry) -> None:
        self.services, self.user, self.entry = services, user, entry
        self.event = Event.of(entry.body)
        self.message_id = entry.progress or None  # after a restart, the same message goes on
        self.text: Callable[[], str] = str
        self.held_back = False  # until its entry is committed, as its id could not be recorded
        self._loop: asyncio.Task[None] | None = None
        self._showing: asyncio.Task[None] | None = None

    def screen(self, text: str, markdown: bool = False) -> Screen:
        reply_to = self.event.origin if self.user.group else None
        return Screen(text, [], self.event.topic, self.message_id, reply_to, markdown)

    def start(self) -> None:
        self._loop = self._loop or asyncio.create_task(self._run())

    async def settle(self) -> None:
        """Stop. A preview that is on its way must land first, or its id would be lost."""
        if self._loop:
            self._loop.cancel()
        if self._showing:
            await asyncio.wait([self._showing])

    async def _run(self) -> None:
        ticks = 0
        while True:
            await asyncio.sleep(TICK)
            if not self.held_back and (text := self.text()):
                self._showing = self.services.spawn(self._show(text))
                await asyncio.wait([self._showing])
            elif ticks % TYPING_TICKS == 0:
                await self.services.channel.typing(self.user.chat, self.event.topic)
            ticks += 1

    async def _show(self, text: str) -> None:
        shown = await self.services.channel.preview(self.user.chat, self.screen(text, True))
        if shown and shown != self.message_id:
            self.message_id = shown
            with suppress(Unwritable):
                await self.services.store.write(
                    self.user.id, lambda db: inbox.advance(db, self.entry.id, shown)
                )
