"""An export that is sent to the bot. Whatever chats it names, it goes into the sender's own."""

import asyncio
import shlex
from collections.abc import Callable
from functools import partial
from io import BytesIO
from threading import Event
from typing import Any

from bot.conversation.commands.request import Request
from bot.conversation.draft import Draft
from bot.conversation.events import Screen
from bot.conversation.failures import PAUSED
from bot.conversation.services import Services
from bot.locales import N_, translator
from bot.memory.extraction import estimate
from bot.store import unread
from bot.store.catalogue import User
from bot.store.workers import Pace
from bot.transfer import importer
from bot.transfer.accounts import adopt_preferences
from bot.transfer.errors import Cause, Unreadable

SUFFIXES = (".zip", ".json", ".jsonl", ".ndjson")
CAUSES: dict[Cause, str] = {
    "empty": N_("it has no messages in it"),
    "foreign": N_("it is not a ChatGPT, Claude, Telegram Desktop or Remembot export"),
    "broken": N_("it is damaged or incomplete"),
    "encoding": N_("it is not UTF-8 text"),
    "too_large": N_("part of it is over my size limits"),
    "encrypted": N_("it has a password, so unzip it first"),
    "ambiguous": N_("I cannot tell which part of it is yours"),
}

Note = Callable[[Request], Screen]


def command(user: User, name: str) -> str:
    """What imports this file on the server."""
    path = shlex.quote(f"./{name}" if name.startswith("-") else name or "FILE")
    return f"remembot import {path} --chat {user.chat}"


async def bring_in(draft: Draft, data: bytes, suffix: str, captioned: bool) -> Note | None:
    """What to tell the user, or None if this is just a file to read."""
    services, user, _ = draft.services, draft.user, translator(draft.user.language)
    file, zone = BytesIO(data), services.zone(user)
    try:
        survey = await _survey(services, user, file)
        if len(survey.chats) > 1:
            raise Unreadable("ambiguous", "It holds several chats. Send one chat's lines only.")
    except Unreadable as error:
        if suffix != ".zip" and (error.cause == "foreign" or captioned):
            return None
        text = _("I imported nothing: {cause}.").format(cause=_(CAUSES[error.cause]))
        # The details are in English only, and add something just for these causes.
        detailed = error.cause in ("broken", "too_large", "ambiguous")
        return partial(Request.screen, text=f"{text}\n\n{error}" if detailed else text)
    if user.paused:
        text = _(PAUSED)
        return partial(Request.screen, text=text)
    total, batches = importer.Added(), importer.batches(file, zone, user.chat)
    while batch := await asyncio.to_thread(next, batches, None):
        async with services.importers:
            total += await services.store.run_aside(user.id, partial(importer.store, batch=batch))
        draft.text = partial(_("Importing… {done:.0%}").format, done=batch.progress)
    await asyncio.to_thread(adopt_preferences, services.catalogue, user, survey.preferences)
    return partial(_report, total)


async def _survey(services: Services, user: User, file: BytesIO) -> importer.Survey:
    """It can take a minute, so it ends with its turn: on /stop, or when the bot stops."""
    zone, unwanted = services.zone(user), Event()

    def read(pace: Pace) -> importer.Survey:
        def pause() -> None:
            if unwanted.is_set():
                raise asyncio.CancelledError
            pace.give_way()

        return importer.survey(file, zone, user.chat, pause)

    try:
        async with services.importers:
            return await services.store.workers.run_aside(read)
    finally:
        unwanted.set()


def _report(total: importer.Added, r: Request) -> Screen:
    text = r._(
        "Imported, and searchable now.\n"
        "Messages: {0.messages}\nMemories: {0.memories}\nAlready here or forgotten: {0.skipped}"
    ).format(total)
    if total.masked:
        text += "\n" + r._("With a secret masked: {count}").format(count=total.masked)
    calls, tokens = estimate(unread.unlearned_history(r.db))
    if not (r.services.model and calls):
        return r.screen(text)
    question = r._(
        "Shall I also learn facts from it, for /memory? That uses the model: "
        "about {tokens:,} tokens (calls: {calls:,})."
    )
    text += "\n\n" + question.format(calls=calls, tokens=tokens)
    allowance = r.services.account(r.user).allowance
    if allowance is not None and tokens > allowance / 2:
        warning = r._("It comes out of your daily allowance of {tokens:,}, which replies need too.")
        text += " " + warning.format(tokens=allowance)
    return r.confirm(text, r._("Learn from it"), "learn")


def learn(r: Request, _: Any) -> Screen:
    unread.add_history(r.db)
    return r.screen(r._("I'll read it in the background. /memory shows my progress."))
