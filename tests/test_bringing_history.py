"""Exports that are sent to the bot."""

import json
import threading

import pytest

from bot.store import workers
from bot.transfer import importer
from tests import transfer_samples as samples
from tests.rig import ToolCall, has_buttons
from tests.rig.server import TIMEOUT
from tests.rig.steps import admitted, facts, guest, kept, learns, recalled
from tests.transfer_samples import T, line, lines, zipped

pytestmark = pytest.mark.usefixtures("brisk")

CHATGPT = zipped({"conversations.json": json.dumps([samples.chatgpt()])})


def bring(user, data, name, expect="Imported", **options):
    return user.expect(expect, since=user.send_document(data, name, **options).at)


def test_each_kind_is_searchable_at_once_and_can_be_repeated(app, telegram, model):
    app.start(ALLOWED_USERS=7)
    ana = telegram.user(7)
    for data, name, count in (
        (CHATGPT, "chatgpt.zip", 2),
        (json.dumps([samples.claude()]).encode(), "conversations.json", 2),
        (json.dumps(samples.telegram()).encode(), "result.json", 3),
    ):
        bring(ana, data, name, f"Messages: {count}\n")
        bring(ana, data, name, f"Messages: 0\nMemories: 0\nAlready here or forgotten: {count}")
    assert model.chat.requests == model.background.requests == []
    assert not any("[File:" in attached for _, attached in kept(app, 7))
    assert "I have a cat" in recalled(ana, model, "Do I have a cat?")


def test_a_file_that_cannot_be_imported_changes_nothing(app, telegram, model, ana):
    app.start()
    for data, name, cause in (
        (CHATGPT[:-40], "cut.zip", "damaged or incomplete"),
        (lines(line()) + b'{"role": "us', "cut.jsonl", "Line 2"),
        (zipped({"holiday.jpg": "sand"}), "photos.zip", "not a ChatGPT, Claude"),
        (b"[]", "conversations.json", "no messages"),
        (lines(line(chat=1), line(chat=2)), "two.jsonl", "several chats"),
    ):
        assert "I imported nothing" in bring(ana, data, name, cause).text
    command = "\n\nremembot import 'my export.zip' --chat 42"
    assert "20 MB" in bring(ana, b"PK", "my export.zip", command, size=21 << 20).text
    assert len(telegram.calls_to("getFile")) == 5
    ana.ask("/pause", "Paused")
    bring(ana, CHATGPT, "chatgpt.zip", "Memory is paused")
    assert kept(app) == model.chat.requests == []


def test_other_json_is_read_as_a_file(app, model, ana):
    app.start()
    bring(ana, b'{"name": "left-pad"}', "package.json", "not an export that I know")
    ana.expect("Reply 1.")
    assert "left-pad" in model.chat.requests[0].last


def test_it_goes_only_into_the_senders_own_chat(app, telegram, ana):
    app.start(ALLOWED_USERS="42,7")
    bring(guest(telegram), lines(line(chat=42, content="I owe Bo money")), "a.jsonl")
    bring(ana, CHATGPT, "chatgpt.zip", "only from the person it belongs to", forward_from="Eve")
    group = admitted(telegram, ana)
    group.member(ana).send_document(CHATGPT, "chatgpt.zip", "@remem_bot")
    group.expect("remembot import chatgpt.zip --chat -100")
    assert kept(app, 7) == [("I owe Bo money", "")]
    assert kept(app, 42) == []
    assert "cat" not in str(kept(app, -100))


def test_learning_asks_first_and_never_overrides_a_newer_fact(app, model, ana):
    model.background.default = learns(Globex="Works at Globex")
    app.start()
    ana.ask("I work at Globex", "Reply 1.")
    ana.ask("/memory", "Works at Globex")

    def replaces(request):
        given = json.loads(request.last)
        job, cat = given["messages"]
        older = {"op": "replace", "id": given["known"][0]["id"], "text": "Works at Initech"}
        other = {"op": "add", "text": "Has a cat"}
        cited = [{"message": said["id"], "quote": said["user"]} for said in (job, cat)]
        return {"memories": [older | cited[0], other | cited[1]]}

    model.background.default = replaces
    past = lines(
        line(content="I work at Initech"), line(id="b", content="I have a cat", time=T + 1)
    )
    offer = bring(ana, past, "past.jsonl", "tokens (calls: 1)")
    ana.press(offer, "Cancel")
    ana.ask("/memory", "Works at Globex")
    assert len(model.background.requests) == 1
    ana.press(bring(ana, past, "past.jsonl", has_buttons), "Learn")
    app.wait_until(lambda: "Has a cat" in facts(app))
    assert sorted(facts(app)) == ["Has a cat", "Works at Globex"]
    assert not bring(ana, past, "past.jsonl").buttons


