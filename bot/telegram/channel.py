"""Replies out, and the few things that a conversation asks of Telegram."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial

from telegram import (
    Bot,
    InlineKeyboardButton,
    InlineKeyboardMarkup,
    LinkPreviewOptions,
    ReplyParameters,
)
from telegram.error import BadRequest, ChatMigrated, Forbidden, RetryAfter, TelegramError

from bot.conversation.channel import Blocked, Moved, Rejected, Unreachable
from bot.conversation.events import Screen
from bot.telegram.limiter import Limiter
from bot.telegram.markdown import Part, render

QUICK_TO_RENDER = 2000  # characters
# Telegram fetches a previewed link unprompted, so an injected URL could carry memories out.
NO_PREVIEW = LinkPreviewOptions(is_disabled=True)


def seconds(period: int | timedelta) -> float:
    return period.total_seconds() if isinstance(period, timedelta) else period


@contextmanager
def channel_errors() -> Iterator[None]:
    try:
        yield
    except BadRequest as error:
        if any(words in error.message.lower() for words in ("chat not found", "rights")):
            raise Blocked from None
        raise Rejected(error.message.partition(":")[0][:80]) from None
    except Forbidden:
        raise Blocked from None
    except ChatMigrated as error:
        raise Moved(error.new_chat_id) from None
    except TelegramError as error:
        raise Unreachable(f"Telegram cannot be reached ({type(error).__name__})") from None


class TelegramChannel:
    name = "telegram"
    download_limit = 20 << 20

    def __init__(self, bot: Bot, rate_limit: bool) -> None:
        self.bot, self.limiter = bot, Limiter(rate_limit)
        self._previews: dict[int, tuple[int, Part]] = {}  # what each chat's draft shows

    async def _render(self, screen: Screen) -> list[Part]:
        work = partial(render, screen.text, markdown=screen.markdown)
        return work() if len(screen.text) < QUICK_TO_RENDER else await asyncio.to_thread(work)

    async def _patiently(self, chat: int, call: Callable[[], Awaitable[object]]) -> None:
        while True:
            try:
                async with self.limiter.turn(chat):
                    await call()
                    return
            except RetryAfter as error:
                self.limiter.ban(chat, seconds(error.retry_after))

    async def send(
        self, chat: int, screen: Screen, skip: int = 0, document: bytes | None = None
    ) -> AsyncIterator[int]:
        with channel_errors():
            if document is not None:
                await self._patiently(chat, partial(self._send_export, chat, screen, document))
                return
            parts = await self._render(screen)
            for number in range(skip, len(parts)):
                last = number == len(parts) - 1
                await self._send_part(chat, screen, parts[number], number == 0, last)
                if not last:
                    yield number + 1

    async def _send_part(
        self, chat: int, screen: Screen, part: Part, first: bool, last: bool
    ) -> None:
        keyboard = _keyboard(screen) if last else None
        if first and screen.edit:
            if self._previews.pop(chat, None) == (screen.edit, part) and not keyboard:
                return None
            try:
                return await self._patiently(
                    chat, partial(self._edit, chat, screen.edit, part, keyboard)
                )
            except BadRequest as error:  # otherwise it was deleted, and a new message will do
                if "not modified" in error.message:
                    return None
        try:
            return await self._patiently(chat, partial(self._post, chat, screen, part, keyboard))
        except BadRequest:  # the formatting, or a topic that has gone: the words matter more
            pass
        try:
            return await self._patiently(
                chat, partial(self._post, chat, screen, (part[0], []), keyboard)
            )
        except BadRequest:
            bare = partial(self._post, chat, Screen(""), (part[0], []), keyboard)
            return await self._patiently(chat, bare)

    async def _post(
        self, chat: int, screen: Screen, part: Part, keyboard: InlineKeyboardMarkup | None = None
    ) -> int:
        """Returns the message's id. Parsing the rest of it costs as much as making the request."""
        quoted = screen.reply_to and ReplyParameters(
            screen.reply_to, allow_sending_without_reply=True
        )
        fields = {
            "chat_id": chat,
            "text": part[0],
            "entities": part[1] or None,
            "reply_markup": keyboard,
            "message_thread_id": _thread(screen.topic),
            "reply_parameters": quoted or None,
            "disable_notification": screen.silent or None,
            "link_preview_options": NO_PREVIEW,
        }
        return int((await self.bot.do_api_request("sendMessage", fields))["message_id"])

    async def _edit(
        self, chat: int, message_id: int, part: Part, keyboard: InlineKeyboardMarkup | None = None
    ) -> None:
        await self.bot.edit_message_text(
            part[0],
            chat,
            message_id,
            entities=part[1] or None,
            reply_markup=keyboard,
            link_preview_options=NO_PREVIEW,
        )

    async def _send_export(self, chat: int, screen: Screen, document: bytes) -> None:
        await self.bot.send_document(
            chat,
            document,
            filename="remembot-export.zip",
            caption=screen.text,
            message_thread_id=_thread(screen.topic),
            write_timeout=300,
            read_timeout=300,
        )

    async def preview(self, chat: int, screen: Screen) -> int | None:
        if not self.limiter.may_preview(chat):
            return None
        parts = await self._render(screen)
        if not parts or self._previews.get(chat) == (screen.edit, parts[0]):
            return None
        self._previews.pop(chat, None)
        try:
            async with self.limiter.turn(chat):
                if screen.edit:
                    await self._edit(chat, screen.edit, parts[0])
                shown = screen.edit or await self._post(chat, screen, parts[0])
        except TelegramError as error:  # the finished reply will be delivered all the same
            if isinstance(error, RetryAfter):
                self.limiter.ban(chat, seconds(error.retry_after))
            return None
        self._previews[chat] = shown, parts[0]
        return shown

    async def typing(self, chat: int, topic: str) -> None:
        if self.limiter.may_type(chat):
            with suppress(TelegramError):
                async with self.limiter.overall():
                    await self.bot.send_chat_action(chat, "typing", _thread(topic))

    async def download(self, file: str) -> bytes:
        with channel_errors():
            found = await self.bot.get_file(file)
            return bytes(await found.download_as_bytearray(read_timeout=120))

    async def title(self, chat: int) -> str:
        try:
            return (await self.bot.get_chat(chat, read_timeout=3)).effective_name or ""
        except TelegramError:
            return ""


def _thread(topic: str) -> int | None:
    return int(topic) if topic.isdecimal() else None


def _keyboard(screen: Screen) -> InlineKeyboardMarkup | None:
    rows = [
        [InlineKeyboardButton(label, callback_data=data) for label, data in row]
        for row in screen.buttons
    ]
    return InlineKeyboardMarkup(rows) if rows else None
