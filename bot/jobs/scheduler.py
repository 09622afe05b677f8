"""The timetable."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from bot.conversation.lanes import Lanes
from bot.conversation.services import Services
from bot.jobs.agenda import Agenda
from bot.jobs.nightly import Nightly

TICK = 0.5  # seconds


@contextmanager
def scheduled(services: Services, lanes: Lanes, only: int | None = None) -> Iterator[None]:
    """With `only`, for the terminal: that user's jobs, and only while no bot is running them."""
    agenda, nightly = Agenda(services, lanes, only), Nightly(services, only)

    async def run(job: Callable[[], Awaitable[None]]) -> None:
        if only is None or not services.store.bot_is_running():
            await job()

    async def sweep() -> None:
        await agenda.sweep()
        await agenda.tick()

    # By default APScheduler skips a job that is a second late.
    defaults = {"misfire_grace_time": None, "coalesce": True}
    scheduler = AsyncIOScheduler(timezone=UTC, job_defaults=defaults)
    for job, seconds in ((sweep, 10), (agenda.tick, TICK), (nightly.check, 60)):
        scheduler.add_job(run, "interval", [job], seconds=seconds, next_run_time=datetime.now(UTC))
    scheduler.start()
    try:
        yield
    finally:
        scheduler.shutdown(wait=False)