@pytest.fixture
def held(monkeypatch):
    """Imports stop after their first batch until this is set."""
    release, batches = threading.Event(), importer.batches

    def slowly(*arguments):
        for batch in batches(*arguments):
            yield batch
            release.wait(TIMEOUT)

    monkeypatch.setattr(importer, "batches", slowly)
    yield release
    release.set()


def test_it_shows_progress_stalls_nobody_and_can_be_interrupted(app, telegram, ana, held):
    app.start(ALLOWED_USERS="42,7", DAILY_TOKENS=5000)
    bo = guest(telegram)
    past = lines(*(line(id=f"m{n}", content=f"note {n}", time=T + n) for n in range(600)))
    bring(bo, past, "past.jsonl", "Importing…")
    ana.ask("hello", "Reply 1.")
    stopped = bo.ask("/stop", "Stopped")
    assert 0 < len(kept(app, 7)) < 600
    held.set()
    bo.press(stopped, "Retry")
    assert "daily allowance of 5,000" in bo.expect("Imported").text
    assert sorted(kept(app, 7)) == sorted((f"note {n}", "") for n in range(600))


class Endless:
    """Each file is surveyed over and over, as if it were very long."""

    def __init__(self, monkeypatch):
        self.begun, self.ended, self.over = [], [], threading.Event()
        survey = importer.survey

        def endlessly(*arguments):
            self.begun.append(True)
            try:
                while not self.over.wait(0.01):
                    survey(*arguments)
                return survey(*arguments)
            finally:
                self.ended.append(True)

        monkeypatch.setattr(importer, "survey", endlessly)


@pytest.fixture
def endless(app, monkeypatch):
    surveys = Endless(monkeypatch)
    yield surveys
    surveys.over.set()


def test_reading_a_long_file_ends_on_stop_and_when_the_bot_stops(app, ana, endless, monkeypatch):
    monkeypatch.setattr("bot.app.GRACE", 0)
    app.start()
    ana.send_document(CHATGPT, "first.zip")
    app.wait_until(lambda: endless.begun)
    ana.ask("/stop", "Stopped")
    app.wait_until(lambda: endless.ended)
    ana.send_document(CHATGPT, "second.zip")
    app.wait_until(lambda: len(endless.begun) == 2)
    app.stop()
    assert len(endless.ended) == 2
    endless.over.set()
    app.start()
    ana.expect("Messages: 2")


def test_many_long_files_do_not_hold_up_a_reminder(app, telegram, model, ana, endless):
    chats = range(100, 101 + workers.AT_ONCE)
    model.chat.add(ToolCall("set_reminder", {"text": "fern", "in_minutes": 60}), "Fine.")
    app.start(ALLOWED_USERS=",".join(map(str, [42, *chats])))
    ana.ask("Remind me about the fern in an hour", "Reminder set")
    people = [guest(telegram, chat) for chat in chats]
    for person in people:
        person.send_document(CHATGPT, "chatgpt.zip")
    app.wait_until(lambda: endless.begun and len(telegram.calls_to("getFile")) == len(people))
    ana.ask("/reminders", "fern")  # by which time the last file has come
    app.advance(3601)
    ana.expect("⏰ fern")
    endless.over.set()
    for person in people:
        person.expect("Messages: 2")


def test_an_export_carries_a_chat_to_another(app, telegram, model, ana):
    model.chat.add(ToolCall("set_reminder", {"text": "water the fern", "in_minutes": 60}), "Fine.")
    app.start(ALLOWED_USERS="42,7")
    ana.ask("/timezone Lisbon", "Europe/Lisbon")
    ana.ask("/instructions Be brief", "Be brief")
    ana.ask("/remember allergic to walnuts", "Saved")
    ana.ask("Remind me about the fern in an hour", "Reminder set")
    export = ana.ask("/export", lambda message: message.document)
    bring(ana, export.document, export.filename, "Messages: 0\nMemories: 0")
    bo = guest(telegram)
    bring(bo, export.document, export.filename, "Messages: 2\nMemories: 1")
    assert (kept(app, 7), facts(app, 7)) == (kept(app), facts(app))
    assert "Be brief" in bo.ask("/settings", "Europe/Lisbon").text
    app.advance(3601)
    bo.expect("⏰ water the fern")
