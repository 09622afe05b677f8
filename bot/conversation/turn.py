"""One turn: read what was sent, recall, ask the model, and commit the reply."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from bot.conversation import failures, notebook, prompt, scene, tools
from bot.conversation.attachments import Attachments
from bot.conversation.draft import Draft
from bot.conversation.events import Event
from bot.conversation.intents import mentions_reminder
from bot.conversation.outcome import Outcome
from bot.conversation.scene import Scene
from bot.conversation.services import Services
from bot.conversation.tools import Tools
from bot.llm.answer import Answer, Json
from bot.llm.errors import ModelError
from bot.locales import N_
from bot.store.catalogue import User
from bot.store.chat import ChatFile
from bot.store.failures import Unwritable
from bot.store.queues import Entry, inbox
from bot.store.records import Message

if TYPE_CHECKING:
    from bot.llm.client import Model

TOOL_ROUNDS = 3
SMALLEST_PROMPT = 2000  # tokens

log = logging.getLogger(__name__)


class Stale(Exception):
    """Text in the request has been erased since it was put together."""


class Turn:
    def __init__(self, services: Services, user: User, entries: Sequence[Entry]) -> None:
        self.services, self.user = services, user
        self.draft = Draft(services, user, entries[0])
        self.outcome = Outcome(services, user, entries, self.draft)
        self.attachments = Attachments(services, user, self.outcome)
        self._foreseen: Scene | None = None

    def look_ahead(self, db: ChatFile) -> bool:
        """Recall now, unless a file or a vector has to be fetched first."""
        settings = self.services.settings
        if settings.embedding_model or any(event.media for event in self.outcome.events):
            return False
        try:
            self._foreseen = self._prepare(None, settings.prompt_limit, db)
        except Exception:  # the turn meets it again, once the message is safe
            if not db.connection.in_transaction:  # SQLite has rolled the message back
                raise
        return self._foreseen is not None

    async def run(self) -> None:
        """If this is cancelled or the disk fails, its entries stay and the turn runs again."""
        try:
            try:
                await self._answer()
            finally:
                await self.draft.settle()
        except ModelError as error:
            log.warning("Chat %d: the model failed (%s)", self.user.chat, error.cause)
            await self.outcome.fail(failures.MODEL_FAILURES[error.cause])
            is_owner = self.services.standing(self.user) == "owner"
            self.services.spawn(failures.alert(self.services, error.cause, already_told=is_owner))
        except Stale:
            return
        except Unwritable:
            raise
        except Exception:
            log.exception("Chat %d: a turn crashed", self.user.chat)
            await self.outcome.fail(failures.CRASHED)

    async def _answer(self) -> None:
        model, limit = self.services.model, self.services.settings.prompt_limit
        if any(event.media for event in self.outcome.events):
            self.draft.start()
            await self.attachments.read()
        vector = await self._embed(model) if model else None
        seen = self._foreseen or await self._look(vector, limit)
        if seen is None:  # it was only an import, or a file that cannot be read, or it is erased
            return await self.outcome.commit(None, lambda db: "")
        if model is None:
            return await self.outcome.commit(
                seen, lambda db: notebook.answer(db, seen, self.outcome._)
            )
        self.draft.start()  # no sooner, or "typing…" would add to the load of a busy bot
        async with self.attachments.describing():
            try:
                text, used = await self._converse(model, seen)
            except ModelError as error:
                smaller = error.cause == "too_long" and await self._look(vector, SMALLEST_PROMPT)
                if not smaller:
                    raise
                text, used = await self._converse(model, seen := smaller)
        await self.outcome.commit(seen, lambda db: text, used)
        return await failures.clear(self.services, "key", "credit", "model")

    async def _embed(self, model: "Model") -> list[float] | None:
        if not self.services.settings.embedding_model:
            return None
        said = await self.services.store.read(self.user.id, self.outcome.said)
        text = " ".join(message.content for message in said)
        return await model.embed_query(self.services.account(self.user), text)

    async def _look(self, vector: list[float] | None, limit: int) -> Scene | None:
        if self.attachments.nothing_to_answer:
            return None
        return await self.services.store.read(self.user.id, partial(self._prepare, vector, limit))

    def _prepare(self, vector: list[float] | None, limit: int, db: ChatFile) -> Scene | None:
        said = self.outcome.said(db)
        if not any(message.content or message.attached for message in said):
            return None
        return scene.prepare(self.services, self.user, db, said, vector, limit)

    async def _converse(self, model: "Model", seen: Scene) -> tuple[str, Tools]:
        services, account = self.services, self.services.account(self.user)
        time = prompt.local_time(seen.query.now, seen.query.zone)
        system = prompt.system(
            services.settings.persona, self.user.group, seen.instructions, seen.recalled.profile
        )
        images = self.attachments.images
        request = prompt.assemble(system, seen.turns, time, seen.recalled, seen.text, images)
        used = Tools(services, self.user, seen.query, _offered(seen))
        for rounds_left in range(TOOL_ROUNDS, -1, -1):
            answer = await model.chat(
                account, request, used.offered if rounds_left else (), self._watch
            )
            if not (answer.calls and rounds_left):
                break
            request += [answer.as_message(), *await used.answer(answer.calls)]
            if used.forget:  # the confirmation is the reply, so nothing can claim it is done
                return "", used
            await self._check_nothing_erased(seen)
        text = answer.text + (" …" if answer.text and answer.finish == "length" else "")
        if answer.tools_refused and _asks_for_reminder(seen):
            text += await used.remind_without_tools(time)
        if not (text or used.reminders):
            raise ModelError("empty")
        return text.strip(), used

    async def _check_nothing_erased(self, seen: Scene) -> None:
        """Another process may erase text that this request would send again."""
        erasures = await self.services.store.read(self.user.id, lambda db: db.get("erasures", 0))
        if erasures != seen.erasures:
            raise Stale

    def _watch(self, answer: Answer) -> None:
        self.draft.text = lambda: answer.text

    def may_be_stopped_by(self, event: Event) -> bool:
        return event.admin or event.author == self.draft.event.author

    async def stopped(self, stop: Entry) -> None:
        await self.outcome.fail(N_("Stopped."))
        await self.services.store.write(self.user.id, lambda db: inbox.remove(db, [stop.id]))


def _asks_for_reminder(seen: Scene) -> bool:
    return any(mentions_reminder(message.content) for message in seen.said)


def _has_others_words(message: Message) -> bool:
    """A reply to the bot brings only the bot's own words, on the one line after its label."""
    label, *lines = message.attached.split("\n")
    return bool(label) and not (label == "[Replying to you]" and len(lines) == 1)


def _offered(seen: Scene) -> list[Json]:
    """Other people's words must not be what makes a tool run."""
    asked = [tools.REMIND] if _asks_for_reminder(seen) else []
    if any(map(_has_others_words, seen.said)):
        return asked
    if any(_has_others_words(message) for message, _ in seen.turns):
        return [tools.SEARCH, *asked]
    return [tools.SEARCH, tools.REMIND, tools.FORGET]
