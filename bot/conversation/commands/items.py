"""One memory: saving it, looking at it, editing it, and asking why it came up."""

from dataclasses import replace
from typing import Any

from bot.conversation.commands.listing import VIEWS, line, quoted
from bot.conversation.commands.request import NUMBER, Refused, Request
from bot.conversation.events import Screen
from bot.memory import learning, lifecycle
from bot.memory.rules import find_facts
from bot.store import memories, messages, recalls
from bot.store.records import Memory, Source
from bot.text.passages import shorten
from bot.text.redact import mask

LONGEST = 1000  # characters
SHOWN = 8


def _checked(r: Request, text: str) -> tuple[str, str | None]:
    """The text as models and lists will see it, and as it was written if that differs."""
    r.require_unpaused()
    if len(text) > LONGEST:
        raise Refused(
            r._("A memory holds up to {limit} characters. Send longer text as a message.").format(
                limit=LONGEST
            )
        )
    masked, hidden = mask(text)
    return masked, text if hidden else None


def remember(r: Request) -> Screen:
    if not r.event.text:
        r.require_unpaused()
        return r.ask(r._("What shall I remember?"), "remember")
    text, secret = _checked(r, r.event.text)
    facts = find_facts(text)
    memory = Memory(
        text=f"{r.event.speaker}: {text}" if r.event.speaker else text,
        said=r.now,
        tags=tuple(dict.fromkeys(tag for fact in facts for tag in fact.tags)),
        keywords=" ".join(fact.keywords for fact in facts),
        importance=max([8, *(fact.importance for fact in facts)]),
        origin="user",
        author=r.event.author,
        secret=secret,
    )
    if not secret and (same := learning.twin(r.db, memory)) and same.state == "current":
        importance = max(same.importance, memory.importance)
        memory = replace(same, origin="user", confirmed=r.now, importance=importance, expires=None)
        memories.save(r.db, memory)
    else:
        memories.add(r.db, memory)
    words = r._("Saved as {number}: {text}").format(number=memory.id, text=memory.text)
    if secret:
        words += "\n" + r._("The secret never goes to the model. Open it in /memory to see it.")
    return r.screen(words)


def item(r: Request) -> Screen:
    return _card(r, r.memory(r.number(), own=False))


def _card(r: Request, memory: Memory) -> Screen:
    lines = [line(memory, r.zone, r._)]
    if len(memory.text) > 200:
        lines += ["", memory.text]
    if tags := [r._(VIEWS[tag]) for tag in memory.tags if tag in VIEWS]:
        lines.append(" · ".join(tags))
    history = _history(r, memory)
    parts = [memory.id, *(m.id for m in history if m.state == "merged")]
    quotes = [f"“{shorten(source.quote, 200)}”" for source in memories.sources(r.db, parts)]
    if memory.origin == "user":
        quotes.append(r._("Written by you."))
    now = [line(m, r.zone, r._) for m in memories.get(r.db, [memory.successor or 0])]
    for heading, section in (
        (r._("From these words:"), quotes[-SHOWN:]),
        (r._("History:"), [line(m, r.zone, r._) for m in history[:SHOWN]]),
        (r._("Now:"), now),
    ):
        lines += ["", heading, *section] if section else []
    pin = (
        (r._("Unpin"), f"unpin:{memory.id}") if memory.pinned else (r._("Pin"), f"pin:{memory.id}")
    )
    actions = [(r._("Edit"), f"rewrite:{memory.id}"), pin, (r._("Forget"), f"forget:{memory.id}")]
    secret = [(r._("Show secret"), f"secret:{memory.id}")] if memory.secret else []
    return r.screen("\n".join(lines), [actions, [*secret, (r._("‹ Back"), "list:all:0")]])


def _history(r: Request, memory: Memory) -> list[Memory]:
    found = [memory]
    for later in found:
        found += [m for m in memories.behind(r.db, later.id) if m not in found][::-1]
    return found[1:]


