"""Connecting to the Bot API, and wording what can go wrong with that."""

import asyncio
import logging
import warnings
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from telegram import Bot
from telegram.error import InvalidToken, TelegramError
from telegram.warnings import PTBUserWarning

from bot.conversation.commands.menu import MENU
from bot.errors import Problem
from bot.locales import LANGUAGES, translator
from bot.settings import Settings
from bot.telegram.transport import transport

REFUSED = "Telegram refused TELEGRAM_BOT_TOKEN. Get the current token from @BotFather."

log = logging.getLogger(__name__)


class NoRoute(Problem):
    """Telegram cannot be reached from here."""


@asynccontextmanager
async def connect(settings: Settings, tries: int = 1) -> AsyncIterator[Bot]:
    # These are deliberate: see `polling._fetch`, and `_post` and `seconds` in `channel`.
    warnings.filterwarnings("ignore", "Please use 'Bot[.]|.*timedelta", PTBUserWarning)
    requests = [transport(settings), transport(settings)]  # so that no poll waits for a send
    bot = Bot(
        settings.telegram_bot_token or "",
        base_url=f"{settings.telegram_api_url}/bot",
        base_file_url=f"{settings.telegram_api_url}/file/bot",
        request=requests[0],
        get_updates_request=requests[1],
    )
    try:
        await _greet(bot, tries)
        yield bot
    finally:
        for request in requests:
            await request.shutdown()


async def _greet(bot: Bot, tries: int) -> None:
    for left in reversed(range(tries)):
        try:
            await bot.get_me(read_timeout=10)
            return
        except InvalidToken:
            raise Problem(REFUSED) from None
        except TelegramError:
            await asyncio.sleep(1 if left else 0)
    raise NoRoute(
        "Cannot reach Telegram. Check the network and TELEGRAM_API_URL, or set TELEGRAM_PROXY."
    )


async def username(settings: Settings) -> str:
    """Proves the token, and changes nothing."""
    async with connect(settings) as bot:
        return bot.username


async def set_menu(bot: Bot) -> None:
    try:
        for language in LANGUAGES:
            commands = [(name, translator(language)(about)) for name, about in MENU.items()]
            await bot.set_my_commands(
                commands, language_code=None if language == "en" else language
            )
    except TelegramError as error:
        log.warning("The command menu was not set (%s)", type(error).__name__)
