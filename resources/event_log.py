"""An append-only, hash-chained table of events in SQLite."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from resources.errors import PdqError

FORMAT_VERSION = 1
LOCK_WAIT_SECONDS = 600

_SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    at_ms INTEGER NOT NULL,
    actor TEXT NOT NULL,
    type TEXT NOT NULL,
    version INTEGER NOT NULL,
    key TEXT NOT NULL UNIQUE,
    subject TEXT NOT NULL,
    payload TEXT NOT NULL,
    hash TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS events_by_type ON events (type, seq);
CREATE INDEX IF NOT EXISTS events_by_subject ON events (subject, type, seq);
CREATE TRIGGER IF NOT EXISTS no_update BEFORE UPDATE ON events
BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;
CREATE TRIGGER IF NOT EXISTS no_delete BEFORE DELETE ON events
BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;
-- INSERT OR REPLACE deletes without firing the delete trigger.
CREATE TRIGGER IF NOT EXISTS no_replace BEFORE INSERT ON events
WHEN EXISTS (SELECT 1 FROM events WHERE seq = NEW.seq OR key = NEW.key)
BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Overtaken(Exception):
    """Another writer appended after the event that this one had seen."""


class Draft(NamedTuple):
    actor: str
    type: str
    version: int
    key: str  # appending the same key again changes nothing
    subject: str  # what the event is about, for look-ups
    payload: str


class Record(NamedTuple):
    seq: int
    at_ms: int
    actor: str
    type: str
    version: int
    key: str
    subject: str
    payload: str
    hash: str


def chain_hash(previous_hash: str, fields: Sequence[object]) -> str:
    """The hash of an event, from all its other fields and the hash of the event before."""
    return hashlib.sha256(json.dumps([previous_hash, *fields]).encode()).hexdigest()


class EventLog:
    def __init__(self, path: Path) -> None:
        self.path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        with self._connect() as connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version == 0:
                connection.executescript(_SCHEMA)
        if version > FORMAT_VERSION:
            raise PdqError(
                f"it is in stored format {version}, and this pdq reads up to {FORMAT_VERSION}",
                place=str(path),
                remedy="Upgrade pdq.",
            )

    def append(self, drafts: Iterable[Draft], head: int | None = None) -> list[int]:
        """Appends all or none, and gives each one's sequence number once it is on disk.

        With `head`, it appends only if that is still the newest event.
        """
        numbers = []
        with self._connect() as connection:
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute("BEGIN IMMEDIATE")
            last = connection.execute("SELECT at_ms, hash FROM events ORDER BY seq DESC LIMIT 1")
            last_ms, last_hash = last.fetchone() or (0, "")
            seq = self._highest_issued(connection)
            if head is not None and head != seq:
                raise Overtaken
            # A clock that steps back must not put events out of order.
            at_ms = max(time.time_ns() // 1_000_000, last_ms)
            for draft in drafts:
                known = connection.execute("SELECT seq FROM events WHERE key = ?", [draft.key])
                if earlier := known.fetchone():
                    numbers.append(earlier[0])
                    continue
                seq += 1
                fields = (seq, at_ms, *draft)
                last_hash = chain_hash(last_hash, fields)
                connection.execute(
                    "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (*fields, last_hash)
                )
                numbers.append(seq)
            connection.execute("COMMIT")
        return numbers

    def read(
        self,
        types: Sequence[str] = (),
        *,
        after: int = 0,
        until: int | None = None,
        subject: str | None = None,
        last: int | None = None,
    ) -> list[Record]:
        """Matching events, oldest first; only the newest few if `last` is given."""
        filters: dict[str, Sequence[object]] = {"seq > ?": [after]}
        if until is not None:
            filters["seq <= ?"] = [until]
        if subject is not None:
            filters["subject = ?"] = [subject]
        if types:
            filters[f"type IN ({', '.join('?' * len(types))})"] = types
        query = f"SELECT * FROM events WHERE {' AND '.join(filters)} ORDER BY seq DESC LIMIT ?"
        values = [value for group in filters.values() for value in group]
        with self._connect() as connection:
            rows = connection.execute(query, [*values, -1 if last is None else last]).fetchall()
        return [Record._make(row) for row in reversed(rows)]

    def read_json(self, type_name: str, until: int, containing: str = "") -> tuple[str, int]:
        """Very many events at once: an array of {seq, payload}, and their highest version."""
        with self._connect() as connection:
            items, version = connection.execute(
                """SELECT group_concat('{"seq":' || seq || ',"payload":' || payload || '}'),
                    max(version)
                FROM events WHERE type = ? AND seq <= ? AND instr(payload, ?)""",
                [type_name, until, containing],
            ).fetchone()
        return f"[{items or ''}]", version or 0

    def head(self, at_ms: int | None = None) -> int:
        """The newest event's number, now or at a given time; 0 if there was none."""
        with self._connect() as connection:
            newest = connection.execute(
                "SELECT seq FROM events WHERE :at IS NULL OR at_ms <= :at"
                " ORDER BY seq DESC LIMIT 1",
                {"at": at_ms},
            ).fetchone()
        return int(newest[0]) if newest else 0

    def copy_to(self, path: Path) -> "EventLog":
        """Overwrites `path`, in one transaction, with the log as it stands at one moment."""
        copy = EventLog(path)
        with self._connect() as source, copy._connect() as target:
            source.backup(target)
        return copy

    def highest_issued(self) -> int:
        """Kept apart from the rows, so it shows events cut from the end of the table."""
        with self._connect() as connection:
            return self._highest_issued(connection)

    @staticmethod
    def _highest_issued(connection: sqlite3.Connection) -> int:
        issued = connection.execute("SELECT seq FROM sqlite_sequence WHERE name = 'events'")
        return int((issued.fetchone() or (0,))[0])

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(
                sqlite3.connect(self.path, timeout=LOCK_WAIT_SECONDS, isolation_level=None)
            ) as connection:
                yield connection
        except sqlite3.DatabaseError as error:
            raise PdqError(
                f"the event log cannot be used ({error})",
                place=str(self.path),
                remedy="Check the disk's space and permissions, or restore a backup.",
            ) from error