def pin(r: Request) -> Screen:
    memory = r.memory(r.number())
    if memory.state not in lifecycle.LIVE:
        raise Refused(r._("That one is history. Edit it to make it current again."))
    lifecycle.pin(r.db, memory, r.event.name == "pin")
    return _card(r, r.memory(memory.id))


def secret(r: Request) -> Screen:
    memory = r.memory(r.number())
    if memory.author != r.event.author:
        raise Refused(r._("Only the person who saved a secret can see it."))
    return r.screen(memory.secret or memory.text, [[(r._("Hide"), f"item:{memory.id}")]])


def rewrite(r: Request) -> Screen:
    memory = r.memory(r.number())
    r.require_unpaused()
    question = r._("Send me the new wording for:\n{text}").format(text=memory.text)
    return r.ask(question, "edit", f"{memory.id} ")


def edit(r: Request) -> Screen:
    number, _, text = r.event.text.partition(" ")
    if not (NUMBER.fullmatch(number) and text.strip()):
        raise Refused(r._("Give the memory's number and its new wording: /edit 3 Lives in Porto"))
    lifecycle.rewrite(r.db, r.memory(int(number)), *_checked(r, text.strip()), r.now)
    return _card(r, r.memory(int(number)))


def wrong(r: Request) -> Screen:
    memory = r.memory(r.number())
    lifecycle.mark_wrong(r.db, memory)
    text = r._("Marked wrong. I won't recall this again:\n{text}").format(text=memory.text)
    buttons = [(r._("Edit"), f"rewrite:{memory.id}"), (r._("Forget"), f"forget:{memory.id}")]
    return r.screen(text, [buttons])


def undo(r: Request, ids: Any) -> Screen:
    learning.undo(r.db, *ids)
    return r.screen(r._("Undone. Your messages are still kept; /forget erases those."))


def why(r: Request) -> Screen:
    logged = recalls.last(r.db, r.event.topic)
    if logged is None:
        return r.screen(r._("I have not answered anything here yet."))
    ids = {
        kind: list(dict.fromkeys(i for k, i, _ in logged if k == kind)) for kind in recalls.KINDS
    }
    standing = [i for i in ids["profile"] if i not in ids["memory"]]
    known = memories.each(r.db, (ids["memory"] + standing)[:SHOWN])
    said = messages.each(r.db, ids["message"][:SHOWN])
    lines, buttons = [], []
    for memory in known:
        lines.append(line(memory, r.zone, r._))
        buttons.append([
            (r._("Forget {item}").format(item=memory.id), f"forget:{memory.id}"),
            (r._("{item} is wrong").format(item=memory.id), f"wrong:{memory.id}"),
        ])  # fmt: skip
    for letter, message in zip("ABCDEFGH", said, strict=False):
        lines.append(f"{letter}. {quoted(r, message, message.content or message.attached)}")
        buttons.append([
            (r._("Forget {item}").format(item=letter), f"drop:{message.id}"),
            (r._("{item} is wrong").format(item=letter), f"doubt:{message.id}"),
        ])  # fmt: skip
    if not lines:
        return r.screen(r._("I recalled nothing for my last answer."))
    if more := len((ids["memory"] + standing)[SHOWN:] + ids["message"][SHOWN:]):
        lines.append(r._("…and {count} more").format(count=more))
    return r.screen("\n".join([r._("For my last answer I recalled:"), "", *lines]), buttons)


def doubt(r: Request) -> Screen:
    """A wrong message is recorded as a wrong memory that cites it, which recall then skips."""
    r.require_unpaused()
    if (message := messages.one(r.db, r.number())) is None:
        raise Refused(r.expired())
    r.require_own(message.author)
    text = message.content or message.attached
    memory = Memory(text=shorten(text, 300), said=message.time, author=message.author)
    memories.add(r.db, memory)
    memories.cite(r.db, Source(memory.id, message.id, text))
    r.event.text = str(memory.id)
    return wrong(r)
