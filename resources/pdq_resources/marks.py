"""The mark by which a store, a warehouse or an export says which project writes it.

A project's identity is its history: an event's hash covers every event before it, so a log holds a
mark only if it is the log that made it, or carries on from that one.
"""

import socket
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from pdq_resources.errors import PdqError
from pdq_resources.event_log import EventLog
from pdq_resources.event_log_sqlite import SqliteLog

HOW_TO_TAKE_OVER = "If what wrote it is gone for good, run `pdq take-over`."


class Mark(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    event: int
    hash: str
    log: str  # where the log was, which tells a copy of a project from the project itself
    host: str
    place: str  # where the marked thing was; if it is elsewhere now, it was copied or moved too

    def is_in(self, log: EventLog) -> bool:
        held = log.read(after=self.event - 1, until=self.event)
        return not self.event or [stored.hash for stored in held] == [self.hash]


@dataclass(frozen=True)
class Owner:
    """A project, as far as marks go."""

    log: EventLog
    restored_at: int | None = None  # the last event of the backup that it began as
    takes_over: bool = False

    def mark(self, place: str) -> Mark:
        newest = self.log.read(last=1)
        event, digest = (newest[0].seq, newest[0].hash) if newest else (0, "")
        host = socket.gethostname()
        return Mark(event=event, hash=digest, log=self.log.address, host=host, place=place)

    def has_moved_since(self, mark: Mark, place: str) -> bool:
        return (mark.log, mark.place) != (self.log.address, place)

    def check(self, mark: Mark, place: str, remedy: str) -> None:
        """`remedy` says how the project gets such a place of its own."""
        if not mark.is_in(self.log):
            self.refuse(
                f"it was last written at event {mark.event} of a history that this project's log"
                " does not hold: that of another project, or of a copy or later state of this one",
                place,
                f"If an older event log was put back, put back the newest. Otherwise: {remedy}",
            )
        elif mark.place == place and self._may_have_a_living_owner(mark):
            self.refuse(
                f"it belongs to the project whose event log is {mark.log}, on {mark.host};"
                " this one is a copy of it",
                place,
                remedy,
            )

    def refuse(self, cause: str, place: str, remedy: str) -> None:
        if not self.takes_over:
            raise PdqError(
                f"{cause}. pdq has left it as it is",
                place=place,
                remedy=f"{remedy} {HOW_TO_TAKE_OVER}",
            )

    def _may_have_a_living_owner(self, mark: Mark) -> bool:
        """A log on a server or on another machine cannot be looked at from here."""
        is_from_before_restore = self.restored_at is not None and mark.event <= self.restored_at
        if is_from_before_restore and mark.host != socket.gethostname():
            return True
        if mark.log == self.log.address:
            return False
        if not (path := Path(mark.log)).is_absolute():
            return True
        return path.is_file() and not (other := SqliteLog(path)).is_sealed() and mark.is_in(other)
