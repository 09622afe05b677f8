"""Who gets in, and on what terms."""

import re

from tests.rig import Answer, Gate, ToolCall, has_buttons

LINK = re.compile(r"https://t\.me/remem_bot\?start=(\S+)")


def test_whoever_opens_the_link_owns_the_bot_and_the_terminals_chat(bot, telegram, model):
    bot.run("chat", stdin="/remember the spare key is under the fern\n", ALLOWED_USERS=None)
    bot.start(ALLOWED_USERS=None)
    code = bot.wait_for_output(LINK)[1]
    first, second = telegram.user(5), telegram.user(6)
    first.ask("/start wrong-code", "private assistant")
    first.ask(f"/start {code}", "assistant that remembers")
    second.ask(f"/start {code}", "private assistant")
    first.ask("/memory", "under the fern")
    assert bot.files_holding(code) == []
    bot.restart()
    first.ask("hello", "Reply 1.")
    assert len(LINK.findall(bot.output)) == 1
    assert "under the fern" in bot.run("chat", stdin="/memory\n").stdout


def test_a_stranger_is_refused_once_and_leaves_nothing(app, telegram, model, ana):
    app.start()
    eve = telegram.user(666, name="Evelyn")
    eve.ask("xylophone secrets", "private assistant")
    app.restart()
    eve.send("/remember xylophone")
    eve.send("/forget all")
    ana.ask("/help", "/memory")
    app.stop()
    assert len(eve.received) == 1
    assert model.chat.requests == []
    assert app.files_holding("xylophone") == app.files_holding("Evelyn") == []
    assert len(list(app.data_dir.glob("chats/*.db"))) == 1


def test_a_guest_is_asked_before_anything_is_kept(app, telegram, model):
    app.start(ALLOWED_USERS="42,7")
    bo = telegram.user(7)
    question = bo.ask("I keep axolotls", has_buttons)
    assert "Whoever runs this server can read" in question.text
    assert app.files_holding("axolotl") == model.chat.requests == []
    bo.press(question, 0)
    bo.expect("Reply 1.")
    assert "axolotls" in model.chat.requests[0].last
    assert app.files_holding("axolotl")
    app.restart()
    bo.ask("hello again", "Reply 2.")


def test_declining_means_paused(app, telegram, model):
    app.start(ALLOWED_USERS="42,7")
    bo = telegram.user(7)
    bo.press(bo.ask("I keep axolotls", has_buttons), 1)
    bo.expect("Reply 1.")
    bo.ask("/memory", "paused")
    assert app.files_holding("axolotl") == []


def test_a_message_that_waited_for_consent_across_a_restart_is_asked_for_again(app, telegram):
    app.start(ALLOWED_USERS="42,7")
    bo = telegram.user(7)
    question = bo.ask("I keep axolotls", has_buttons)
    app.restart()
    bo.press(question, 0)
    bo.expect("send it again")


def test_a_paused_chat_is_answered_but_nothing_reaches_the_disk(app, telegram, model, ana):
    model.chat.add("Quokkas are lovely.")
    app.start()
    gate = telegram.hold("sendMessage", after=True)
    ana.send("/pause")
    ana.send("I dream of quokkas")  # before /pause has been answered
    gate.wait()
    telegram.wait_until_confirmed()
    assert app.files_holding("uokka") == []
    gate.release()
    ana.expect("Quokkas are lovely.")
    ana.ask("/retry", "Reply 2.")
    ana.ask("of what?", "Reply 3.")
    assert model.chat.requests[2].text.count("dream of quokkas") == 1
    ana.ask("/remember quokkas", "paused")
    ana.ask("/memory quokkas", "nothing")
    assert app.files_holding("uokka") == []
    ana.ask("/resume", "remembering again")
    ana.ask("back to normal", "Reply 4.")
    assert "uokka" not in model.chat.requests[3].text
    assert app.files_holding("uokka") == []
    assert app.files_holding("back to normal")


def test_secrets_are_masked_unless_kept_on_purpose(app, model, ana):
    app.start()
    ana.ask("pay with 4111 1111 1111 1111 or call 555-0142", "a card number")
    ana.expect("Reply 1.")
    assert "555-0142" in model.chat.requests[0].last
    assert "Tr0ub4dor" not in ana.ask("/remember my wifi password is Tr0ub4dor&3", "Saved").text
    ana.ask("what is my wifi password?", "Reply 2.")
    listing = ana.ask("/memory", "wifi password")
    assert "Tr0ub4dor" not in listing.text
    ana.press(listing, "1")
    ana.press(ana.expect("Written by you"), "Show secret")
    ana.expect("Tr0ub4dor&3")
    assert not re.search("4111|Tr0ub4dor", "".join(request.text for request in model.requests))
    assert app.files_holding("4111") == []


def test_a_flood_is_cut_off_and_others_go_on(app, telegram, model, ana):
    app.start(ALLOWED_USERS="42,7")
    sent = app.now()
    for number in range(230):
        ana.send(f"spam {number}", date=sent)
    telegram.user(7).ask("/help", "/memory")
    ana.expect("over 200 messages")
    with app.chat_file(42) as db:
        assert db.value("SELECT count(*) FROM messages WHERE role = 'user'") == 200


def test_a_secret_in_a_reply_is_shown_but_not_stored(app, model, ana):
    model.chat.add("The card reads 4111 1111 1111 1111.")
    app.start()
    ana.ask("read it out", "4111 1111")
    assert app.files_holding("4111") == []


def test_what_is_sent_around_the_choice_is_all_answered_as_last_edited(app, telegram, model):
    app.start(ALLOWED_USERS="42,7")
    bo = telegram.user(7)
    first = bo.send("I keep newts")
    question = bo.expect(has_buttons)
    bo.edit(first, "I keep bees")
    bo.press(question, 0)
    for number in range(4):
        bo.send(f"then {number}")
    request = model.chat.wait("then 3")
    assert all(words in request.text for words in ("bees", "then 0", "then 1", "then 2"))
    assert "newts" not in request.text


def test_a_pause_covers_what_was_sent_during_it_and_nothing_else(app, telegram, model, ana):
    reminder = ToolCall("set_reminder", {"text": "feed the quokka", "in_minutes": 30})
    model.chat.add(Answer("Slow.", gate=(gate := Gate())), reminder)
    app.start()
    for text in ("hi", "/remember bees", "/pause", "remind me to feed the quokka", "/resume"):
        ana.send(text)
        gate.wait()
    telegram.wait_until_confirmed()
    gate.release()
    ana.expect("remembering again")
    ana.expect("Saved as 1")
    assert app.files_holding("quokka") == []
    assert app.files_holding("Slow.")
