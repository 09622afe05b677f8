"""Who gets in. An event that does is committed here, before the channel is told it arrived."""

import asyncio
import logging
from collections import defaultdict
from dataclasses import replace

from bot.conversation import failures
from bot.conversation.admission import admit
from bot.conversation.events import Event
from bot.conversation.lanes import Lanes
from bot.conversation.services import Services
from bot.locales import N_
from bot.store.catalogue import User
from bot.store.chat import ChatFile
from bot.store.db import NewerFormat
from bot.store.queues import first_sight
from bot.transfer import accounts

PER_MINUTE = 200  # Telegram lets a person forward 100 messages at once
LONGEST_TEXT = 100_000  # characters; only the terminal can send more than 4,096

PRIVATE = N_(
    "Sorry, this is a private assistant, and I have kept nothing of your message. "
    "Its owner can invite you. Your Telegram ID is {id}."
)
PRIVATE_GROUP = N_("Sorry, I only work in groups that my owner adds me to.")
ENDED = N_("Your access to this assistant has ended. /export and /forget still work.")
FLOOD = N_("That is over {limit} messages in a minute. I am skipping the rest of this minute's.")
TOO_LONG = N_("That is over {limit} characters, so I did not keep it. Send it in parts.")
LEFT_TO_FORMER = {
    "command": ("export", "forget"),
    "button": ("do", "no", "forget", "list", "views", "item"),
}

log = logging.getLogger(__name__)


class Door:
    def __init__(self, services: Services, lanes: Lanes) -> None:
        self.services, self.lanes = services, lanes
        self._minutes: dict[int, tuple[int, defaultdict[int | None, set[object]]]] = {}
        self._told_ended: set[int] = set()

    async def receive(self, chat: int, event: Event, language: str | None = None) -> None:
        """Raises Unwritable if it could not be committed; offering it again later is safe."""
        services, catalogue = self.services, self.services.catalogue
        if event.kind == "command" and event.name == "start" and event.text and chat > 0:
            await asyncio.to_thread(self._redeem, event.text, chat)
        user = catalogue.find(chat) or await asyncio.to_thread(catalogue.enrol, chat)
        if language and language != user.app_language and not user.group:
            user = await asyncio.to_thread(catalogue.update, user, app_language=language)
        if not await self._may_enter(user, event) or not self._within_limits(user, event):
            return

        def commit(db: ChatFile) -> User:
            # Consent or a pause may have been committed while this waited its turn.
            current = catalogue.user(user.id) or user
            # An edit shares its message's key, and applying one twice does no harm.
            if event.kind == "edit" or first_sight(db, event.key, services.clock()):
                admit(services, db, current, replace(event))
            return current

        try:
            await self.lanes.take_in(user.id, commit)
        except NewerFormat as error:
            log.error("%s", error)
            self._tell(user, failures.NEWER)

    def _redeem(self, code: str, chat: int) -> None:
        services = self.services
        if chat != services.owner and services.catalogue.redeem(code, chat, services.clock()):
            accounts.terminal_chat(services.store, services.settings)

    async def _may_enter(self, user: User, event: Event) -> bool:
        standing = self.services.standing(user)
        if standing == "stranger" and user.access != "refused":
            await asyncio.to_thread(self.services.catalogue.update, user, access="refused")
            self._tell(user, PRIVATE_GROUP if user.group else PRIVATE, id=user.chat)
        if standing == "former":
            if event.name in LEFT_TO_FORMER.get(event.kind, ()):
                return True
            if user.id not in self._told_ended:
                self._told_ended.add(user.id)
                self._tell(user, ENDED)
        return standing in ("owner", "guest")

    def _within_limits(self, user: User, event: Event) -> bool:
        if len(event.text) > LONGEST_TEXT:
            self._tell(user, TOO_LONG, limit=LONGEST_TEXT)
            return False
        if event.origin is None:  # the terminal, which waits for each answer
            return True
        # Counted by when it was sent, so that a backlog after downtime is not a flood.
        minute = int(event.time // 60)
        if self._minutes.get(user.id, (None,))[0] != minute:
            self._minutes[user.id] = minute, defaultdict(set)
        # One that is offered again, as it is for as long as the disk is full, counts once.
        taken, this = self._minutes[user.id][1][event.author], (event.key, event.time)
        if this in taken or len(taken) < PER_MINUTE:
            taken.add(this)
            return True
        if FLOOD not in taken:
            taken.add(FLOOD)
            self._tell(user, FLOOD, limit=PER_MINUTE)
        return False

    def _tell(self, user: User, text: str, **values: int) -> None:
        self.services.spawn(self.services.tell(user.chat, text, **values))

    async def join(self, chat: int, by: int, event: Event, language: str) -> None:
        """The bot was added to a group. Only the owner's doing so admits it."""
        catalogue = self.services.catalogue
        user = await asyncio.to_thread(catalogue.enrol, chat)
        changes: dict[str, str] = {"app_language": language}
        if by == self.services.owner:
            changes["access"] = "invited"
        await asyncio.to_thread(catalogue.update, user, **changes)
        await self.receive(chat, event)
