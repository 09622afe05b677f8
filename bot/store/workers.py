"""The threads that database work runs on."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import get_ident
from time import monotonic
from typing import TypeVar

T = TypeVar("T")
USUAL, SPARE = 2, 6  # threads
LONG = 0.05  # seconds


class Workers:
    """Two threads do the work, so that one can compute while the other waits for the disk.

    More would be slower: SQLite and NumPy give up the GIL at every call, and the time goes on
    handing it round. So the spare threads are used only while both are held up by long jobs.
    """

    def __init__(self) -> None:
        self._usual = ThreadPoolExecutor(USUAL, thread_name_prefix="store")
        self._spare = ThreadPoolExecutor(SPARE, thread_name_prefix="store-spare")
        self._began: dict[int, float] = {}  # when each usual thread began its latest job

    async def run(self, job: Callable[[], T]) -> T:
        queued = self._usual.submit(self._timed, job)
        result = asyncio.wrap_future(queued)
        try:
            while not (await asyncio.wait([result], timeout=LONG))[0] and not queued.running():
                if self._held_up() and queued.cancel():
                    result = asyncio.wrap_future(self._spare.submit(job))
                    break
            return await result
        finally:
            result.cancel()  # if it has not begun, it never will

    def _timed(self, job: Callable[[], T]) -> T:
        self._began[get_ident()] = monotonic()
        return job()

    def _held_up(self) -> bool:
        return max(self._began.copy().values(), default=0) < monotonic() - LONG

    def close(self) -> None:
        for threads in (self._usual, self._spare):
            threads.shutdown(cancel_futures=True)
