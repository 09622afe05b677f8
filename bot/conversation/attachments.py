"""Voice, photos and files become text, so that they can be recalled like anything else."""

import asyncio
import base64
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from bot.conversation import importing, prompt
from bot.conversation.admission import as_message
from bot.conversation.channel import Blocked, Rejected, Unreachable
from bot.conversation.events import Event, Media
from bot.conversation.failures import MODEL_FAILURES
from bot.conversation.outcome import Outcome
from bot.conversation.pdf import read_pdf
from bot.conversation.services import Services
from bot.llm.answer import Json
from bot.llm.errors import ModelError
from bot.locales import LANGUAGES, N_
from bot.prompts import prompt as instructions
from bot.store import messages
from bot.store.catalogue import User
from bot.store.chat import ChatFile
from bot.store.queues import inbox
from bot.store.records import Message
from bot.text.redact import mask

if TYPE_CHECKING:
    from bot.llm.client import Model

LONGEST_FILE = 200_000  # characters
MOST_IMAGES = 10
LABEL = re.compile(r"^\[.*\]$", re.MULTILINE)
FILE_NAME = re.compile(r"^\[File: (.*)\]$", re.MULTILINE)
UNREAD = "[What was sent with this could not be read]"

UNSUPPORTED = N_("I can read text, voice notes, photos, and text or PDF files, but not that.")
NO_MODEL = N_("I need a model for voice notes and photos, and none is configured.")
TOO_LARGE = N_("Telegram lets bots download files of up to {size} MB only.")
EXPORT_TOO_LARGE = N_(
    "Telegram lets bots download files of up to {size} MB only. To import this one, copy it to "
    "the server and run:\n\n{command}"
)
NOT_OWN_ARCHIVE = N_(
    "I import an export only from the person it belongs to. If it is yours, save it and send it "
    "to me as a new file."
)
GROUP_ARCHIVE = N_("To import an export into a group, copy it to the server and run:\n\n{command}")
MASKED = N_(
    "🔒 I found what looked like a secret in that, and saved it masked. "
    "The recording or picture itself did go to the model provider."
)


class Unusable(Exception):
    """Its text tells the user why."""


