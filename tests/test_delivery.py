"""No message is lost: crashes, a failing network, and Telegram's limits."""

import pytest

from tests.rig import Answer, Gate


def stored(app):
    with app.chat_file(42) as db:
        return db.column("SELECT content FROM messages ORDER BY time")


def test_each_point_of_a_kill_leaves_one_answer_and_one_copy(bot, app, telegram, model, ana):
    bot.start()
    # Committed, and delivered again as if the confirmation had not reached Telegram.
    model.chat.add(Answer.hang(), "First.")
    ana.send("one")
    model.chat.wait(1)
    telegram.wait_until_confirmed()
    bot.kill()
    telegram.updates.add("message", ana.chat.messages[1].payload())
    bot.restart(kill=True)
    ana.expect("First.")

    # Half streamed: the same message is finished.
    model.chat.add(Answer(["Sec", Gate()]), "Second.")
    draft = ana.ask("two", "Sec")
    with app.chat_file(42) as db:
        while not db.value("SELECT progress FROM inbox"):
            assert bot.running
    bot.restart(kill=True)
    assert ana.expect("Second.") is draft

    # Answered but not delivered: the model is not asked again.
    model.chat.add("Third.")
    sending = telegram.hold("sendMessage")
    ana.send("three")
    sending.wait()
    bot.restart(kill=True)
    ana.expect("Third.")

    ana.ask("/help", "/memory")
    assert len(model.chat.requests) == 5
    assert [message.text for message in ana.received[:-1]] == ["First.", "Second.", "Third."]
    assert stored(app) == ["one", "First.", "two", "Second.", "three", "Third."]


def test_sigterm_parks_a_reply_that_will_not_finish(bot, model, ana):
    model.chat.add(Answer.hang(), "After the restart.")
    bot.start()
    ana.send("hello")
    model.chat.wait(1)
    assert bot.stop() == 0
    bot.start()
    ana.expect("After the restart.")
    assert len(ana.received) == 1


def test_a_reply_waits_out_a_429_while_other_chats_go_on(app, telegram, model, ana):
    model.chat.add(Answer(["The start, ", gate := Gate(), "and the end."]))
    app.start(ALLOWED_USERS="42,7,8")
    telegram.fail("sendMessage", 429, retry_after=150, chat=8)
    telegram.user(8).send("/help")
    telegram.fail("editMessageText", 429, retry_after=2, chat=42)
    ana.ask("go", "The start")
    gate.release()
    telegram.wait_for_call("editMessageText")
    telegram.user(7).ask("/help", "/memory")
    ana.expect("The start, and the end.")
    refused, repeated = telegram.calls_to("editMessageText")
    assert repeated.at - refused.at >= 2
    assert sum(call.params["chat_id"] == 8 for call in telegram.calls_to("sendMessage")) == 1


def test_the_limiter_keeps_within_telegrams_rates(app, telegram, model, ana):
    chats = range(100, 140)
    telegram.limit_rates()
    app.start(TELEGRAM_RATE_LIMIT="true", ALLOWED_USERS=",".join(map(str, chats)))
    people = [telegram.user(chat) for chat in chats]
    for person in people:
        person.send("/help")
        person.send("/forget")
    for person in people:
        person.expect("What shall I forget")
    assert telegram.problems == []
    assert all(call.status != 429 for call in telegram.calls)


def test_polling_and_sending_resume_after_a_dropped_connection(app, telegram, ana):
    app.start()
    telegram.drop("getUpdates", times=2)
    telegram.fail("getUpdates", 502, "Bad Gateway")
    telegram.drop("sendMessage")
    ana.ask("anyone there?", "Reply 1.")
    assert len(ana.received) == 1


def test_update_ids_may_start_again_lower(app, telegram, ana):
    app.start()
    ana.ask("one", "Reply 1.")
    polls = telegram.calls_to("getUpdates")
    telegram.wait_until(lambda: len(polls) > 2 and "offset" not in polls[-1].params, "a quiet poll")
    telegram.restart_update_ids(1)
    ana.ask("two", "Reply 2.")


def test_a_reply_is_kept_for_someone_who_blocked_the_bot(app, telegram, model, ana):
    model.chat.add(Answer("Still here.", gate=(gate := Gate())))
    app.start()
    ana.send("hello")
    gate.wait()
    ana.block()
    gate.release()
    telegram.wait_until(lambda: any(call.status == 403 for call in telegram.calls), "a refusal")
    ana.unblock()
    ana.expect("Still here.")


def test_a_deleted_draft_is_sent_anew(app, model, ana):
    model.chat.add(Answer(["The start, ", gate := Gate(), "and the end."]))
    app.start()
    ana.ask("go", "The start").deleted = True
    gate.release()
    ana.expect("The start, and the end.")


@pytest.mark.parametrize(
    ("broken", "text"),
    [
        ("bot.telegram.handlers.event_of", "boom"),
        ("bot.conversation.scene.prepare", "boom"),
        ("bot.store.dialogue.start_afresh", "/new"),
    ],
)
def test_an_update_that_always_crashes_is_reported_and_passed(app, ana, monkeypatch, broken, text):
    def crash(*arguments, **options):
        raise RuntimeError("the user's " + "own words")

    app.start()
    with monkeypatch.context() as patched:
        patched.setattr(broken, crash)
        ana.ask(text, "went wrong")
    ana.ask("next", "Reply 1.")
    assert "RuntimeError" in app.output
    assert "user's own words" not in app.output


def test_an_update_that_cannot_be_parsed_is_passed(app, telegram, ana):
    app.start()
    telegram.updates.add("message", {"message_id": 1, "date": "yesterday", "chat": {}})
    ana.ask("next", "Reply 1.")


def test_a_revoked_token_stops_the_bot_with_one_line(bot, telegram, ana):
    bot.start()
    token = telegram.token
    telegram.revoke_token()
    ana.send("wake the poll")
    assert bot.wait_for_exit() == 1
    assert "TELEGRAM_BOT_TOKEN" in bot.output.splitlines()[-1]
    assert token not in bot.output
    assert "Traceback" not in bot.output


def test_an_export_over_the_upload_limit_is_given_up(app, ana, monkeypatch):
    monkeypatch.setattr("bot.conversation.delivery.UPLOAD_LIMIT", 200)
    app.start()
    ana.ask("hello", "Reply 1.")
    assert not ana.ask("/export", "remembot export remembot.zip --chat 42").document
    ana.ask("next", "Reply 2.")
