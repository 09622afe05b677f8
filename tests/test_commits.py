"""What goes on around a commit that is slow or fails."""

import threading
from concurrent.futures import ThreadPoolExecutor

import apsw
import pytest

from bot.store import backups, erasure, index, messages, workers
from bot.store.db import Database
from bot.store.records import Message
from tests.rig import Answer, Gate, has_buttons
from tests.test_delivery import stored


class Disk:
    """Runs `before` ahead of each commit, or other `step`, that would store a user's message."""

    def __init__(self, monkeypatch):
        self.before, self.step, execute = lambda: None, "COMMIT", Database.execute

        def watched(db, sql, values=()):
            if sql.startswith("INSERT INTO inbox"):
                db.cache["admitting"] = True
            if sql.startswith(self.step) and db.cache.pop("admitting", False):
                self.before()
            return execute(db, sql, values)

        monkeypatch.setattr(Database, "execute", watched)


@pytest.fixture
def disk(monkeypatch):
    return Disk(monkeypatch)


def test_the_model_is_asked_during_the_commit_but_nothing_is_shown_or_confirmed(
    app, telegram, model, ana, disk
):
    synced = threading.Event()
    app.start()
    disk.before = lambda: synced.wait(15)
    model.chat.add(Answer(["Reply ", gate := Gate(), "1."]))
    ana.send("hello")
    gate.wait()
    telegram.wait_for_call("sendChatAction")
    assert telegram.updates.pending
    assert not ana.received
    synced.set()
    ana.expect("Reply")
    gate.release()
    ana.expect("Reply 1.")
    telegram.wait_until_confirmed()
    assert stored(app) == ["hello", "Reply 1."]


def test_a_commit_that_keeps_failing_costs_one_request_and_loses_nothing(
    app, model, ana, disk, monkeypatch
):
    monkeypatch.setattr("bot.conversation.failures.LONGEST_DISK_WAIT", 0.001)
    tries = iter(range(250))  # more than a flood has messages

    def full():
        model.chat.wait(1)
        if next(tries, None) is not None:
            raise apsw.FullError

    model.chat.add(Answer("Never kept.", gate=Gate()), "Kept.")
    app.start()
    disk.before = full
    ana.ask("hello", "disk is full")
    ana.expect("Kept.")
    assert [request.abandoned for request in model.chat.requests] == [True, False]
    assert stored(app) == ["hello", "Kept."]
    assert len(ana.received) == 2


@pytest.mark.parametrize("step", ["INSERT INTO inbox", "COMMIT"])
def test_chats_that_are_held_up_do_not_hold_up_the_rest(app, telegram, ana, disk, step):
    disk.step = step
    held = [telegram.user(chat) for chat in range(101, 100 + workers.AT_ONCE)]
    app.start(ALLOWED_USERS=",".join(map(str, [42, *(person.id for person in held)])))
    reached, synced = threading.Semaphore(0), threading.Event()
    disk.before = lambda: (reached.release(), synced.wait(15))
    for person in held:
        person.send("/help")
        assert reached.acquire(timeout=15)
    disk.before = lambda: None
    ana.ask("hello", "Reply 1.")
    assert not any(person.received for person in held)
    synced.set()
    for person in held:
        person.expect("/memory")


@pytest.mark.parametrize("step", ["bot.store.backups.copy", "bot.store.db.Database.overwrite_from"])
def test_a_disk_with_no_room_for_a_clean_copy_can_still_erase(app, ana, monkeypatch, step):
    def full(*arguments):
        raise apsw.FullError

    monkeypatch.setattr(step, full)
    app.start()
    ana.ask("/remember the walrus is called Basil", "Saved")
    ana.press(ana.ask("/forget walrus", has_buttons), 0)
    ana.expect("Done")
    assert app.files_holding("walrus") == list(app.data_dir.glob("chats/*.clean")) == []


@pytest.mark.parametrize("key", [None, "correct horse"])
def test_a_write_from_elsewhere_waits_for_an_erasure_and_outlives_it(app, monkeypatch, key):
    def add(db, text):
        with db.transaction():
            return messages.add(db, Message(role="user", time=1, content=text))

    def copy_then_write(db, target):
        copy(db, target)
        writes.append(elsewhere.submit(add, other, "said meanwhile"))
        with pytest.raises(TimeoutError):
            writes[0].result(timeout=0.2)

    app.env["DATABASE_KEY"], copy, writes = key, backups.copy, []
    with app.chat_file(42) as db, app.chat_file(42) as other, ThreadPoolExecutor() as elsewhere:
        add(db, "kept")
        with db.transaction():
            messages.delete(db, [add(db, "walrus")])
            erasure.owe(db)
        monkeypatch.setattr(backups, "copy", copy_then_write)
        erasure.finish(db)
        writes[0].result(timeout=15)
        assert [message.content for message in messages.every(db)] == ["kept", "said meanwhile"]
        assert index.check(db)
    assert app.files_holding("walrus") == []
    assert [file.name for file in db.path.parent.iterdir() if file.stat().st_size] == ["1.db"]
