"""Wiring: start the bot, and stop it without losing anything."""

import asyncio
import hashlib
import logging
import math
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from bot.conversation.channel import Channel
from bot.conversation.door import Door
from bot.conversation.lanes import Lanes
from bot.conversation.services import Services
from bot.errors import Problem
from bot.jobs.scheduler import scheduled
from bot.llm.errors import ModelError
from bot.recall import engine
from bot.settings import Settings
from bot.store.pool import Store
from bot.transfer import accounts

GRACE = 5  # seconds for replies in flight; what is left stays in the inbox
HEARTBEAT_EVERY = 5

log = logging.getLogger(__name__)


@asynccontextmanager
async def assemble(settings: Settings, store: Store, channel: Channel) -> AsyncIterator[Door]:
    """The part that Telegram and the terminal share."""
    model = None
    if settings.has_model:
        from bot.llm.client import Model  # openai takes over half a second to import

        model = Model(settings)
    services = Services(settings, store, model, channel, store.clock)
    lanes = Lanes(services)
    try:
        yield Door(services, lanes)
    finally:
        lanes.closed = True
        with suppress(TimeoutError):
            async with asyncio.timeout(GRACE):
                await lanes.rest()
                await asyncio.gather(*services.learning.values(), return_exceptions=True)
        while services.tasks:
            for task in services.tasks:
                task.cancel()
            await asyncio.wait(services.tasks, timeout=1)
        if model:
            await model.aclose()


async def run(settings: Settings, store: Store, ready: Callable[[], None] = lambda: None) -> None:
    """Until cancelled."""
    # The terminal chat has no use for these, and they are slow to import.
    from bot.telegram import connection
    from bot.telegram.channel import TelegramChannel
    from bot.telegram.intake import Intake

    if settings.webhook_url:
        from bot.telegram.webhook import serve as receive
    else:
        from bot.telegram.polling import poll as receive

    async with (
        connection.connect(settings, tries=3) as bot,
        assemble(settings, store, TelegramChannel(bot, settings.telegram_rate_limit)) as door,
    ):
        services = door.services
        await asyncio.gather(_check_new_key(services), asyncio.to_thread(engine.warm))
        await connection.set_menu(bot)
        _introduce(services, bot.username)
        ready()
        with scheduled(services, door.lanes):
            await receive(Intake(bot, door), Heartbeat(store.root / "heartbeat"))


async def _check_new_key(services: Services) -> None:
    """A mistyped key stops the start. One that stops working later must not take /forget away."""
    model, settings = services.model, services.settings
    secret = f"{settings.openai_base_url} {settings.openai_api_key}"
    fingerprint = hashlib.sha256(secret.encode()).hexdigest()[:8]
    if model is None or services.catalogue.get("model key") == fingerprint:
        return
    try:
        try:
            await model.models()
        except ModelError as error:
            if error.cause != "key":
                raise
            await model.check()  # a restricted key may be good for chat and nothing else
    except ModelError as error:
        if error.cause == "key":
            raise Problem("The model provider refused OPENAI_API_KEY.") from None
    else:
        services.catalogue.set("model key", fingerprint)


def _introduce(services: Services, username: str) -> None:
    services.catalogue.set("username", username)
    accounts.terminal_chat(services.store, services.settings)  # it may now have an owner
    mode = services.settings.openai_model if services.model else "no model: notebook mode"
    log.info("Running as @%s (%s), with data in %s", username, mode, services.store.root)
    if services.owner is None:
        code = services.catalogue.invite("owner", math.inf)  # until the next start
        print("Open this one-time link to become the bot's owner:", flush=True)
        print(f"https://t.me/{username}?start={code}", flush=True)


class Heartbeat:
    """Touches a file whenever Telegram answers, for `remembot health`."""

    def __init__(self, path: Path) -> None:
        self.path, self.last = path, 0.0

    def __call__(self) -> None:
        if abs(time.time() - self.last) > HEARTBEAT_EVERY:
            self.last = time.time()
            with suppress(OSError):
                self.path.touch(0o600)
