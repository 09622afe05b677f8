"""How database jobs share the processor."""

import asyncio
import threading
import time
from contextlib import closing

import pytest

from bot.store import dialogue, workers
from bot.store.pool import Store


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path, None, time.time)) as opened:
        yield opened


@pytest.fixture
def pauses(monkeypatch):
    """Every pause that a job makes."""
    made = []
    monkeypatch.setattr(workers, "sleep", lambda seconds: made.append(time.sleep(seconds)))
    return made


def test_bulk_work_does_not_pause_in_a_quiet_bot(store, pauses):
    assert asyncio.run(store.run_aside(1, dialogue.count)) == 0
    assert pauses == []


@pytest.mark.parametrize("way", ["run", "run_aside"])
def test_long_work_gives_way_to_a_stream_of_turns_and_still_ends(store, pauses, way):
    def until_it_has_paused(db):
        deadline = time.monotonic() + 15
        while len(pauses) < 3 and time.monotonic() < deadline:
            dialogue.count(db)

    async def busy():
        long = asyncio.create_task(getattr(store, way)(1, until_it_has_paused))
        while not long.done():
            await store.read(2, dialogue.count)
        await long

    asyncio.run(busy())
    assert len(pauses) >= 3


def test_bulk_work_cannot_take_the_threads_that_turns_need(store):
    over = threading.Event()

    async def crowded():
        chats = range(2, 3 + 2 * workers.AT_ONCE)
        bulk = asyncio.gather(*(store.run_aside(chat, lambda db: over.wait(15)) for chat in chats))
        await asyncio.sleep(0)
        await store.read(1, dialogue.count)
        over.set()
        return await bulk

    assert all(asyncio.run(crowded()))


def test_closing_ends_a_long_job_between_statements_and_undoes_it(tmp_path):
    begun, finished = threading.Event(), []

    def long(db):
        db.set("half done", 1)
        begun.set()
        for _ in range(1500):
            time.sleep(0.01)
            db.pace.give_way()
        finished.append(True)

    async def abandon(store):
        job = asyncio.create_task(store.write(1, long))
        await asyncio.to_thread(begun.wait, 15)
        job.cancel()

    with closing(Store(tmp_path, None, time.time)) as store:
        asyncio.run(abandon(store))
    assert begun.is_set()
    assert not finished
    with closing(Store(tmp_path, None, time.time)) as store:
        assert store.call(1, lambda db: db.get("half done")) is None


def test_a_run_of_quick_jobs_lets_the_event_loop_turn(store):
    turned = []

    async def jobs():
        for number in range(5):
            asyncio.get_running_loop().call_soon(turned.append, number)
            await store.read(1, dialogue.count)
            assert turned[-1] == number

    asyncio.run(jobs())
