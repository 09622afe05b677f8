"""Erasure reaches everything derived from what it is pointed at, and nothing else."""

import json

import pytest

from bot.clock import DAY
from bot.memory import forgetting
from bot.memory.traces import Wanted, trace
from bot.store import backups, index, reminders, vectors
from tests.memory_kit import Diary, change, fact
from tests.rig import Answer, Failure, Gate, ToolCall

pytestmark = pytest.mark.usefixtures("unsynced")

INTRODUCTION = "我叫张三，我喜欢喝美式咖啡，住在杭州。"
ZOLTAN = fact("dating Zoltan", "Is dating Zoltan", "people", "partner boyfriend")


@pytest.fixture
def diary(app, model, ana):
    app.start()
    return Diary(app, model, ana)


@pytest.mark.parametrize("whole", [False, True], ids=["short quotes", "whole sentence quoted"])
def test_forgetting_the_coffee_keeps_the_name_and_the_city(diary, whole):
    facts = [
        fact("我叫张三", "名字是张三", "identity", "名字 name"),
        fact("我喜欢喝美式咖啡", "喜欢喝美式咖啡", "preference", "咖啡 饮料 coffee americano"),
        fact("住在杭州", "住在杭州", "home", "城市 city 咖啡"),
    ]
    facts = [item | {"quote": INTRODUCTION} for item in facts] if whole else facts
    diary.tell(INTRODUCTION, *facts, reply="你好张三！美式很提神。")
    diary.say("早上喝点什么好", reply="来一杯美式吧。记得吃早饭。")
    diary.say("What do I like?", reply="You love an Americano. Anything else?")
    assert "我喜欢喝美式咖啡" in diary.forget("/forget 2")
    assert diary.current() == ["名字是张三", "住在杭州"]
    assert diary.messages()[:3] == [
        "我叫张三，[…]，住在杭州。",
        "早上喝点什么好",
        "[…]。记得吃早饭。",
    ]
    diary.assert_gone("美式", "咖啡", "americano")
    assert diary.read(index.check)
    assert "杭州" in diary.next_request()


def test_the_notebook_forgets_in_the_same_way(app, ana):
    app.start(OPENAI_API_KEY=None, OPENAI_MODEL=None, OPENAI_BASE_URL=None)
    ana.ask(INTRODUCTION, "Noted")
    ana.ask("你还记得我喜欢喝什么吗？", "美式咖啡")
    ana.press(ana.ask("忘掉我喜欢喝美式咖啡", "Erase this"), 0)
    ana.expect("Done.")
    assert app.files_holding("美式") == app.files_holding("咖啡") == []
    assert "张三" in ana.ask("/memory", "住在杭州").text


def test_an_erasure_reaches_everything_derived(app, model, ana):
    app.start(EMBEDDING_MODEL="embedder")
    diary = Diary(app, model, ana)
    diary.tell("I'm dating Zoltan. I keep bees.", ZOLTAN, fact("keep bees", "Keeps bees"))
    ana.ask("/edit 1 Is dating Zoltan Kovacs", "Kovacs")
    ana.ask("/instructions Be brief. Ask about Zoltan often.", "")
    for text in ("Call Zoltan", "Water the plants"):
        model.chat.add(ToolCall("set_reminder", {"text": text, "in_minutes": 90}), "")
        ana.ask(f"Remind me in 90 minutes: {text}", text)
    app.wait_until(lambda: not diary.read(lambda db: vectors.missing(db, "embedder", 1)))
    diary.read(lambda db: backups.back_up(db, app.now()))

    shown = diary.forget("/forget 1")

    assert all(words in shown for words in ("Is dating Zoltan Kovacs", "Call Zoltan", "Be brief"))
    diary.assert_gone("zoltan", "kovac", "boyfriend")
    assert diary.states() == {"Keeps bees": "current"}
    assert [reminder.text for reminder in diary.read(reminders.every)] == ["Water the plants"]
    with app.chat_file(42) as db:
        assert db.get("instructions") == "Be brief. […]."
        assert db.column("SELECT memory FROM vectors WHERE memory") == [2]
        assert index.check(db)
    assert "Zoltan" not in diary.next_request("Who am I dating?")


def test_a_number_means_the_item_that_was_shown(diary):
    for thing in ("apples", "boats", "cellos"):
        diary.user.ask(f"/remember likes {thing}", "Saved")
    assert "3. likes cellos" in diary.listing().text
    diary.forget("/forget 1")
    diary.tell("I'm dating Zoltan", ZOLTAN)
    diary.forget("/forget 3")
    assert diary.current() == ["likes boats", "Is dating Zoltan"]
    diary.user.ask("/forget 3", "There is no memory 3")


def test_it_says_when_a_word_will_stay_in_other_messages(diary):
    diary.tell("I like coffee", fact("I like coffee", "Likes coffee"))
    diary.say("My coffee table wobbles")
    assert "share a word with it will stay: 1" in diary.forget("/forget 1")
    assert diary.messages() == ["My coffee table wobbles", "Reply 2."]
    diary.forget("/forget coffee")
    diary.assert_gone("coffe")


