"""When reminders fall due. Repeats are worked out in local time, so 9:00 stays 9:00."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import count
from typing import Annotated, Any, Literal, get_args
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from bot.clock import HOUR, MINUTE
from bot.store.records import Reminder

# The zone of "in 20 minutes": a moment that stays put if the user then changes their zone.
FIXED = "Etc/Zulu"
FURTHEST = timedelta(days=366 * 20)
RULE = re.compile(
    r"FREQ=(?P<repeat>HOURLY|DAILY|WEEKLY|MONTHLY|YEARLY);INTERVAL=(?P<interval>[1-9]\d{0,2})"
    r"(?:;BYDAY=(?P<days>(?:MO|TU|WE|TH|FR|SA|SU|,)+)|;BYMONTHDAY=28[,\d]+;BYSETPOS=-1)?"
)

Day = Literal["MO", "TU", "WE", "TH", "FR", "SA", "SU"]
WEEKDAYS = get_args(Day)
# Each step, and the most days that it can be. A step into a short month ends on its last day.
STEPS = {
    "DAILY": (relativedelta(days=1), 1),
    "WEEKLY": (relativedelta(weeks=1), 7),
    "MONTHLY": (relativedelta(months=1), 31),
    "YEARLY": (relativedelta(years=1), 366),
}


def _with_time(value: Any) -> Any:
    if not re.search(r"\d:\d", str(value)):
        raise ValueError("give a time of day too")
    return value


Weekday = Annotated[Day, BeforeValidator(lambda day: str(day)[:2].upper())]


class Wanted(BaseModel):
    """A reminder as the model asks for it."""

    model_config = ConfigDict(str_strip_whitespace=True)

    text: str = Field(min_length=1, max_length=500)
    at: Annotated[datetime, BeforeValidator(_with_time)] | None = None
    in_minutes: float | None = Field(default=None, gt=0, lt=FURTHEST.days * 1440)
    repeat: Literal["none", "hourly", "daily", "weekly", "monthly", "yearly"] | None = None
    interval: int = Field(default=1, ge=1, le=999)
    weekdays: list[Weekday] = []


def plan(wanted: Wanted, now: float, zone: str) -> Reminder:
    """Raises ValueError, worded for the model, if the time is no good."""
    if wanted.in_minutes:
        zone = FIXED if _repeat(wanted) in ("none", "hourly") else zone
        start = datetime.fromtimestamp(int(now + MINUTE * wanted.in_minutes) + 1, ZoneInfo(zone))
    elif wanted.at:
        start = wanted.at.astimezone(ZoneInfo(zone)) if wanted.at.tzinfo else wanted.at
    else:
        raise ValueError("give `at` or `in_minutes`")
    start = start.replace(tzinfo=None, microsecond=0)
    reminder = Reminder(
        text=wanted.text, start=start.isoformat(), zone=zone, rule=_rule(wanted, start), due=None
    )
    if abs(first(reminder) - now) > FURTHEST.total_seconds():
        raise ValueError("that time is too far away")
    reminder.due = next_after(reminder, now)
    if reminder.due is None:
        raise ValueError("that time has already passed")
    return reminder


def put_off(reminder: Reminder, until: float) -> None:
    start = datetime.fromtimestamp(int(until), ZoneInfo(FIXED)).replace(tzinfo=None)
    reminder.start, reminder.zone, reminder.due = start.isoformat(), FIXED, int(until)


def _repeat(wanted: Wanted) -> str:
    if wanted.weekdays and wanted.repeat not in (None, "none", "daily", "weekly"):
        raise ValueError("`weekdays` works only with a weekly repeat")
    return "weekly" if wanted.weekdays and wanted.repeat != "none" else wanted.repeat or "none"


def _rule(wanted: Wanted, start: datetime) -> str:
    """As iCalendar would say it, which is how it is exported."""
    repeat = _repeat(wanted)
    rule = f"FREQ={repeat.upper()};INTERVAL={wanted.interval}"
    if repeat == "weekly" and wanted.weekdays:
        return f"{rule};BYDAY={','.join(dict.fromkeys(wanted.weekdays))}"
    if repeat == "monthly" and start.day > 28:
        return f"{rule};BYMONTHDAY={','.join(map(str, range(28, start.day + 1)))};BYSETPOS=-1"
    return "" if repeat == "none" else rule


def _start(reminder: Reminder) -> datetime:
    """A time that the clocks skip comes an hour later; one that they repeat, the first time."""
    return datetime.fromisoformat(reminder.start).replace(tzinfo=ZoneInfo(reminder.zone))


def first(reminder: Reminder) -> float:
    return _start(reminder).timestamp()


def next_after(reminder: Reminder, now: float) -> float | None:
    begins, rule = first(reminder), RULE.fullmatch(reminder.rule)
    if rule is None:
        return begins if begins > now else None
    if rule["repeat"] == "HOURLY":  # hours that pass, whatever the clocks say
        step = int(rule["interval"]) * HOUR
        return begins + step * max(0, (now - begins) // step + 1)
    moments = (time.timestamp() for time in _repeats(_start(reminder), rule, now))
    try:
        return next(moment for moment in moments if moment > now and moment >= begins)
    except (ValueError, OverflowError):  # past the end of the calendar
        return None


def weekdays(rule: re.Match[str]) -> list[int]:
    """Monday is 0."""
    named = (rule["days"] or "").split(",")
    return [number for number, day in enumerate(WEEKDAYS) if day in named]


def _repeats(start: datetime, rule: re.Match[str], now: float) -> Iterator[datetime]:
    """In order, from a little before `now`."""
    (step, days), interval = STEPS[rule["repeat"]], int(rule["interval"])
    elapsed = timedelta(seconds=now - start.timestamp()).days // (days * interval)
    chosen = weekdays(rule) if rule["repeat"] == "WEEKLY" else []
    for number in count(max(0, elapsed - 1)):
        time = start + step * (number * interval)
        yield from [time + timedelta(day - time.weekday()) for day in chosen] or [time]
