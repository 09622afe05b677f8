"""Emptying a chat's outbox. A reply leaves it only once it has been delivered."""

import logging
from contextlib import suppress
from functools import partial
from io import BytesIO
from typing import Any

from bot.conversation import failures
from bot.conversation.channel import Blocked, Rejected, Unreachable
from bot.conversation.events import LATE_AFTER, Screen
from bot.conversation.services import Services
from bot.locales import N_, translator
from bot.store.catalogue import User
from bot.store.chat import ChatFile
from bot.store.failures import Unwritable
from bot.store.queues import Entry, outbox
from bot.transfer.accounts import preferences
from bot.transfer.export import export

ALL = -1  # parts
UPLOAD_LIMIT = 50_000_000
TOO_LARGE = N_(
    "The export is over Telegram's 50 MB limit. On the server, run:\n\n"
    "remembot export remembot.zip --chat {chat}"
)

log = logging.getLogger(__name__)


class _TooLarge(Exception):
    pass


class _Upload(BytesIO):
    """Gives up at Telegram's limit, so that no chat is too large for the bot's memory."""

    def write(self, data: Any, /) -> int:
        written = super().write(data)
        if self.tell() > UPLOAD_LIMIT:
            raise _TooLarge
        return written


class Courier:
    def __init__(self, services: Services) -> None:
        self.services = services
        self._delivered: dict[int, int] = {}  # so that a full disk does not cause repeats

    async def deliver(self, user: User, entry: Entry) -> None:
        if self._delivered.get(entry.id) != ALL:
            try:
                await self._send(user, entry)
            except Rejected as error:
                log.error("Chat %d: a message was rejected for good (%s)", user.chat, error)
            except (Unreachable, Blocked, Unwritable):
                raise
            except Exception:  # it must not block the chat for ever
                log.exception("Chat %d: a message could not be sent", user.chat)
                failures.apologise(self.services, user.chat, failures.CRASHED)
            self._delivered[entry.id] = ALL
        await self.services.store.write(user.id, lambda db: outbox.remove(db, [entry.id]))
        del self._delivered[entry.id]

    async def _send(self, user: User, entry: Entry) -> None:
        services, screen, document = self.services, Screen.of(entry), None
        _ = translator(user.language)
        if services.clock() - entry.time > LATE_AFTER:
            screen.text += screen.if_late
        if entry.lost:
            screen = Screen(_(failures.LOST), [], screen.topic, screen.edit)
        if screen.export:
            try:
                document = await services.store.read(user.id, partial(self._export, user))
            except _TooLarge:
                screen = Screen(_(TOO_LARGE).format(chat=user.chat), topic=screen.topic)
        skip = self._delivered.get(entry.id, entry.progress)
        async for done in services.channel.send(user.chat, screen, skip, document):
            self._delivered[entry.id] = done
            await self._record(user, entry, done)

    async def _record(self, user: User, entry: Entry, done: int) -> None:
        with suppress(Unwritable):
            await self.services.store.write(user.id, lambda db: outbox.advance(db, entry.id, done))

    def _export(self, user: User, db: ChatFile) -> bytes:
        """Made in memory, so that there is no copy on disk for /forget to miss."""
        out = _Upload()
        export(db, out, self.services.zone(user), preferences(user))
        return out.getvalue()
