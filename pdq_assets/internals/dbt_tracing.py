"""Puts pdq's trace where dbt and its adapters have no setting for it. Runs in dbt's process."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from importlib import import_module
from typing import Any

from dbt.adapters.sql.connections import SQLConnectionManager

_APP = "PDQ_DBT_APP"  # named here too, since importing the warehouses would slow every dbt call
_ODBC_DRIVERS = ("mssql_python", "pyodbc")
_ODBC_ENTRY = re.compile(r"([^=;]+)=(\{(?:[^}]|\}\})*\}|[^;]*)")


def trace_everything() -> None:
    _comment_transactions(SQLConnectionManager)
    if app := os.environ.get(_APP):
        for name in _ODBC_DRIVERS:
            with suppress(ImportError):  # the one not in use may be there without its library
                driver = import_module(name)
                vars(driver)["connect"] = _naming(driver.connect, app)


def with_app(connection_string: str, app: str) -> str:
    entries = _ODBC_ENTRY.finditer(connection_string)
    others = (entry[0] for entry in entries if entry[1].strip().upper() != "APP")
    return ";".join([*others, f"APP={{{app.replace('}', '}}')}}}"])


def _naming(connect: Callable[..., Any], app: str) -> Callable[..., Any]:
    @wraps(connect)
    def named(connection_string: str, *more: Any, **options: Any) -> Any:
        return connect(with_app(connection_string, app), *more, **options)

    return named


def _comment_transactions(manager: Any) -> None:
    """dbt sends BEGIN and COMMIT without its query comment, and leaves ROLLBACK to the driver."""

    def sending(statement: str) -> Callable[[Any], Any]:
        return lambda self: self.add_query(self._add_query_comment(statement), auto_begin=False)

    by_the_driver = manager._rollback_handle

    def roll_back(cls: Any, connection: Any) -> None:
        if cls.TYPE != "postgres":
            by_the_driver(connection)
            return
        comment = os.environ["PDQ_DBT_COMMENT"].replace("OBJECT", "marts")
        with suppress(Exception):  # as dbt does: the connection may be what broke
            connection.handle.cursor().execute(f"/* {comment} */\nROLLBACK")

    manager.add_begin_query, manager.add_commit_query = sending("BEGIN"), sending("COMMIT")
    manager._rollback_handle = classmethod(roll_back)
