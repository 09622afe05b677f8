"""Reminders as people see them: confirmed, listed, sent, snoozed and cancelled."""

from dataclasses import replace
from datetime import datetime, timedelta, tzinfo

from babel.dates import format_datetime, get_day_names

from bot.clock import DAY, local_day
from bot.conversation import schedule
from bot.conversation.commands.request import Refused, Request, pager, rows
from bot.conversation.events import LATE_AFTER, Button, Screen
from bot.conversation.services import Services
from bot.locales import N_, Translate, translator
from bot.store import messages, reminders
from bot.store.catalogue import User
from bot.store.chat import ChatFile
from bot.store.records import Reminder
from bot.text.passages import shorten
from bot.text.zones import label

PAGE = 10
SNOOZABLE_FOR = 30 * DAY
TOMORROW = 1440
SNOOZES = {10: N_("In 10 minutes"), 60: N_("In an hour"), TOMORROW: N_("Tomorrow")}
REPEATS = {
    "HOURLY": (N_("every hour"), N_("every {count} hours")),
    "DAILY": (N_("every day"), N_("every {count} days")),
    "WEEKLY": (N_("every week"), N_("every {count} weeks")),
    "MONTHLY": (N_("every month"), N_("every {count} months")),
    "YEARLY": (N_("every year"), N_("every {count} years")),
}
# How each language writes a day and time, and separates a list.
FORMATS = {"en": ("EEE d MMM y, HH:mm", ", "), "zh": ("y年M月d日 EEE HH:mm", "、")}


def moment(time: float, zone: tzinfo, language: str) -> str:
    local = datetime.fromtimestamp(time, zone)
    return format_datetime(local, FORMATS[language][0], locale=language)


def _when(r: Request, reminder: Reminder) -> str:
    text = moment(reminder.due or r.now, r.zone, r.user.language)
    if rule := schedule.RULE.fullmatch(reminder.rule):
        count = int(rule["interval"])
        text += f" · {r._(REPEATS[rule['repeat']][count > 1]).format(count=count)}"
        names = get_day_names("abbreviated", locale=r.user.language)
        if days := [names[day] for day in schedule.weekdays(rule)]:
            text += f" ({FORMATS[r.user.language][1].join(days)})"
    return text


def _cancel_button(_: Translate, reminder: Reminder) -> Button:
    return _("Cancel reminder"), f"unremind:{reminder.id}"


def add(r: Request, reminder: Reminder) -> Screen:
    reminder.topic, reminder.author = r.event.topic, r.event.author
    identity = (reminder.text, reminder.due, reminder.rule, reminder.author)
    same = [o for o in reminders.pending(r.db) if (o.text, o.due, o.rule, o.author) == identity]
    if same:  # an answer that is retried asks again
        reminder = same[0]
    else:
        reminders.add(r.db, reminder)
    text = r._("⏰ Reminder set: {text}\n{when}").format(
        text=reminder.text, when=_when(r, reminder)
    )
    buttons = [[_cancel_button(r._, reminder)]]
    if r.user.timezone is None:
        question = r._("That is {zone} time. Is that your time zone?")
        text += "\n\n" + question.format(zone=label(r.zone))
        buttons.insert(0, [(r._("Yes, it is"), "zone:keep"), (r._("Change it"), "zone:ask")])
    return r.screen(text, buttons)


def listing(r: Request) -> Screen:
    return page(r, r.number() if r.event.kind == "button" else 0)


