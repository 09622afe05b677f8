"""The threads that database work runs on, and how they take turns with the event loop.

SQLite and NumPy give up the GIL at every call, and threads that compute side by side spend up to a
third of their time handing it round. So short jobs take turns, and long ones give way to them.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from time import monotonic, sleep
from typing import TypeVar

T = TypeVar("T")
AT_ONCE = 8  # jobs of each kind
# In seconds:
STANDSTILL = 0.02  # the longest that the event loop waits for a job
LONG = 0.1  # after which any job gives way to newer ones
LULL = 0.005  # without a job, after which a turn is taken to be over
PAUSE, STINT = 0.02, 0.01  # however busy the bot is, a job that gives way gets a third of the time


class Pace:
    """One job's share of the processor. Its connection tells it what the job is about to do."""

    def __init__(self, workers: "Workers | None" = None, head_start: float = 0) -> None:
        self.off_processor = Event()  # it is waiting for the disk, or is over
        self._workers, self._undisturbed_until = workers, monotonic() + head_start

    def give_way(self) -> None:
        """A long job pauses here for newer ones, and ends here if the program is stopping."""
        if not (workers := self._workers) or (now := monotonic()) < self._undisturbed_until:
            return
        if workers.stopping.is_set():
            raise asyncio.CancelledError
        if now < workers.busy_until:
            while (left := min(workers.busy_until, now + PAUSE) - monotonic()) > 0:
                sleep(left)
            self._undisturbed_until = monotonic() + STINT


class Workers:
    def __init__(self, stopping: Event) -> None:
        self._threads = ThreadPoolExecutor(AT_ONCE, thread_name_prefix="store")
        self._aside = ThreadPoolExecutor(AT_ONCE, thread_name_prefix="aside")
        self._room, self._floor = asyncio.Semaphore(AT_ONCE), asyncio.Lock()
        self.busy_until, self.stopping = 0.0, stopping

    async def run(self, job: Callable[[Pace], T]) -> T:
        """For what someone is waiting for. The event loop stands still while the job computes."""
        async with self._room:
            async with self._floor:
                self.busy_until = monotonic() + STANDSTILL
                pace = Pace(self, LONG)
                result = self._threads.submit(job, pace)
                result.add_done_callback(lambda _: pace.off_processor.set())
                pace.off_processor.wait(STANDSTILL)
                self.busy_until = monotonic() + LULL
                await asyncio.sleep(0)  # the loop has a turn before the next job does
            return result.result() if result.done() else await asyncio.wrap_future(result)

    async def run_aside(self, job: Callable[[Pace], T]) -> T:
        """For work in bulk, which gives way from the start. Callers limit how much they begin."""
        return await asyncio.wrap_future(self._aside.submit(job, Pace(self)))

    def close(self) -> None:
        for threads in (self._threads, self._aside):
            threads.shutdown(cancel_futures=True)
