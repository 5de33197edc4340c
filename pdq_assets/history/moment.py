"""Turns a WHEN that a person typed into an event number, and finds the months that are closed."""

import re
from datetime import date, datetime, time, timedelta, tzinfo

from pdq_assets.history.clock import head_at
from pdq_assets.history.events import MonthClosed
from pdq_assets.history.journal import EPOCH, Entry, latest, replay
from pdq_assets.project.folder import Project
from pdq_resources.errors import UsageError
from pdq_resources.event_log import now_ms

_MONTH = re.compile(r"[0-9]{4}-(0[1-9]|1[0-2])")
_EVENT_NUMBER = re.compile(r"[0-9]{1,30}")
MONTHS_NAMED = 12


def resolve_moment(project: Project, when: str | None) -> int:
    head = project.log.head()
    if when is None:
        return head
    if _EVENT_NUMBER.fullmatch(when):
        if int(when) > head:
            raise UsageError(f"There is no event {when}", remedy=f"The newest is {head}.")
        return int(when)
    if is_month(when):
        remedy = f"For the project as it stood on a day, give that day: {when}-28."
        return close_of(project, when, remedy).event.through
    try:
        moment = _instant(when)
    except ValueError:
        raise UsageError(
            f"{when!r} is not an event number, a time or a closed month",
            remedy="Write a time as 2024-03-31 or 2024-03-31T17:30, and a month as 2024-03.",
        ) from None
    zone = project.settings.zone
    if moment == datetime.combine(_today(zone), time.max):  # whatever the stamps say
        return head
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=zone)
    return head_at(project.log, (moment - EPOCH) // timedelta(milliseconds=1))


def is_month(text: str) -> bool:
    return bool(_MONTH.fullmatch(text))


def checked_month(text: str) -> str:
    if not is_month(text):
        raise UsageError(f"{text!r} is not a month", remedy="Write it as 2024-03.")
    return text


def closes(project: Project, until: int | None = None) -> list[Entry[MonthClosed]]:
    """In the calendar's order, whatever order they were closed in."""
    return sorted(replay(project, MonthClosed, until=until), key=lambda close: close.event.month)


def close_of(project: Project, month: str, remedy: str) -> Entry[MonthClosed]:
    if close := latest(project, MonthClosed, subject=month):
        return close
    closed = ", ".join(close.event.month for close in closes(project)[-MONTHS_NAMED:])
    known = f"The latest closed months are {closed}." if closed else "No month is closed yet."
    raise UsageError(f"{month} has not been closed", remedy=f"{known} {remedy}")


def _today(zone: tzinfo) -> date:
    return datetime.fromtimestamp(now_ms() / 1000, zone).date()


def _instant(when: str) -> datetime:
    if len(when) <= len("YYYY-MM-DD"):
        return datetime.combine(date.fromisoformat(when), time.max)
    return datetime.fromisoformat(when)