def page(r: Request, number: int) -> Screen:
    pending = reminders.pending(r.db)
    if not pending:
        return r.screen(r._("No reminders. Try: “remind me to stretch every day at 3 pm”."))
    pages = -(-len(pending) // PAGE)
    number = min(number, pages - 1)
    shown = pending[number * PAGE :][:PAGE]
    buttons = [(r._("Cancel {item}").format(item=one.id), f"unremind:{one.id}") for one in shown]
    text = "\n\n".join([r._("Reminders ({zone})").format(zone=label(r.zone)), *lines(r, shown)])
    return r.screen(text, [*rows(buttons, 3), pager(r, "reminders:", number, pages)])


def lines(r: Request, shown: list[Reminder]) -> list[str]:
    return [f"{one.id}. {shorten(one.text, 150)}\n{_when(r, one)}" for one in shown]


def _own(r: Request, number: str) -> Reminder:
    reminder = reminders.one(r.db, r.number(number))
    if reminder is None:
        raise Refused(r.expired())
    r.require_own(reminder.author)
    return reminder


def cancel(r: Request) -> Screen:
    reminder = _own(r, r.event.text)
    reminders.delete(r.db, [reminder.id])
    rest = [(r._("Other reminders"), "reminders:0")] if reminders.pending(r.db) else []
    return r.screen(r._("Cancelled: {text}").format(text=reminder.text), [rest])


def snooze(r: Request) -> Screen:
    number, _, minutes = r.event.text.partition(":")
    reminder = _own(r, number)
    if r.number(minutes) not in SNOOZES:
        raise Refused(r.expired())
    later = r.now + 60 * int(minutes)
    if int(minutes) == TOMORROW:  # the same time of day, even if the clocks change tonight
        later = (datetime.fromtimestamp(r.now, r.zone) + timedelta(days=1)).timestamp()
    if reminder.rule:  # its repeats go on, beside one copy however often it is snoozed
        copy = replace(reminder, key=f"{reminder.key}+", rule="")
        if not (existing := reminders.by_key(r.db, copy.key)):
            reminders.add(r.db, copy)
        reminder = existing or copy
    schedule.put_off(reminder, later)
    reminders.reschedule(r.db, reminder)
    text = r._("⏰ {text}\nSnoozed until {when}").format(
        text=reminder.text, when=_when(r, reminder)
    )
    return r.screen(text, [[_cancel_button(r._, reminder)]])


def move_zone(r: Request, zone: str) -> list[Reminder]:
    """A reminder for 9:00 is for 9:00 wherever the user now is. Returns those that moved."""
    moved = [one for one in reminders.pending(r.db) if one.zone not in (zone, schedule.FIXED)]
    for reminder in moved:
        reminder.zone = zone
        # If that time has passed there, it is sent now, marked late.
        reminder.due = schedule.next_after(reminder, r.now) or schedule.first(reminder)
        reminders.reschedule(r.db, reminder)
    return moved


def send_due(services: Services, user: User, db: ChatFile) -> None:
    """However many repeats were missed, each reminder is sent once."""
    now, zone = services.clock(), services.zone(user)
    reminders.drop_sent(db, local_day(now - SNOOZABLE_FOR, zone))
    for reminder in reminders.pending(db, now):
        screen = _alert(db, reminder, now, zone, user.language)
        # Its text is on the disk already, so even in a paused chat it may wait there.
        services.post(db, replace(user, paused=False), screen)
        reminder.due = schedule.next_after(reminder, now) if reminder.rule else None
        reminders.reschedule(db, reminder)


def _alert(db: ChatFile, reminder: Reminder, now: float, zone: tzinfo, language: str) -> Screen:
    _, due = translator(language), reminder.due or now
    asked = messages.one(db, reminder.message) if reminder.author else None
    text = f"⏰ {asked.name}: {reminder.text}" if asked else f"⏰ {reminder.text}"
    late = "\n" + _("Late: this was due {when}.").format(when=moment(due, zone, language))
    buttons = [[(_(words), f"snooze:{reminder.id}:{wait}") for wait, words in SNOOZES.items()]]
    if reminder.rule:
        buttons.append([_cancel_button(_, reminder)])
    if now - due > LATE_AFTER:
        return Screen(text + late, buttons, reminder.topic)
    return Screen(text, buttons, reminder.topic, if_late=late)
