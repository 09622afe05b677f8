"""Each command's time on a small and a large chat, and how long it stalls another chat."""

import gc
import json
import statistics
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from itertools import islice
from pathlib import Path

from benchmarks.importing import texts
from benchmarks.load.stage import CHATS, LARGE, megabytes, settle, staged
from benchmarks.load.traffic import questions
from bot.store import memories
from bot.store.pool import Store
from bot.text.terms import terms
from tests.rig import Bot, Telegram, has_buttons

LONG = 600  # seconds


@cache
def _asked() -> list[str]:
    return list(islice(questions(), 5000))


@contextmanager
def _probing(telegram: Telegram, name: str) -> Iterator[None]:
    """Other chats keep talking. Prints the time taken, and their slowest turn."""
    stop, turns, asked = threading.Event(), [], _asked()
    people = [telegram.chats.get(chat) or telegram.user(chat) for chat in CHATS[-20:]]

    def probe() -> None:
        while not (stop.wait(0.02) and turns):
            person = people[len(turns) % len(people)]  # one alone would count as a flood
            sent = person.send(asked[len(turns) % len(asked)])
            turns.append(person.expect("ordinary", timeout=LONG).changed_at - sent.at)

    gc.disable()  # a full collection in this process would pass for a stall of the bot
    thread = threading.Thread(target=probe)
    thread.start()
    start = time.monotonic()
    try:
        yield
    finally:
        taken = time.monotonic() - start
        stop.set()
        thread.join()
        gc.enable()
    usual, worst = 1000 * statistics.median(turns), 1000 * max(turns)
    print(f"  {name:22}{1000 * taken:8.0f} ms   other chat: p50 {usual:.0f}, worst {worst:.0f} ms")


def _history(count: int, prefix: str) -> bytes:
    rows = (
        {"id": f"{prefix}{n}", "role": "user", "content": text, "time": 1_500_000_000 + 60 * n}
        for n, text in enumerate(islice(texts(), count))
    )
    return "\n".join(json.dumps(row, ensure_ascii=False) for row in rows).encode()


def _steps(bot: Bot, person, words: list[str]) -> dict[str, Callable[[], object]]:
    def ask(text: str, expected: object = "") -> Callable[[], object]:
        return lambda: person.ask(text, expected, timeout=LONG)

    def erase(text: str) -> Callable[[], object]:
        def both() -> None:
            person.press(person.ask(text, has_buttons, timeout=LONG), 0)
            person.expect("Done", timeout=LONG)

        return both

    def send_history() -> None:
        person.send_document(sent, "history.jsonl")
        person.expect("Imported", timeout=LONG)

    # The longest word may be a stop word: in a tenth of the messages, but nothing to search for.
    word, subject = max(words, key=len), max(filter(terms, words), key=len)
    sent, file = _history(20_000, "sent"), bot.home / "history.jsonl"
    file.write_bytes(_history(20_000, "loaded"))
    return {
        "nothing, for 5 s": lambda: time.sleep(5),
        "first message": ask(f"what about {subject}?", "ordinary"),
        "second message": ask(f"and {subject} again?", "ordinary"),
        **{text: ask(text) for text in ("/why", "/memory", "/settings", "/reminders", "/new")},
        "/memory words": ask(f"/memory {subject}"),
        "/remember": ask("/remember my zzyzx is blue", "Saved"),
        "/export": ask("/export", lambda message: message.document),
        "/forget 3": erase("/forget 3"),
        "/forget words": erase(f"/forget {word}"),
        "file of 20,000": send_history,
        "remembot import": lambda: bot.run("import", file, "--chat", person.id).check_returncode(),
        "/forget all": erase("/forget all"),
    }


def commands(data: Path) -> None:
    with staged(data) as (telegram, _, bot):
        with closing(Store(bot.data_dir, None, time.time)) as store:
            users = [store.catalogue.find(chat) for chat in (CHATS[0], LARGE)]
            known = [store.call(user.id, memories.current)[5:] for user in users]
        settle(bot.start())
        for user, facts, size in zip(users, known, ("1,000", "100,000"), strict=True):
            words = [w for m in facts[:20] for w in m.text.split()[:-1] if w.isascii()]
            print(f"A chat of {size} messages")
            for name, step in _steps(bot, telegram.user(user.chat), words).items():
                with _probing(telegram, name):
                    step()
            print(f"  peak memory: {megabytes(bot)} MB")


def jobs(data: Path) -> None:
    """A night in which every chat has changed, and a backup from the command line."""
    with staged(data) as (telegram, _, bot), closing(Store(bot.data_dir, None, time.time)) as store:
        store.catalogue.set("night", "long ago")
        _asked()  # takes seconds, and the night begins with the bot
        bot.start()
        with _probing(telegram, "nightly, 1,001 chats"):
            deadline = time.monotonic() + LONG
            while store.catalogue.get("night") == "long ago" and time.monotonic() < deadline:
                time.sleep(0.1)
        with _probing(telegram, "remembot backup"):
            bot.run("backup", bot.home / "copy", timeout=LONG).check_returncode()
        print(f"  peak memory: {megabytes(bot)} MB")


def flood(data: Path) -> None:
    with staged(data) as (telegram, _, bot):
        settle(bot.start())
        flooder = telegram.user(CHATS[0])
        with _probing(telegram, "quiet"):
            time.sleep(5)
        with _probing(telegram, "100 a second for 10 s"):
            for text in islice(texts(), 1000):
                flooder.send(text)
                time.sleep(0.01)


def command_line(data: Path) -> None:
    with staged(data) as (_, _, bot):
        runs = [("--help",), ("chat",)]
        for chat in (CHATS[0], LARGE):
            runs += [("search", "--chat", chat, "tea"), ("stats", "--chat", chat)]
        for arguments in runs:
            times = []
            for _ in range(5):
                start = time.monotonic()
                result: subprocess.CompletedProcess = bot.run(*arguments, stdin="hello\n")
                times.append(time.monotonic() - start)
                result.check_returncode()
            print(f"remembot {' '.join(map(str, arguments))}: {statistics.median(times):.2f} s")
