"""Each night, or at the next start if the night was missed: tidy, consolidate, back up."""

import asyncio
import logging
import shutil
from functools import partial

from bot.clock import DAY, HOUR, local_day
from bot.conversation import failures, lessons
from bot.conversation.services import Services
from bot.errors import Problem
from bot.llm.errors import ModelError
from bot.memory import consolidation, forgetting
from bot.store import backups, erasure, queues
from bot.store.catalogue import User
from bot.store.chat import ChatFile

NIGHT_STARTS = 3.5 * HOUR
LOW_DISK = 200 << 20

log = logging.getLogger(__name__)


class Nightly:
    def __init__(self, services: Services, only: int | None = None) -> None:
        self.services, self.only = services, only
        self._task: asyncio.Task[None] | None = None

    async def check(self) -> None:
        if self._task is None or self._task.done():
            self._task = self.services.spawn(self.run_if_due())

    async def run_if_due(self) -> None:
        services, key = self.services, "night" if self.only is None else "terminal night"
        if shutil.disk_usage(services.store.root).free < LOW_DISK:
            await failures.alert(services, "disk")
        else:
            await failures.clear(services, "disk", "damaged")
        night = local_day(services.clock() - NIGHT_STARTS, services.settings.zone())
        if (last := services.catalogue.get(key)) != night:
            if last:  # a new installation has nothing to tidy
                await self._run()
            await asyncio.to_thread(services.catalogue.set, key, night)

    async def _run(self) -> None:
        services, failed = self.services, False
        for user_id in await asyncio.to_thread(services.store.modified):
            if self.only in (None, user_id) and (user := services.catalogue.user(user_id)):
                try:
                    await self._visit(user)
                except Problem as error:
                    log.error("Chat %d was not backed up. %s", user.chat, error)
                    failed = True
                except Exception:  # one chat's fault must not cost the others their night
                    log.exception("Chat %d was not backed up", user.chat)
                    failed = True
        try:
            await asyncio.to_thread(services.catalogue.back_up, services.clock())
        except Problem as error:
            log.error("The catalogue was not backed up. %s", error)
            failed = True
        await asyncio.to_thread(services.catalogue.set, "backup failed", failed or None)
        await (failures.alert(services, "backup") if failed else failures.clear(services, "backup"))

    async def _visit(self, user: User) -> None:
        services, store = self.services, self.services.store
        changed = await store.run_aside(user.id, self._tidy)
        if changed and services.model and lessons.may_learn(services, user):
            account, zone = services.account(user), services.zone(user)
            try:
                await consolidation.consolidate(store, services.model, account, zone)
            except ModelError as error:
                log.warning("Chat %d: consolidation failed (%s)", user.chat, error.cause)
        await store.run_aside(user.id, partial(backups.back_up, now=services.clock()))

    def _tidy(self, db: ChatFile) -> bool:
        """Returns whether there are memories that consolidation has not seen."""
        now, days = self.services.clock(), self.services.settings.retention_days
        with db.transaction():
            if backups.outdated(db.path):  # so that a quiet chat's file is not written at all
                queues.tidy(db, now)
                consolidation.reweigh(db, now)
            if days:
                forgetting.age_out(db, now - days * DAY)
        erasure.finish(db)
        return bool(consolidation.next_group(db, now)[0])
