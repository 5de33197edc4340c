"""DuckDB databases in memory. Starting one costs as much as most queries of a small project do, so
one that its user has left as it was is emptied and lent again."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import duckdb

from pdq_resources.pool import Pool

# With less than this for each thread, a sort or a join can fail instead of spilling.
MEMORY_MB_A_THREAD = 250
# A database is lent again only after work this brief. Beside longer work, a start costs nothing.
BRIEF_CPU_SECONDS = 1
# The settings that pdq changes and that outlast a connection. List any new one here, or it would
# pass to the database's next user.
SHARED_SETTINGS = ("threads", "disabled_optimizers", "write_buffer_row_group_count")

_STATE = f"""
    SELECT count(*), {", ".join(f"current_setting('{name}')" for name in SHARED_SETTINGS)}
    FROM duckdb_databases()
"""
# The first statement fails if the database has spilled or its configuration is locked, and it is
# then closed instead. The last, though it changes nothing, hands memory back to the system.
_EMPTY = """
    SET temp_directory = '';
    ATTACH ':memory:' AS spare; USE spare; DETACH memory;
    ATTACH ':memory:' AS memory; USE memory; DETACH spare;
    SET memory_limit = '{}MB';
"""


class _Database:
    def __init__(self, memory_mb: int) -> None:
        settings: dict[str, Any] = {
            "memory_limit": f"{memory_mb}MB",
            "autoinstall_known_extensions": False,
        }
        most_threads = max(1, memory_mb // MEMORY_MB_A_THREAD)
        if most_threads < (os.cpu_count() or 1):
            settings["threads"] = most_threads
        self._root = duckdb.connect(config=settings)
        self._as_new = self._root.execute(_STATE).fetchall()
        self._emptying = self._root.extract_statements(_EMPTY.format(memory_mb) + _STATE)
        self.is_open = True

    @contextmanager
    def connect(self) -> Iterator[duckdb.DuckDBPyConnection]:
        started, is_emptied = time.process_time(), False
        with tempfile.TemporaryDirectory(prefix="pdq-") as spill:
            try:
                with self._root.cursor() as connection:
                    connection.execute("SET enable_progress_bar = false")
                    connection.execute("SET temp_directory = ?", [spill])
                    yield connection
                is_emptied = time.process_time() - started < BRIEF_CPU_SECONDS and self._empty()
            finally:
                if not is_emptied:
                    self.close()

    def close(self) -> None:
        self.is_open = False
        self._root.close()

    def _empty(self) -> bool:
        with suppress(duckdb.Error):
            for statement in self._emptying:
                self._root.execute(statement)
            return self._root.fetchall() == self._as_new
        return False


_POOL: Pool[_Database] = Pool(lambda database: database.is_open)


@contextmanager
def empty_database(memory_mb: int) -> Iterator[duckdb.DuckDBPyConnection]:
    """The caller has it alone, and must remove any Python function that it gives it."""
    with _POOL.lend(str(memory_mb), lambda: _Database(memory_mb)) as lent, lent.connect() as own:
        yield own
