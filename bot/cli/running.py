"""The two commands that stay running."""

import asyncio
import ctypes
import gc
import platform
import signal
import sys
from collections.abc import Coroutine
from contextlib import suppress

from bot import settings as configuration
from bot.cli.opening import opened
from bot.errors import Problem

M_ARENA_MAX = -8  # from glibc's malloc.h


def run_bot() -> None:
    if not configuration.load().telegram_bot_token:
        if not sys.stdin.isatty():
            raise Problem(
                "TELEGRAM_BOT_TOKEN is not set. Put it in .env, or use `remembot chat` without it."
            )
        from bot.cli.setup import interview

        if not interview().telegram_bot_token:
            return run_chat()
    if platform.libc_ver()[0] == "glibc":  # or each thread keeps a heap at the size of its peak
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
    with opened(log_level=None) as (settings, store), store.exclusive():
        from bot import app

        return asyncio.run(_until_signalled(app.run(settings, store, _tune)))


def _tune() -> None:
    """For a process that is about to run for months, with everything loaded."""
    # A turn takes the GIL back some hundreds of times, each after this wait if a long job has it.
    sys.setswitchinterval(0.0001)
    gc.freeze()  # a full collection need not walk the libraries
    gc.set_threshold(20_000)  # most of what a turn makes is gone by then


def run_chat() -> None:
    from bot.cli.terminal import converse

    with opened(log_level="ERROR") as (settings, store):
        asyncio.run(_until_signalled(converse(settings, store)))


async def _until_signalled(work: Coroutine[None, None, None]) -> None:
    """asyncio turns Ctrl-C into a cancellation. SIGTERM does the same."""
    task, loop = asyncio.create_task(work), asyncio.get_running_loop()
    signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(task.cancel))
    with suppress(asyncio.CancelledError):
        await task
