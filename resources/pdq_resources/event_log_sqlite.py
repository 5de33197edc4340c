"""The event log in a SQLite file, for one machine."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from pdq_resources.errors import PdqError
from pdq_resources.event_log import FORMAT_VERSION, EventLog, Execute, LockName
from pdq_resources.pool import Pool

LOCK_WAIT_MS = 600_000
_SEALED = "this log has moved"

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


class _Connection:
    def __init__(self, path: Path) -> None:
        self._path, self._index = path, Path(f"{path}-shm")
        self._open = sqlite3.connect(
            path, timeout=LOCK_WAIT_MS / 1000, isolation_level=None, check_same_thread=False
        )
        try:
            self.query("PRAGMA synchronous = FULL")
            if self.query("PRAGMA user_version") == [(0,)]:
                # Two that turn a new file to WAL at once would not wait for each other.
                with FileLock(path.with_name("setup.lock")):
                    self._refuse_another_database()
                    self._open.executescript(_SCHEMA)
        except BaseException:
            self.close()
            raise
        self._opened = self._files()

    def query(self, statement: str, *values: object) -> list[tuple[Any, ...]]:
        return self._open.execute(statement, values).fetchall()

    def is_sound(self) -> bool:
        """False once its files were deleted or replaced, as in a restore."""
        return self._opened is not None and self._files() == self._opened

    def checkpoint(self) -> None:
        """Leaves the file whole by itself, as closing would, unless a reader is in the way."""
        self.query("PRAGMA busy_timeout = 0")
        with suppress(sqlite3.OperationalError):  # what was committed is safe in the WAL
            self.query("PRAGMA wal_checkpoint(TRUNCATE)")
        self.query(f"PRAGMA busy_timeout = {LOCK_WAIT_MS}")

    def close(self) -> None:
        self._open.close()

    def _refuse_another_database(self) -> None:
        if self.query("SELECT 1 FROM sqlite_master, pragma_user_version WHERE user_version = 0"):
            raise PdqError(
                "it is a database that pdq did not make",
                place=str(self._path),
                remedy="Give `event_log` in pdq.yaml another name.",
            )

    def _files(self) -> tuple[int, int] | None:
        try:
            return self._path.stat().st_ino, self._index.stat().st_ino
        except OSError:
            return None


_POOL = Pool(_Connection.is_sound)


class SqliteLog(EventLog):
    _ISSUED = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'events'"
    _JOINED = "group_concat"

    def __init__(self, path: Path) -> None:
        self.path, self.place, self.address = path, str(path), str(path.resolve())
        path.parent.mkdir(parents=True, exist_ok=True)
        self._refuse_newer(self._query("PRAGMA user_version")[0][0])

    def seal(self) -> None:
        """From now on the database itself refuses new events, whoever writes them."""
        with self._writing() as query:
            query(f"""CREATE TRIGGER IF NOT EXISTS sealed BEFORE INSERT ON events
                BEGIN SELECT RAISE(ABORT, '{_SEALED}'); END""")

    def is_sealed(self) -> bool:
        return bool(self._query("SELECT 1 FROM sqlite_master WHERE name = 'sealed'"))

    def sealed_error(self) -> PdqError:
        return PdqError(
            "`pdq move` has closed this event log, so it takes no more events",
            place=self.place,
            remedy="Run the same `pdq move` again: it finishes the move, and mends pdq.yaml.",
        )

    @contextmanager
    def lock(self, name: LockName, on_wait: Callable[[], None]) -> Iterator[None]:
        lock = self._lock(name)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            on_wait()
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def is_locked(self, name: LockName) -> bool:
        try:
            with self._lock(name).acquire(blocking=False):
                return False
        except Timeout:
            return True

    def _lock(self, name: LockName) -> BaseFileLock:
        # One object for each path, so that a thread that holds the lock may take it again.
        return FileLock(self.path.with_name(f"{name}.lock"), is_singleton=True)

    def _query(self, statement: str, *values: object) -> list[tuple[Any, ...]]:
        with self._connected() as connection:
            return connection.query(statement, *values)

    @contextmanager
    def _writing(self) -> Iterator[Execute]:
        with self._connected() as connection:
            connection.query("BEGIN IMMEDIATE")
            yield connection.query
            connection.query("COMMIT")
            connection.checkpoint()

    @contextmanager
    def _connected(self) -> Iterator[_Connection]:
        try:
            with _POOL.lend(self.place, lambda: _Connection(self.path)) as connection:
                yield connection
        except sqlite3.DatabaseError as error:
            if str(error) == _SEALED:
                raise self.sealed_error() from None
            raise PdqError(
                f"the event log cannot be used ({error})",
                place=self.place,
                remedy="Check the disk's space and permissions, or restore a backup.",
            ) from error
