"""A real chat file for the tests of recall."""

from contextlib import closing
from datetime import UTC, datetime

import pytest

from bot.clock import DAY
from bot.recall.engine import Query, recall
from bot.store import index, memories, messages
from bot.store.db import Database, migrations
from bot.store.records import Memory, Message, Source

NOW = datetime(2026, 6, 17, 12, tzinfo=UTC).timestamp()  # a Wednesday


class Chat:
    def __init__(self, path):
        self.db = Database(path)
        self.db.execute("PRAGMA synchronous=OFF")
        self.db.migrate(migrations("chat"))
        index.ensure_current(self.db)
        self._said = 0

    def close(self):
        self.db.close()

    def say(self, content, days_ago=None, role="user", **fields):
        """Without a time, each message is alone on its own day, long ago."""
        self._said += 1
        days_ago = 900 - 3 * self._said if days_ago is None else days_ago
        fields.setdefault("time", NOW - days_ago * DAY)
        with self.db.transaction():
            return messages.add(self.db, Message(role=role, content=content, **fields))

    def note(self, text, source=None, quote=None, days_ago=30, **fields):
        with self.db.transaction():
            number = memories.add(self.db, Memory(text=text, said=NOW - days_ago * DAY, **fields))
            if source:
                quote = quote or messages.get(self.db, [source])[0].content
                memories.cite(self.db, Source(number, source, quote))
        return number

    def change(self, number, **fields):
        memory = memories.one(self.db, number)
        for name, value in fields.items():
            setattr(memory, name, value)
        with self.db.transaction():
            memories.save(self.db, memory)

    def ask(self, text, now=NOW, zone=UTC, **fields):
        with self.db.transaction("DEFERRED"):
            return recall(self.db, Query(text, now, zone, explain=True, **fields))

    def found(self, text, **fields):
        return [hit.id for hit in self.ask(text, **fields).messages]

    def noted(self, text, **fields):
        return [hit.id for hit in self.ask(text, **fields).memories]


@pytest.fixture(name="chat")
def chat_fixture(tmp_path):
    with closing(Chat(tmp_path / "chat.db")) as chat:
        yield chat
