"""/memory: the list, its filters and its search."""

from datetime import tzinfo

from bot.clock import local_day
from bot.conversation.commands.request import Refused, Request, pager, rows
from bot.conversation.events import Button, Screen
from bot.locales import N_, Translate
from bot.recall.engine import Query, find_memories, recall
from bot.store import dialogue, memories, messages, unread
from bot.store.records import TAGS, Memory, Message
from bot.text.marks import Wording
from bot.text.passages import sentences, shorten
from bot.text.terms import terms

PAGE = 10
VIEWS = {
    "all": N_("All"),
    "past": N_("Past"),
    "identity": N_("Identity"),
    "home": N_("Home"),
    "work": N_("Work"),
    "people": N_("People"),
    "health": N_("Health"),
    "constraint": N_("Constraints"),
    "preference": N_("Preferences"),
    "goal": N_("Goals"),
    "plan": N_("Plans"),
}
STATES = {
    "superseded": N_("no longer true"),
    "expired": N_("past"),
    "merged": N_("merged"),
    "retired": N_("set aside"),
    "wrong": N_("marked wrong"),
}


def line(memory: Memory, zone: tzinfo, _: Translate) -> str:
    dates = memory.day or local_day(memory.said, zone)
    if memory.state == "superseded" and memory.ended:
        dates += f" – {local_day(memory.ended, zone)}"
    state = f" ({_(STATES[memory.state])})" if memory.state in STATES else ""
    pin = " 📌" if memory.pinned else ""
    return f"{memory.id}. {shorten(memory.text, 200)}{pin} · {dates}{state}"


def quoted(r: Request, message: Message, text: str) -> str:
    who = r._("me") if message.role == "assistant" else message.name or r._("you")
    return f"{r.day(message.time)}, {who}: “{shorten(text, 200)}”"


def openers(found: list[Memory]) -> list[list[Button]]:
    return rows([(str(memory.id), f"item:{memory.id}") for memory in found], 5)


def memory(r: Request) -> Screen:
    return _search(r) if r.event.text else _page(r, "all", 0)


def turn_page(r: Request) -> Screen:
    view, _, page = r.event.text.partition(":")
    if view not in VIEWS:
        raise Refused(r.expired())
    return _page(r, view, r.number(page))


def _page(r: Request, view: str, page: int) -> Screen:
    found, total = memories.page(r.db, view, page * PAGE, PAGE)
    pages = -(-total // PAGE)
    if page and not found:  # the list has shrunk since the button was made
        return _page(r, view, max(pages - 1, 0))
    title = r._("What I remember") + ("" if view == "all" else f" · {r._(VIEWS[view])}")
    lines = [title + (f" ({page + 1}/{pages})" if pages > 1 else "")]
    for kind, heading in (("fact", r._("Facts")), ("event", r._("Events"))):
        if section := [line(m, r.zone, r._) for m in found if m.kind == kind]:
            lines += ["", heading, *section]
    if found:
        lines += ["", r._("Choose a number for details, or erase one with /forget and its number.")]
    else:
        lines += ["", r._("Nothing yet. Tell me about yourself, or use /remember.")]
        if stored := dialogue.count(r.db):
            lines.append(r._("Messages kept and searchable: {count}").format(count=stored))
    if r.user.paused:
        lines.append(r._("Memory is paused. /resume turns it back on."))
    elif r.services.model and (waiting := unread.waiting(r.db)):
        lines.append(r._("Messages I have yet to learn from: {count}").format(count=waiting))
    filters = [(r._("Filter"), "views:")] if memories.count(r.db) else []
    return r.screen(
        "\n".join(lines), [*openers(found), pager(r, f"list:{view}:", page, pages) + filters]
    )


def views(r: Request) -> Screen:
    used = memories.tags_in_use(r.db)
    names = ["all", *(tag for tag in TAGS if tag in used), "past"]
    buttons = [(r._(VIEWS[name]), f"list:{name}:0") for name in names]
    return r.screen(r._("Show which memories?"), rows(buttons, 3))


def _search(r: Request) -> Screen:
    found = find_memories(r.db, r.event.text, r.now, limit=PAGE)
    hits = recall(r.db, Query(r.event.text, r.now, r.zone, with_profile=False)).messages
    cited = {source.message for source in memories.sources(r.db, [m.id for m in found])}
    said = _passages(r, [hit.id for hit in hits if hit.id not in cited])
    if not (found or said):
        return r.screen(r._("I found nothing about that."))
    sections = [
        (r._("Memories"), [line(memory, r.zone, r._) for memory in found]),
        (r._("Messages"), said),
    ]
    text = "\n\n".join("\n".join([heading, *lines]) for heading, lines in sections if lines)
    return r.screen(text, openers(found))


def _passages(r: Request, ids: list[int]) -> list[str]:
    """The passages that have the words, and not their neighbours, which ranking also lifts."""
    wanted, lines = terms(r.event.text), list[str]()
    for message in messages.each(r.db, ids):
        text = f"{message.content}\n{message.attached}"
        found = (text[a:b] for a, b in sentences(text) if Wording(text[a:b]).has_any(wanted))
        if len(lines) < PAGE // 2 and (passage := next(found, None)):
            lines.append(quoted(r, message, passage))
    return lines
