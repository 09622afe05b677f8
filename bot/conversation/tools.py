"""The model's tools. Calling one writes nothing: effects are committed with the reply."""

import json
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from pydantic import BaseModel, ValidationError

from bot.conversation import schedule
from bot.conversation.failures import PAUSED
from bot.conversation.services import Services
from bot.llm.answer import Json
from bot.locales import translator
from bot.prompts import prompt
from bot.recall.engine import Hit, Query, recall
from bot.store import reminders
from bot.store.catalogue import User
from bot.store.records import TAGS, Reminder
from bot.text.dates import Period
from bot.text.redact import mask

CALLS_A_ROUND = 5
MOST_REMINDERS = 100
SEARCH_TOKENS = 700
UNSET = ("", 0, None)  # how models fill in the arguments that they do not need
SET = "The app is confirming it to the user. Answer anything else they asked, briefly."


def _tool(name: str, description: str, required: list[str], **properties: Json) -> Json:
    parameters = {"type": "object", "properties": properties, "required": required}
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


def _string(description: str) -> Json:
    return {"type": "string", "description": description}


SEARCH = _tool(
    "search_memory",
    "Search this chat's past when what was recalled does not answer the user. It matches words: "
    "try synonyms, the other language, or a name that you just learned.",
    ["words"],
    words=_string("Key words; may be empty if a period is given"),
    since=_string("First day, YYYY-MM-DD"),
    until=_string("Last day, YYYY-MM-DD"),
    tag={"type": "string", "enum": list(TAGS)},
)
REMIND = _tool(
    "set_reminder",
    "Set a new reminder that the user asks for. To change one, they cancel it in /reminders.",
    ["text"],
    text=_string("What to remind them of, in their language"),
    at=_string("Local time of the first one, YYYY-MM-DDTHH:MM"),
    in_minutes={"type": "number", "description": "Instead of `at`"},
    repeat={"type": "string", "enum": ["none", "hourly", "daily", "weekly", "monthly", "yearly"]},
    interval={"type": "integer", "description": "Every this many; default 1"},
    weekdays={"type": "array", "items": _string("MO, TU, WE, TH, FR, SA or SU")},
)
FORGET = _tool(
    "forget",
    "When the user asks you to forget something: shows them what would be erased, to confirm.",
    ["words"],
    words=_string("One to three distinctive words of it, as they were said"),
)


class Search(BaseModel):
    words: str = ""
    since: date | None = None
    until: date | None = None
    tag: str | None = None


class Forget(BaseModel):
    words: str


@dataclass
class Tools:
    services: Services
    user: User
    query: Query
    offered: list[Json]
    found: list[Hit] = field(default_factory=list)
    reminders: list[Reminder] = field(default_factory=list)
    forget: str | None = None

    async def answer(self, calls: list[Json]) -> list[Json]:
        results = []
        for position, call in enumerate(calls):
            result = "Too many calls." if position >= CALLS_A_ROUND else await self._run(call)
            results.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        return results

    async def _run(self, call: Json) -> str:
        name = call["function"]["name"]
        if all(tool["function"]["name"] != name for tool in self.offered):
            return "No such tool."
        try:
            given = json.loads(call["function"]["arguments"] or "{}")
            arguments = {key: value for key, value in dict(given).items() if value not in UNSET}
            if name == "search_memory":
                return await self._search(Search.model_validate(arguments))
            if name == "set_reminder":
                return await self._remind(schedule.Wanted.model_validate(arguments))
            self.forget = Forget.model_validate(arguments).words
        except ValidationError as error:
            return f"Error in {error.errors()[0]['loc']}: {error.errors()[0]['msg']}"
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            return f"Error: {error}"
        return "The user is being asked to confirm."

    async def _search(self, search: Search) -> str:
        zone, period = self.query.zone, None
        if search.since or search.until:
            first, last = search.since or date(1971, 1, 1), search.until or date(2200, 1, 1)
            period = Period(first, last + timedelta(1)).times(zone)
        query = replace(
            Query(search.words, self.query.now, zone, SEARCH_TOKENS, with_profile=False),
            exclude=self.query.exclude,
            period=period,
            tags=frozenset(tag for tag in TAGS if tag == search.tag),
        )
        recalled = await self.services.store.read(self.user.id, lambda db: recall(db, query))
        self.found += recalled.shown
        return recalled.context or "Nothing found."

    async def _remind(self, wanted: schedule.Wanted) -> str:
        if self.user.paused:
            return "Not set: memory is paused, so nothing can be saved. /resume turns it back on."
        pending = await self.services.store.read(self.user.id, reminders.pending)
        if len(pending) + len(self.reminders) >= MOST_REMINDERS:
            return f"Not set: there are {MOST_REMINDERS} already. /reminders cancels some."
        wanted.text = mask(wanted.text)[0]
        new = schedule.plan(wanted, self.query.now, str(self.query.zone))
        if all(replace(new, key=other.key) != other for other in self.reminders):
            self.reminders.append(new)
        return SET

    async def remind_without_tools(self, local_time: str) -> str:
        """For a provider with no tools, the same request as a plain question.

        Returns what to add to the reply, since the model cannot know that it failed.
        """
        assert self.services.model
        if self.reminders:
            return ""
        instructions = f"{prompt('remind')}\n{json.dumps(REMIND['function']['parameters'])}"
        asked = {"time": local_time, "message": self.query.text}
        account = replace(self.services.account(self.user), allowance=None)  # part of this answer
        wanted = (await self.services.model.ask_json(account, instructions, asked)).get("reminder")
        call = {"function": {"name": "set_reminder", "arguments": json.dumps(wanted)}}
        if not wanted or await self._run(call) == SET:
            return ""
        _ = translator(self.user.language)
        if self.user.paused:
            return "\n\n" + _(PAUSED)
        return "\n\n" + _("I could not set that reminder. Check the time, and see /reminders.")
