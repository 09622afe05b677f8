"""Ordinary messages: delay, CPU, throughput, memory, and Telegram's ceiling."""

import random
import statistics
import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.importing import texts
from benchmarks.load import stage
from benchmarks.load.stage import CHATS, REPLY, cpu_seconds, megabytes, settle, spread, staged
from tests.rig import Answer, Bot, Model, Telegram


def questions() -> Iterator[str]:
    """From the stored vocabulary, but none of the stored texts."""
    return (text[:80] for text in islice(texts(), 120_000, None))


class Contender:
    """One process with servers of its own, which is sent one message at a time."""

    def __init__(self, telegram: Telegram, model: Model, bot: Bot) -> None:
        self.telegram, self.model, self.bot = telegram, model, bot
        settle(bot.start())
        self.asked, self._idle = questions(), cpu_seconds(bot)
        self.first, self.later = [], []  # delays; a chat's first message has to open its file

    def talk(self, chats: list[int]) -> None:
        """Three exchanges in each, so that extraction runs as often as it may."""
        people = [self.telegram.user(chat) for chat in chats]
        for delays in (self.first, self.later, self.later):
            for person in people:
                sent = person.send(next(self.asked))
                person.expect("ordinary")
                delays.append(self.model.chat.requests[-1].at - sent.at)
                time.sleep(0.02)
        settle(self.bot)

    def report(self, name: str) -> dict[str, float]:
        delays = {"delay": self.first + self.later, "first": self.first, "later": self.later}
        cpu = (cpu_seconds(self.bot) - self._idle) / len(delays["delay"])
        print(f"{name}: CPU {1000 * cpu:.1f} ms a message", end=", ")
        print(f"{len(self.model.background.requests)} extractions, {megabytes(self.bot)} MB")
        for which, seconds in delays.items():
            print(f"  {which}: {spread(seconds)}")
        return {which: statistics.median(seconds) for which, seconds in delays.items()} | {
            "CPU": cpu
        }


def relay(data: Path) -> None:
    """They take turns, twenty chats at a time, so that a slow spell of the machine hits both."""
    with staged(None) as plain, staged(data) as whole:
        plain[2].command = [sys.executable, str(Path(stage.__file__).with_name("relay.py"))]
        contenders = {"relay": Contender(*plain), "remembot": Contender(*whole)}
        chats = random.Random(0).sample(CHATS, 400)
        for start in range(0, len(chats), 20):
            for contender in contenders.values():
                contender.talk(chats[start : start + 20])
        bare, ours = (contender.report(name) for name, contender in contenders.items())
    print("ratios:", ", ".join(f"{what} {ours[what] / bare[what]:.2f}" for what in ours))


def _pump(telegram: Telegram, asked: Iterator[str], count: int, chats: range = CHATS) -> float:
    """Keep ten chats waiting at all times. Returns messages a second."""
    people = [telegram.chats.get(chat) or telegram.user(chat) for chat in chats]
    start = time.monotonic()
    for n in range(count + 10):
        if n >= 10:
            people[(n - 10) % len(people)].expect("ordinary", timeout=60)
        if n < count:
            people[n % len(people)].send(next(asked))
    return count / (time.monotonic() - start)


def throughput(data: Path) -> None:
    with staged(data) as (telegram, _, bot):
        settle(bot.start())
        asked = questions()
        loads = {"a different chat each time": CHATS[40:], "40 busy chats": CHATS[:40]}
        rounds = [
            [_pump(telegram, asked, 960, chats) for chats in loads.values()] for _ in range(5)
        ]
        for name, rates in zip(loads, zip(*rounds, strict=True), strict=True):
            usual = statistics.median(rates)
            print(f"{name}: {usual:.0f} a second ({min(rates):.0f} to {max(rates):.0f})")
        print(f"{megabytes(bot)} MB")


def soak(data: Path) -> None:
    with staged(data) as (telegram, model, bot):
        settle(bot.start())
        asked = questions()
        for done in range(5000, 50_001, 5000):
            rate = _pump(telegram, asked, 5000)
            now, peak = megabytes(bot, "VmRSS"), megabytes(bot)
            print(f"{done:,} turns: {rate:.0f} a second, {now} MB (peak {peak})", flush=True)
            for record in (model.requests, model.chat.requests, model.background.requests):
                record.clear()


def ceiling(data: Path) -> None:
    """Quick replies while 200 slow streams compete for the 30 messages a second."""
    slow = Answer(["word "] * 60 + ["The end."], delay=0.5)
    with staged(data) as (telegram, model, bot):
        model.chat.default = lambda request: slow if request.last.endswith("slowly") else REPLY
        telegram.limit_rates()
        settle(bot.start(TELEGRAM_RATE_LIMIT="true"))
        streams = [telegram.user(chat) for chat in CHATS[:200]]
        for person in streams:
            person.send("slowly")
        time.sleep(6)
        quick = []
        for chat in CHATS[200:350]:
            quick.append((person := telegram.user(chat), person.send("quickly")))
            time.sleep(0.1)
        waits = [person.expect("ordinary").at - sent.at for person, sent in quick]
        edits = [len(person.expect("The end.", timeout=90).edits) for person in streams]
        sent = sorted(
            c.at for c in telegram.calls if c.method in ("sendMessage", "editMessageText")
        )
        peak = max(sum(t < start + 1 for t in sent[i : i + 60]) for i, start in enumerate(sent))
        print(f"refused for rate: {sum(call.status == 429 for call in telegram.calls)}", end="; ")
        print(f"busiest second: {peak}; edits a stream: {min(edits)} to {max(edits)}")
        print(f"a finished reply among the streams: {spread(waits)}; {megabytes(bot)} MB")
