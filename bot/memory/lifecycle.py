"""The ways in which a memory changes. None of them loses what it said."""

from dataclasses import replace

from bot.store import memories
from bot.store.db import Database
from bot.store.records import Memory, new_key

LIVE = ("current", "merged", "retired")


def unmerge(db: Database, summary: Memory) -> None:
    """Drop a summary, and make its originals current again."""
    for original in memories.behind(db, summary.id):
        if original.state == "merged":
            memories.save(db, replace(original, state="current", successor=None))
    memories.delete(db, [summary.id])


def detach(db: Database, memory: Memory) -> Memory:
    """A memory that is about to change cannot stay in a summary that repeats it."""
    if memory.state != "merged":
        return memory
    if summary := memories.one(db, memory.successor):
        unmerge(db, summary)
    return replace(memory, state="current", successor=None)


def end(db: Database, memory: Memory, when: float, successor: int | None = None) -> None:
    """Make it history."""
    memories.save(
        db, replace(detach(db, memory), state="superseded", ended=when, successor=successor)
    )


def revive(db: Database, memory: Memory) -> None:
    memories.save(db, replace(memory, state="current", ended=None, successor=None))
    for source in memories.sources(db, [memory.id]):
        if source.ends:
            memories.uncite(db, source)


def bypass(db: Database, memory: Memory) -> None:
    """Before it is deleted: what it superseded now leads to what superseded it."""
    for earlier in memories.behind(db, memory.id):
        if earlier.state == "superseded":
            memories.save(db, replace(earlier, successor=memory.successor))


def retract(db: Database, memory: Memory) -> None:
    """Take back a memory that should not have been learned. What it replaced holds again."""
    memory = detach(db, memory)
    if memory.state == "superseded":
        bypass(db, memory)
    for earlier in memories.behind(db, memory.id):
        if earlier.state == "superseded":
            revive(db, earlier)
    memories.delete(db, [memory.id])


def rewrite(db: Database, memory: Memory, text: str, secret: str | None, now: float) -> None:
    """The user's own correction. The number stays, and the old wording becomes its history."""
    memory = detach(db, memory)
    if memory.origin == "summary":
        for original in memories.behind(db, memory.id):
            if original.state == "merged":
                memories.save(db, replace(original, state="superseded", ended=now, pinned=False))
    else:
        old = replace(memory, key=new_key(), pinned=False, ended=now, successor=memory.id)
        old.state = "wrong" if memory.state == "wrong" else "superseded"
        memories.add(db, old)
        for source in memories.sources(db, [memory.id]):
            memories.uncite(db, source)
            memories.cite(db, replace(source, memory=old.id))
    memory.text, memory.secret, memory.keywords, memory.origin = text, secret, "", "user"
    memory.said = memory.confirmed = now
    memory.state, memory.day, memory.expires = "current", None, None
    memory.ended = memory.successor = None
    memories.save(db, memory)


def pin(db: Database, memory: Memory, pinned: bool) -> None:
    """A summary's parts are pinned with it, since a change to one of them would dissolve it."""
    for part in memories.behind(db, memory.id):
        if part.state == "merged":
            memories.save(db, replace(part, pinned=pinned))
    memories.save(db, replace(detach(db, memory), pinned=pinned, state="current"))


def mark_wrong(db: Database, memory: Memory) -> None:
    for original in memories.behind(db, memory.id):
        if original.state == "merged":
            memories.save(db, replace(original, state="wrong", pinned=False))
    memories.save(db, replace(detach(db, memory), state="wrong", pinned=False))


def expire(db: Database, now: float) -> None:
    for memory in memories.expiring(db, now):
        memories.save(db, replace(memory, state="expired", ended=memory.expires))
