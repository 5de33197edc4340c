"""Records typed events in the log, and reads them back."""

import getpass
import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any, Generic, TypeVar, cast

from pydantic import ValidationError

from pdq_assets.history.events import EVENT_TYPES, Event
from pdq_assets.history.quotes import json_as_read, payloads_to_log, records_as_read
from pdq_assets.project.faults import first_fault
from pdq_assets.project.folder import Project
from pdq_resources.errors import PdqError
from pdq_resources.event_log import Draft, StoredEvent

MACHINE = "pdq"
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_signed_in: ContextVar[str] = ContextVar("signed_in", default="")

E = TypeVar("E", bound=Event, covariant=True)


@dataclass(frozen=True)
class Entry(Generic[E]):
    seq: int
    at: datetime
    actor: str
    event: E


def person() -> str:
    """Who is signed in, else who is running the command."""
    try:
        return _signed_in.get() or os.environ.get("PDQ_ACTOR") or getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return f"user {os.getuid()}"


@contextmanager
def acting_as(name: str) -> Iterator[None]:
    token = _signed_in.set(name)
    try:
        yield
    finally:
        _signed_in.reset(token)


def digest(*values: object) -> str:
    """A short stand-in for some inputs, to tell later whether they have changed."""
    text = json.dumps(values, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def record(project: Project, event: Event, actor: str = MACHINE) -> int:
    return record_all(project, [event], actor)[0]


def record_all(
    project: Project, events: Iterable[Event], actor: str = MACHINE, *, head: int | None = None
) -> list[int]:
    """With `head`, raises `Overtaken` if the log has any event after that one."""
    events = list(events)
    drafts = [
        Draft(
            actor=actor,
            type=event.TYPE,
            version=event.VERSION,
            key=f"{event.TYPE}:{event.key() or os.urandom(12).hex()}",
            subject=event.subject(),
            payload=payload,
        )
        for event, payload in zip(events, payloads_to_log(project, events), strict=True)
    ]
    return project.log.append(drafts, head) if drafts else []


def replay(
    project: Project,
    *kinds: type[E],
    after: int = 0,
    until: int | None = None,
    subject: str | None = None,
    last: int | None = None,
) -> list[Entry[E]]:
    """Events of these classes and their subclasses, oldest first."""
    types = [] if Event in kinds else type_names(*kinds)
    records = project.log.read(types, after=after, until=until, subject=subject, last=last)
    return [cast("Entry[E]", _decode(stored)) for stored in records_as_read(project, records)]


def latest(
    project: Project, *kinds: type[E], until: int | None = None, subject: str | None = None
) -> Entry[E] | None:
    found = replay(project, *kinds, until=until, subject=subject, last=1)
    return found[0] if found else None


def happened(project: Project, *kinds: type[Event], after: int, until: int | None = None) -> bool:
    return bool(project.log.read(type_names(*kinds), after=after, until=until, last=1))


def type_names(*kinds: type[Event]) -> list[str]:
    wanted = set(kinds)  # `issubclass` is slow on pydantic's classes
    return [name for name, kind in EVENT_TYPES.items() if not wanted.isdisjoint(kind.__mro__)]


def replay_json(project: Project, kind: type[Event], until: int) -> str:
    """An array of {seq, payload} in today's shape, for events too many to parse in Python.

    They are parsed only if the oldest is in an earlier shape. A null field may be left out.
    """
    events, version = project.log.read_json(kind.TYPE, until)
    _known_kind(kind.TYPE, version)
    events = json_as_read(project, events)
    if not version or _is_current(kind, json.JSONDecoder().raw_decode(events, len("["))[0]):
        return events
    found = json.loads(events)
    for each in found:
        event = _upcast(kind, each.pop("version"), each["payload"])
        each["payload"] = event.model_dump(mode="json")
    return json.dumps(found)


def _is_current(kind: type[Event], stored: dict[str, Any]) -> bool:
    filled = {name for name, field in kind.model_fields.items() if field.default is not None}
    return stored["version"] == kind.VERSION and filled <= set(stored["payload"])


def _upcast(kind: type[Event], version: int, payload: dict[str, Any]) -> Event:
    for upcaster in kind.UPCASTERS[version - 1 :]:
        payload = upcaster(payload)
    return kind.model_validate(payload)


def _known_kind(name: str, version: int) -> type[Event]:
    kind = EVENT_TYPES.get(name)
    if kind is None or version > kind.VERSION:
        raise PdqError(
            f"The log has an event of type {name}, version {version}: a newer pdq recorded it",
            remedy="Upgrade pdq.",
        )
    return kind


@lru_cache(maxsize=4096)  # each source's steps read every source's contracts and files
def _decode(stored: StoredEvent) -> Entry[Event]:
    kind = _known_kind(stored.type, stored.version)
    try:
        if stored.version == kind.VERSION:
            event = kind.model_validate_json(stored.payload)
        else:
            event = _upcast(kind, stored.version, json.loads(stored.payload))
    except ValidationError as error:
        raise PdqError(
            f"it cannot be read ({first_fault(error)})",
            place=f"event {stored.seq}",
            remedy="Run `pdq verify`; if the log is sound, a newer pdq recorded it.",
        ) from None
    return Entry(stored.seq, EPOCH + timedelta(milliseconds=stored.at_ms), stored.actor, event)
