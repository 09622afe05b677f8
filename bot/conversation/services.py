"""What turns, commands and jobs work with, and who may use them."""

import asyncio
import logging
import threading
from collections.abc import Coroutine
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import TYPE_CHECKING, Any, Literal

from bot.clock import Clock, local_day
from bot.conversation.channel import Blocked, Channel, Rejected, Unreachable
from bot.conversation.events import Screen
from bot.llm.account import Account
from bot.locales import translator
from bot.settings import Settings
from bot.store.catalogue import LOCAL_CHAT, Catalogue, User
from bot.store.chat import ChatFile
from bot.store.pool import Store
from bot.transfer import accounts

if TYPE_CHECKING:
    from bot.llm.client import Model

Standing = Literal["owner", "guest", "former", "stranger"]
IMPORTERS = 2  # steps of imports that run at once, which leaves threads for reminders

log = logging.getLogger(__name__)


@dataclass
class Services:
    settings: Settings
    store: Store
    model: "Model | None"
    channel: Channel
    clock: Clock
    tasks: set[asyncio.Task[Any]] = field(default_factory=set)
    learning: dict[int, asyncio.Task[None]] = field(default_factory=dict)  # by user id
    _moving: threading.Lock = field(default_factory=threading.Lock)
    alerting: set[str] = field(default_factory=set)
    importers: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(IMPORTERS))

    @property
    def catalogue(self) -> Catalogue:
        return self.store.catalogue

    @property
    def owner(self) -> int | None:
        return accounts.owner_of(self.settings, self.catalogue)

    def standing(self, user: User) -> Standing:
        if user.chat in (self.owner, LOCAL_CHAT):
            return "owner"
        listed = user.chat in self.settings.allowed_users and user.access != "revoked"
        if listed or user.access == "invited":
            return "guest"
        return "former" if self.store.path(user.id).exists() else "stranger"

    def migrate(self, old: int, new: int) -> None:
        """A group became a supergroup. Telegram says so up to three times, in no fixed order."""
        with self._moving:
            if (user := self.catalogue.find(old)) and self.standing(user) != "stranger":
                if self.standing(user) == "guest":  # ALLOWED_USERS has only the old ID
                    user = self.catalogue.update(user, access="invited")
                accounts.move(self.store, user, new)

    def zone(self, user: User) -> tzinfo:
        return self.settings.zone(user.timezone)

    def today(self) -> str:
        """In the default zone, so that changing one's own cannot renew the allowance."""
        return local_day(self.clock(), self.settings.zone())

    def account(self, user: User) -> Account:
        allowance = None if self.standing(user) == "owner" else self.settings.daily_tokens
        return Account(self.catalogue, user.id, self.today(), allowance)

    def post(self, db: ChatFile, user: User, screen: Screen, hold: bool = False) -> None:
        screen.post(db, user, self.channel.name, self.clock(), hold)

    async def tell(self, chat: int, *texts: str, **values: object) -> bool:
        """Translate and send without the outbox, for when there is no file or it has failed."""
        user = self.catalogue.find(chat)
        words = " ".join(map(translator(user.language if user else "en"), texts)).format(**values)
        try:
            async for _ in self.channel.send(chat, Screen(words)):
                pass
        except (Unreachable, Blocked, Rejected):
            return False
        return True

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        """Run in the background until it ends or the program stops."""

        def done(task: asyncio.Task[Any]) -> None:
            self.tasks.discard(task)
            if not task.cancelled() and (error := task.exception()):
                log.error("Background work failed", exc_info=error)

        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(done)
        return task
