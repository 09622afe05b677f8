"""How failures are worded: for the person who met one, and once for the owner."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from bot.clock import DAY
from bot.conversation.services import Services
from bot.llm.errors import Cause
from bot.locales import N_
from bot.store.failures import Unwritable

T = TypeVar("T")
LONGEST_DISK_WAIT = 10  # seconds

log = logging.getLogger(__name__)

MODEL_FAILURES: dict[Cause, str] = {
    "key": N_("The model provider refused the API key (OPENAI_API_KEY)."),
    "credit": N_("The model provider says that the account's credit or quota is used up."),
    "model": N_("The model provider does not offer this model (OPENAI_MODEL). It may be retired."),
    "rate": N_("The model provider is rate-limiting requests. Give it a minute."),
    "unreachable": N_("I could not connect to the model provider."),
    "allowance": N_(
        "Today's token allowance is used up; it renews tomorrow. "
        "Reminders, /memory, /export and /forget still work."
    ),
    "timeout": N_("The model timed out without answering."),
    "server": N_("The model provider had a server error."),
    "broken": N_("The model's answer was interrupted."),
    "too_long": N_("That is too long for the model's context. Try a shorter message."),
    "refused": N_("The model provider rejected the request."),
    "empty": N_("The model gave an empty answer."),
    "malformed": N_("The model gave an answer that I could not read."),
    "no_vision": N_("This model cannot see pictures."),
    "no_transcription": N_(
        "This model provider cannot transcribe voice (TRANSCRIPTION_MODEL). Please type it."
    ),
}
CRASHED = N_("Something went wrong on my side while handling that.")
NOT_TAKEN = N_("Something went wrong on my side, and I could not take that message in.")
LOST = N_("I restarted, and that was not saved, to keep it private. Please send it again.")
PAUSED = N_("Memory is paused, so I cannot save that. /resume turns it back on.")
NO_DISK = N_("The server's disk is full or cannot be written. I will carry on once it is fixed.")
NEWER = N_(
    "This chat's memory was written by a newer Remembot, so I cannot open it or take messages. "
    "It is safe. Whoever runs the bot needs to upgrade."
)
DAMAGED = {
    "restored": N_(
        "This chat's memory file was damaged, so I went back to its latest backup. "
        "The damaged file is kept on the server."
    ),
    "emptied": N_(
        "This chat's memory file was damaged and had no backup, so I started a new one. "
        "The damaged file is kept on the server."
    ),
}

ALERTS = {
    **{cause: MODEL_FAILURES[cause] for cause in ("key", "credit", "model")},
    "extraction": N_(
        "Learning from messages keeps failing. They are kept, searchable, and will be read later. "
        "Run `remembot doctor`, and check EXTRACTION_MODEL."
    ),
    "backup": N_("Last night's backup failed. Run `remembot doctor` on the server."),
    "disk": N_("The disk that holds DATA_DIR is nearly full. Please free some space."),
    "damaged": N_("A chat's file was damaged and has been replaced. The log names it."),
}


def apologise(services: Services, chat: int, text: str) -> None:
    """Outside the outbox, which may be what failed. Strangers are told nothing."""
    user = services.catalogue.find(chat)
    listed = chat in (services.owner, *services.settings.allowed_users)
    if listed or (user and services.standing(user) != "stranger"):
        services.spawn(services.tell(chat, text))


async def insist(services: Services, chat: int, attempt: Callable[[], Awaitable[T]]) -> T:
    """Wait out a disk that cannot be written, saying so once."""
    wait = 0.0
    while True:
        try:
            return await attempt()
        except Unwritable as error:
            if not wait:
                log.error("%s", error)
                apologise(services, chat, NO_DISK)
                services.spawn(alert(services, "disk", already_told=chat == services.owner))
            await asyncio.sleep(wait := min(2 * wait or 0.5, LONGEST_DISK_WAIT))


async def alert(services: Services, cause: str, *, already_told: bool = False) -> None:
    """One message per cause, until it has cleared."""
    key, owner = f"alert:{cause}", services.owner
    if cause not in ALERTS or services.catalogue.get(key) or key in services.alerting:
        return
    services.alerting.add(key)
    log.warning("%s", ALERTS[cause])
    if already_told or (owner and await services.tell(owner, "⚠️", ALERTS[cause])):
        with suppress(Unwritable):  # the set above then stands in for the record
            await asyncio.to_thread(services.catalogue.set, key, services.clock())
            services.alerting.discard(key)
    else:
        services.alerting.discard(key)


async def clear(services: Services, *causes: str) -> None:
    """A fault that comes and goes is still reported at most once a day."""
    for key in (f"alert:{cause}" for cause in causes):
        if (since := services.catalogue.get(key)) and since < services.clock() - DAY:
            with suppress(Unwritable):
                await asyncio.to_thread(services.catalogue.set, key, None)