class Attachments:
    def __init__(self, services: Services, user: User, outcome: Outcome) -> None:
        self.services, self.user, self.outcome = services, user, outcome
        self.images: list[str] = []
        self._photos: list[Event] = []
        self._noted: set[str] = set()
        self._spent = 0  # events that were dealt with here and need no reply

    @property
    def nothing_to_answer(self) -> bool:
        return self._spent == len(self.outcome.events)

    async def read(self) -> None:
        for event in self.outcome.events:
            if media := event.media:
                try:
                    await self._read(event, media)
                except Unusable as error:
                    await self._give_up(event, media, error.args[0])

    async def _give_up(self, event: Event, media: Media, reason: str) -> None:
        """Say why. Any words that came with it are still answered."""
        message = await self._message(event)
        name = ["", *FILE_NAME.findall(message.attached)][-1]
        self._note(reason, importing.command(self.user, name))
        if message.content or (not media.own and LABEL.sub("", message.attached).strip()):
            await self._keep(event, UNREAD, own=False)
        else:
            await self._discard(event)

    async def _message(self, event: Event) -> Message:
        """Its words are in the event only if they may not be stored."""
        stored = await self.services.store.read(
            self.user.id, lambda db: messages.one(db, event.message)
        )
        return stored or as_message(event)

    def _note(self, text: str, command: str = "") -> None:
        size = self.services.channel.download_limit >> 20
        words = self.outcome._(text).format(size=size, command=command)
        if words not in self._noted:  # once for a whole album
            self._noted.add(words)
            self.outcome.notes.append(lambda request: request.screen(words))

    async def _read(self, event: Event, media: Media) -> None:
        model = self.services.model
        if media.kind == "unsupported":
            raise Unusable(UNSUPPORTED)
        if media.kind == "file":
            await self._file(event, media)
        elif model is None:
            raise Unusable(NO_MODEL)
        elif media.kind == "voice":
            await self._voice(model, event, media)
        elif len(self.images) == MOST_IMAGES:
            raise Unusable(N_("I look at ten photos at a time. Please send the others again."))
        else:
            kind = "jpeg" if media.suffix == ".jpg" else media.suffix[1:]
            data = base64.b64encode(await self._download(media)).decode()
            self.images.append(f"data:image/{kind};base64,{data}")
            self._photos.append(event)

    async def _download(self, media: Media) -> bytes:
        if media.size > self.services.channel.download_limit:
            raise Unusable(EXPORT_TOO_LARGE if media.suffix in importing.SUFFIXES else TOO_LARGE)
        for wait in (0.5, 3, 0):
            with suppress(Unreachable):
                try:
                    return await self.services.channel.download(media.file)
                except (Rejected, Blocked):
                    break
            await asyncio.sleep(wait)
        raise Unusable(N_("I could not download that from Telegram. Please send it again."))

    async def _voice(self, model: "Model", event: Event, media: Media) -> None:
        audio, account = await self._download(media), self.services.account(self.user)
        try:
            text = await model.transcribe(account, f"voice{media.suffix}", audio, media.seconds)
        except ModelError as error:
            if error.cause == "no_transcription" or event.message is None:  # no use retrying
                raise Unusable(MODEL_FAILURES[error.cause]) from None
            raise
        if not text:
            raise Unusable(N_("I heard no words in that."))
        await self._keep(event, self._masked(text), own=media.own)

    def _masked(self, text: str) -> str:
        """For what the provider has had already, of which the usual notice would be untrue."""
        text, hidden = mask(text)
        if hidden:
            self._note(MASKED)
        return text

    async def _file(self, event: Event, media: Media) -> None:
        may_import = media.own and not self.user.group
        if media.suffix == ".zip" and not may_import:
            raise Unusable(GROUP_ARCHIVE if self.user.group else NOT_OWN_ARCHIVE)
        data = await self._download(media)
        if media.suffix in importing.SUFFIXES and may_import:
            captioned = bool((await self._message(event)).content)
            if note := await importing.bring_in(self.outcome.draft, data, media.suffix, captioned):
                self.outcome.notes.append(note)
                return await self._discard(event)
            self._note(N_("That is not an export that I know, so I took it as an ordinary file."))
        text = await _text_of(data)
        if len(text) > LONGEST_FILE:
            self._note(N_("That file is long, so I kept only its first 200,000 characters."))
        text, hidden = await asyncio.to_thread(mask, text[:LONGEST_FILE].replace("\r\n", "\n"))
        event.hidden = [*event.hidden, *hidden]
        return await self._keep(event, text, own=False)

    async def _keep(self, event: Event, text: str, own: bool) -> None:
        """Add the text to its message, and record that this need not be done again."""
        added, event.media = (text, "") if own else ("", text), None
        entry = next(
            e for e, v in zip(self.outcome.entries, self.outcome.events, strict=True) if v is event
        )

        def write(db: ChatFile) -> None:
            if was := messages.one(db, event.message):
                content, attached = _join((was.content, was.attached), added)
                messages.rewrite(db, replace(was, content=content, attached=attached))
                inbox.revise(db, entry.id, event.body())

        if event.message:
            await self.services.store.write(self.user.id, write)
        else:
            event.text, event.attached = _join((event.text, event.attached), added)

    async def _discard(self, event: Event) -> None:
        """It needs no reply, and its label must not wait in the conversation for one."""

        def write(db: ChatFile) -> None:
            if was := messages.one(db, event.message):
                messages.rewrite(db, replace(was, attached=""))

        await self.services.store.write(self.user.id, write)
        event.media, event.attached = None, ""
        self._spent += 1

    @asynccontextmanager
    async def describing(self) -> AsyncIterator[None]:
        """Photos are put into words while the reply is being written."""
        if not self.images:
            yield
            return
        task = self.services.spawn(self._describe())
        try:
            yield
            if description := await task:
                await self._keep(self._photos[0], self._masked(description), own=False)
            else:
                self._note(N_("I could not put the picture into words, so I won't recall it."))
        finally:
            task.cancel()

    async def _describe(self) -> str:
        assert self.services.model
        said = await self.services.store.read(self.user.id, self.outcome.said)
        caption = " ".join(message.content for message in said).strip()[:500]
        about = f"Language: {LANGUAGES[self.user.language]}\nCaption: {caption}"
        request: list[Json] = [
            {"role": "system", "content": instructions("describe")},
            {"role": "user", "content": prompt.with_images(about, self.images)},
        ]
        with suppress(ModelError):
            return (await self.services.model.chat(self.services.account(self.user), request)).text
        return ""


async def _text_of(data: bytes) -> str:
    if data.lstrip().startswith(b"%PDF-"):
        if text := await read_pdf(data, LONGEST_FILE):
            return text.replace("\0", "")
        raise Unusable(N_("I found no text in that PDF. It may be scanned, locked or damaged."))
    with suppress(UnicodeDecodeError):
        if b"\0" not in data and (text := data.decode("utf-8-sig").strip()):
            return text
    raise Unusable(N_("I can read PDF files and text saved as UTF-8, and that is neither."))


def _join(first: tuple[str, str], second: tuple[str, str]) -> tuple[str, str]:
    return f"{first[0]}\n{second[0]}".strip(), f"{first[1]}\n{second[1]}".strip()