def test_nothing_goes_without_confirmation(diary):
    diary.tell("I'm dating Zoltan", ZOLTAN)
    choices = diary.user.ask("/forget", "What shall I forget?")
    assert choices.buttons == ["Choose a memory", "Forget everything"]
    diary.press(diary.press(choices, 1, "Erase everything in this chat?"), "Cancel", "Cancelled")
    preview = diary.user.ask("/forget zoltan", "Erase this")
    stale = preview.keyboard[0][0]["callback_data"]
    diary.press(preview, "Cancel", "Cancelled")
    diary.user.press(preview, data=stale)
    diary.user.expect("expired")
    diary.user.ask("/forget quokka", "nothing was erased")
    diary.assert_gone("quokka")
    assert diary.current() == ["Is dating Zoltan"]
    assert diary.messages() == ["I'm dating Zoltan", "Reply 1."]


def test_forget_all_leaves_nothing_for_later_requests(diary, model):
    diary.tell("I'm dating Zoltan", ZOLTAN, reply="Zoltan sounds nice")
    diary.user.ask("/instructions Speak like a buccaneer", "")
    diary.say("my locker word is marmalade")
    diary.read(lambda db: backups.back_up(db, diary.app.now()))
    diary.forget("/forget all")
    diary.assert_gone("zoltan", "buccaneer", "marmalad")
    before = len(model.requests)
    diary.tell("hello again, what was my locker word?")
    later = "".join(request.text for request in model.requests[before:])
    assert "hello again" in later
    assert not any(word in later for word in ("Zoltan", "buccaneer", "marmalade"))
    diary.user.ask("/remember likes tea", "Saved as 2")


def test_plain_words_lead_to_the_same_confirmation(diary, model):
    diary.tell("I'm dating Zoltan", ZOLTAN)
    diary.tell("我對花生過敏", fact("我對花生過敏", "對花生過敏", "health"))
    diary.tell("I live in Porto", fact("I live in Porto", "Lives in Porto", "home"))
    diary.say("Any live music tonight?")
    diary.forget("Please forget that I'm dating Zoltan")
    diary.forget("忘掉我对花生过敏")
    diary.forget("forget where I live")
    diary.assert_gone("zoltan", "花生", "porto")
    assert diary.messages() == ["Any live music tonight?", "Reply 4."]
    assert len(model.chat.requests) == 4


def test_the_models_tool_only_asks(diary, model):
    diary.tell("I'm dating Zoltan", ZOLTAN)
    model.chat.add(Answer(tools=[ToolCall("forget", {"words": "Zoltan"})]))
    preview = diary.user.ask("I got a bike. I'd rather you didn't know about Zoltan", "Erase this")
    assert diary.current() == ["Is dating Zoltan"]
    assert len(model.chat.requests) == 2
    diary.press(preview, 0, "Done.")
    diary.assert_gone("zoltan")
    assert diary.messages() == ["I got a bike. […]"]

    model.chat.add(ToolCall("forget", {"words": "quokka"}))
    diary.user.ask("I'd rather you didn't know about my quokka", "nothing was erased")
    diary.assert_gone("quokka")
    model.chat.add(ToolCall("forget", {"words": "everything"}))
    diary.user.ask("Let's wipe the slate", "Erase everything in this chat?")


def test_a_misread_request_costs_only_the_backups_that_could_hold_it(diary, app, model, telegram):
    def back_up():
        with app.chat_file(42) as db:
            backups.back_up(db, app.now())
        return backups.copies(db.path)

    diary.tell("I'm dating Zoltan", ZOLTAN)
    [older] = back_up()
    app.advance(DAY)
    model.chat.add(Answer(tools=[ToolCall("forget", {"words": "quokka"})], gate=(gate := Gate())))
    diary.user.send("I always forget to feed the quokka")
    gate.wait()
    telegram.wait_until_confirmed()  # the model is asked before the message is on disk
    assert len(back_up()) == 2
    gate.release()
    diary.user.expect("nothing was erased")
    assert app.files_holding("quokka") == []
    assert older.exists()
    diary.forget("/forget zoltan")
    diary.assert_gone("zoltan")


def test_an_extraction_in_flight_does_not_bring_it_back(diary, model):
    gate = Gate()
    model.background.add(lambda r: Answer(json.dumps(diary.reader(r)), gate=gate))
    diary.say("I'm dating Zoltan", ZOLTAN)
    diary.say("I keep bees", fact("keep bees", "Keeps bees"))
    diary.say("That is all")
    gate.wait()
    diary.forget("/forget zoltan")
    gate.release()
    diary.listing()
    assert diary.current() == ["Keeps bees"]
    diary.assert_gone("zoltan")


def test_a_reply_in_flight_does_not_bring_it_back(diary, model, monkeypatch):
    monkeypatch.setattr("bot.conversation.lane.PATIENCE", 0)
    diary.tell("I'm dating Zoltan", ZOLTAN)
    model.chat.add(Answer("Ask Zoltan along!", gate=(gate := Gate())), "Ask a friend along!")
    diary.user.send("Ideas for Saturday?")
    gate.wait()
    diary.forget("/forget 1")
    gate.release()
    diary.user.expect("Ask a friend along!")
    assert "Zoltan" not in model.chat.requests[-1].text
    diary.assert_gone("zoltan")


