"""What a handler is given."""

import re
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any

from bot.clock import HOUR, MINUTE, local_day
from bot.conversation.events import Event, Keyboard, Screen
from bot.conversation.failures import PAUSED
from bot.conversation.services import Services
from bot.locales import translator
from bot.store import memories, offers
from bot.store.catalogue import User
from bot.store.chat import ChatFile
from bot.store.queues import inbox
from bot.store.records import Memory

NUMBER = re.compile(r"\d{1,15}")


class Refused(Exception):
    """Nothing is changed, and the user is shown this text."""


@dataclass
class Request:
    services: Services
    db: ChatFile
    user: User
    event: Event
    entry_id: int
    titles: dict[int, str] = field(default_factory=dict)  # chat names, for the owner's lists

    def _(self, text: str) -> str:
        return translator(self.user.language)(text)

    @property
    def now(self) -> float:
        return self.services.clock()

    @property
    def zone(self) -> tzinfo:
        return self.services.zone(self.user)

    @property
    def member(self) -> int | None:
        """The person whose own words are all that may be touched, or None for no such limit."""
        return None if self.event.admin else self.event.author

    def day(self, time: float) -> str:
        return local_day(time, self.zone)

    def screen(self, text: str, buttons: Keyboard | None = None) -> Screen:
        """The answer to a button replaces the message that had the button."""
        edit = self.event.origin if self.event.kind == "button" else None
        return Screen(text, [row for row in buttons or [] if row], self.event.topic, edit)

    def confirm(self, text: str, label: str, action: str, body: Any = None) -> Screen:
        offer = offers.make(self.db, action, body, self.event.author, self.now + HOUR)
        return self.screen(text, [[(label, f"do:{offer}"), (self._("Cancel"), f"no:{offer}")]])

    def ask(self, text: str, command: str, prefix: str = "") -> Screen:
        """Take the next message as the argument of a command."""
        if self.user.group:  # anything else is not addressed to the bot
            text += "\n\n" + self._("Answer by replying to this message.")
        body = [command, prefix, self.event.admin]
        offer = offers.make(self.db, "answer", body, self.event.author, self.now + 5 * MINUTE)
        return self.screen(text, [[(self._("Cancel"), f"cancel:{offer}")]])

    def number(self, text: str | None = None) -> int:
        """A button's argument is checked too: a client can send any."""
        text = self.event.text if text is None else text
        if not NUMBER.fullmatch(text):
            raise Refused(self.expired())
        return int(text)

    def expired(self) -> str:
        return self._("That button has expired.")

    def memory(self, memory_id: int, *, own: bool = True) -> Memory:
        memory = memories.one(self.db, memory_id)
        if memory is None:
            raise Refused(
                self._("There is no memory {number}. See /memory.").format(number=memory_id)
            )
        if own:
            self.require_own(memory.author)
        return memory

    def later_messages(self) -> list[int]:
        """Stored already, but sent after this request."""
        later = [entry for entry in inbox.entries(self.db) if entry.id > self.entry_id]
        return [entry.body["message"] for entry in later if entry.body["message"]]

    def require_own(self, author: int | None) -> None:
        if self.member not in (None, author):
            raise Refused(self._("Only the person it belongs to, or an admin, can do that."))

    def require_admin(self) -> None:
        if not self.event.admin:
            raise Refused(self._("Only the group's admins can do that."))

    def require_owner(self) -> None:
        if self.services.standing(self.user) != "owner":
            raise Refused(self._("Only the bot's owner can do that, in their own chat."))

    def require_unpaused(self) -> None:
        if self.user.paused:
            raise Refused(self._(PAUSED))


def rows(buttons: list[tuple[str, str]], width: int) -> Keyboard:
    return [buttons[start : start + width] for start in range(0, len(buttons), width)]


def pager(request: Request, action: str, page: int, pages: int) -> list[tuple[str, str]]:
    back = [(request._("‹ Previous"), f"{action}{page - 1}")] if page else []
    return back + ([(request._("Next ›"), f"{action}{page + 1}")] if page + 1 < pages else [])
