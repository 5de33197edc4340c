"""The rows that a run of a check caught."""

from pathlib import Path

from pdq_assets.history.events import CheckRan, ObjectsFreed
from pdq_assets.history.journal import replay
from pdq_assets.model.deciding.register import define_table
from pdq_assets.project.exact_text import write_csv
from pdq_assets.project.folder import Project
from pdq_assets.queries.catalogue.records import Unknown
from pdq_assets.queries.catalogue.secrets import Secrets
from pdq_assets.stages.checks.check import MOST_ROWS, stored_rows
from pdq_assets.stages.checks.masked import masked_outcome
from pdq_resources.sql import connect

Row = dict[str, str]


def rows_kept(project: Project, event: int) -> int:
    outcome = _outcome(project, event)
    return min(outcome.failing_rows, MOST_ROWS) if outcome.object else len(outcome.sample)


def failing_rows(project: Project, event: int, start: int = 0, end: int = MOST_ROWS) -> list[Row]:
    outcome = _outcome(project, event)
    rows = outcome.sample[start:end]
    if outcome.object:
        rows = stored_rows(project.unmasked, outcome.object, start, end)
    part = outcome.model_copy(update={"sample": rows, "detail": ""})
    shown = masked_outcome(project.unmasked, project.masks, part, event).sample
    plain = Secrets(project).removed_from
    return [{name: plain(cell) for name, cell in row.items()} for row in shown]


def columns_of(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def write_failing_rows(project: Project, event: int, path: Path) -> None:
    rows = failing_rows(project, event)
    names = columns_of(rows)
    if not names:
        raise Unknown("This run caught no rows")
    columns = {f"c{at}": "VARCHAR" for at in range(len(names))}
    with connect() as connection:
        define_table(connection, "caught", columns, ([*map(row.get, names)] for row in rows))
        write_csv(connection, "FROM caught", path, names)


def _outcome(project: Project, event: int) -> CheckRan:
    """Without its object, if that has since been freed."""
    [entry] = replay(project.unmasked, CheckRan, after=event - 1, until=event)
    freed = {name for e in replay(project, ObjectsFreed, after=event) for name in e.event.names}
    return entry.event.model_copy(update={"object": None} if entry.event.object in freed else {})