def test_only_the_reply_that_answered_it_goes(diary, model, telegram):
    model.chat.add(Failure("invalid_api_key"))
    diary.user.ask("I'm dating Zoltan", "API key")
    diary.say("How long do I boil an egg?", reply="Seven minutes.")
    model.chat.add(Answer("Hello.", gate=(gate := Gate())), "Congratulations! It is sunny.")
    diary.user.send("hi")
    gate.wait()
    diary.user.send("Zoltan proposed")
    diary.user.send("how is the weather")
    telegram.wait_until_confirmed()
    gate.release()
    diary.user.expect("Congratulations!")
    diary.forget("/forget zoltan")
    kept = ["How long do I boil an egg?", "Seven minutes.", "hi", "Hello.", "how is the weather"]
    assert diary.messages() == kept


def test_words_take_only_the_history_that_has_them(diary):
    diary.tell("I live in Porto", fact("I live in Porto", "Lives in Porto", "home"))
    diary.tell("I moved to Ghent", change("replace", "Lives in Porto", "Ghent", "Lives in Ghent"))
    diary.tell("I moved to Turku", change("replace", "Lives in Ghent", "Turku", "Lives in Turku"))
    diary.forget("/forget ghent")
    assert [(m.text, m.successor) for m in diary.memories()] == [
        ("Lives in Porto", 3),
        ("Lives in Turku", None),
    ]
    assert "Lives in Porto" in diary.forget("/forget 3")
    diary.assert_gone("ghent", "porto", "turku")


def test_a_crash_before_the_rewrite_is_finished_at_the_next_start(diary, app):
    diary.tell("I'm dating Zoltan", ZOLTAN)
    app.stop()
    with app.chat_file(42) as db:
        backups.back_up(db, app.now())
        with db.transaction():
            forgetting.erase(db, trace(db, Wanted(memories=[1]), None))
    assert app.files_holding("Zoltan")
    app.start()
    diary.listing()
    diary.assert_gone("zoltan")


def test_importing_it_again_does_not_bring_it_back(diary):
    diary.tell("I'm dating Zoltan. I keep bees.", ZOLTAN, fact("keep bees", "Keeps bees"))
    diary.say("Zoltan snores")
    export = diary.user.ask("/export", lambda message: message.document)
    diary.forget("/forget zoltan")
    diary.user.send_document(export.document, export.filename)
    diary.user.expect("Messages: 0\nMemories: 0")
    diary.assert_gone("zoltan")


def test_editing_the_message_does_not_bring_it_back(diary):
    sent = diary.tell("I'm dating Zoltan. I keep beez.", ZOLTAN)
    diary.forget("/forget 1")
    diary.user.edit(sent, "I'm dating Zoltan. I keep bees.")
    diary.listing()
    diary.assert_gone("zoltan")


def test_retention_ages_out_messages_and_keeps_what_was_learned(app, model, ana):
    app.start(RETENTION_DAYS=30)
    diary = Diary(app, model, ana)
    both = "I'm dating Zoltan, and I keep bees"
    diary.tell(both, ZOLTAN | {"quote": both}, fact(both, "Keeps bees"))
    diary.say("The plumber was rude. Quentin paid.")
    export = ana.ask("/export", lambda message: message.document)
    diary.forget("/forget quentin")
    app.advance(20 * DAY)
    diary.say("I bought a kettle", reply="Enjoy.")
    app.stop()
    app.advance(11 * DAY)
    app.start()
    app.wait_until(lambda: diary.messages() == ["I bought a kettle", "Enjoy."])
    app.wait_until(lambda: not app.files_holding("plumber"))
    assert diary.current() == ["Is dating Zoltan", "Keeps bees"]
    diary.forget("/forget 1")
    diary.assert_gone("zoltan")
    ana.send_document(export.document, export.filename)
    ana.expect("Imported")
    diary.assert_gone("quentin", "zoltan")


def test_a_member_of_a_group_erases_only_their_own_words(app, telegram, model, ana):
    app.start()
    group = telegram.group(-100)
    group.add_bot(ana, admin=True)
    group.expect("Mention me")
    bo, cy = (group.member(telegram.user(n, name=name)) for n, name in ((7, "Bo"), (8, "Cy")))
    mention = f"@{telegram.me['username']}"
    bo.ask(f"{mention} my ferret bites", "Reply 1.")
    cy.ask(f"{mention} my ferret sleeps", "Reply 2.")
    bo.ask(f"{mention} I own a theremin", "Reply 3.")
    bo.ask("/forget all", "Only admins")
    for command, gone in (("/forget ferret", "bites"), ("/forget me", "theremin")):
        bo.press(bo.ask(command, "Erase this"), 0)
        group.expect("Done.")
        assert app.files_holding(gone) == []
    assert app.files_holding("my ferret sleeps")
