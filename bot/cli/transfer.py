"""`remembot import` and `remembot export`."""

import os
import sys
from functools import partial
from pathlib import Path
from typing import BinaryIO

import typer

from bot.cli.opening import existing, opened
from bot.errors import Problem
from bot.settings import Settings
from bot.store import unread
from bot.store.catalogue import User
from bot.store.pool import Store, atomically
from bot.transfer import accounts, importer
from bot.transfer.export import export


def import_file(path: Path, chat: int | None, learn: bool) -> None:
    try:
        file = path.open("rb")
    except OSError as error:
        raise Problem(f"Cannot read {path}: {error.strerror}.") from None
    with file, opened() as (settings, store):
        if not file.seekable():
            raise Problem("Import reads its input twice, so it needs a file and not a pipe.")
        if learn and not settings.has_model:
            raise Problem("--learn needs a model. Set OPENAI_API_KEY or OPENAI_BASE_URL.")
        users = _load(settings, store, file, chat)
        if settings.has_model:
            _offer_learning(store, users, learn)


def _load(settings: Settings, store: Store, file: BinaryIO, chat: int | None) -> list[User]:
    own = accounts.terminal_chat(store, settings)
    known = store.catalogue.find(own if chat is None else chat)
    zone, me = settings.zone(known.timezone if known else None), chat or own or None
    survey = importer.survey(file, zone, me)
    if chat is not None and len(survey.chats - {None}) > 1:
        raise Problem("The file holds several chats, which --chat would mix. Leave --chat out.")
    targets = {named: chat if chat is not None else named for named in survey.chats}
    users = {n: store.catalogue.enrol(own if to is None else to) for n, to in targets.items()}
    total = importer.Added()
    with typer.progressbar(
        length=100, label="Importing", file=sys.stderr, hidden=not sys.stderr.isatty()
    ) as bar:
        for batch in importer.batches(file, zone, me):
            total += store.call(users[batch.chat].id, partial(importer.store, batch=batch))
            bar.update(max(0, round(100 * batch.progress) - bar.pos))
    distinct = list({user.id: user for user in users.values()}.values())
    accounts.adopt_preferences(store.catalogue, distinct[0], survey.preferences)
    typer.echo(f"Imported {total.messages:,} messages and {total.memories:,} memories.")
    if total.skipped:
        typer.echo(f"Skipped {total.skipped:,} that were already here or were forgotten.")
    if total.masked:
        typer.echo(f"Masked a secret in {total.masked:,}.")
    return distinct


def _offer_learning(store: Store, users: list[User], agreed: bool) -> None:
    from bot.memory.extraction import estimate

    costs = [
        store.call(user.id, lambda db: estimate(unread.unlearned_history(db))) for user in users
    ]
    calls, tokens = map(sum, zip(*costs, strict=True))
    if not calls:
        return
    typer.echo(
        f"Learning facts from it would take about {calls:,} model calls and {tokens:,} tokens."
    )
    if agreed or (sys.stdin.isatty() and typer.confirm("Learn from it?")):
        for user in users:
            store.call(user.id, atomically(unread.add_history))
        typer.echo("It will be read in the background while `remembot` or `remembot chat` runs.")
    else:
        typer.echo("It is searchable as it is. To learn from it, import again with --learn.")


def export_file(path: Path, chat: int | None) -> None:
    with opened() as (settings, store):
        user = existing(settings, store, chat)
        zone, preferences = settings.zone(user.timezone), accounts.preferences(user)
        try:
            with (
                open(path, "xb", opener=partial(os.open, mode=0o600)) as out,
                store.open(user.id) as db,
            ):
                export(db, out, zone, preferences)
        except OSError as error:
            raise Problem(f"Cannot write {path}: {error.strerror}.") from None
    typer.echo(f"Wrote {path}, a ZIP file. It is not encrypted, and /forget cannot reach it.")
