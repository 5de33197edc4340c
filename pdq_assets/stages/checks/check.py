"""What a check is, and how its outcome is recorded."""

import gzip
import io
import json
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, partial
from itertools import islice

from pdq_assets.history.deliveries import Delivery, deliveries
from pdq_assets.history.events import CheckRan, RunStarted
from pdq_assets.history.journal import Entry
from pdq_assets.model.view import View
from pdq_assets.project.exact_text import json_objects
from pdq_assets.project.folder import Project
from pdq_assets.project.money import plain
from pdq_assets.project.settings import Severity
from pdq_resources.sql import count, records

SAMPLE_ROWS = 50  # in the outcome's event
MOST_ROWS = 100_000  # in its object
MESSAGES_IN_DETAIL = 5
SAMPLE_CELL_CHARACTERS = 1000

Row = Mapping[str, object]


@dataclass(frozen=True)
class Finding:
    """A check passes if it finds no rows."""

    rows: int
    sample: Sequence[Row]
    detail: str
    measured: str = ""  # is the detail if it passes
    lines: Iterable[str] = ()  # all the rows as JSON Lines, if `sample` has only the first


@dataclass(frozen=True)
class Examined:
    """What a check looks at: the figures that the run is about to publish."""

    view: View

    @cached_property
    def deliveries(self) -> list[Delivery]:
        return deliveries(self.view.project, until=self.view.seq)

    def failing_rows(self, query: str, detail: str) -> Finding:
        """`detail` may use `{rows}` for their number."""
        connection = self.view.connection
        connection.execute(f"CREATE OR REPLACE TEMP TABLE failing AS {query}")
        rows = count(connection, "failing")
        sample = records(connection, f"FROM failing LIMIT {SAMPLE_ROWS}")
        lines = json_objects(connection, f"FROM failing LIMIT {MOST_ROWS}")
        return Finding(rows, sample, detail.replace("{rows}", f"{rows:,}"), lines=lines)


def listed(rows: Sequence[Row], detail: str) -> Finding:
    return Finding(len(rows), rows, detail.replace("{rows}", f"{len(rows):,}"))


def in_words(rows: Sequence[Row], column: str) -> Finding:
    """For rows that each hold a message worth showing whole."""
    texts = [str(row[column]) for row in rows[:MESSAGES_IN_DETAIL]]
    if len(rows) > len(texts):
        texts.append(f"And {len(rows) - len(texts):,} more.")
    return listed(rows, "\n".join(texts))


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    find: Callable[[Examined], Finding]
    asset: str = "categorised_payments"
    severity: Severity = "warning"
    blocking: bool = False
    modelled_tables: frozenset[str] = frozenset()  # that it reads, as `layer.name` in lower case


def built_in(
    asset: str, severity: Severity = "warning", *, blocking: bool = False
) -> Callable[[Callable[[Examined], Finding]], Check]:
    """Makes a check from a function, with its name and docstring."""
    return lambda find: Check(find.__name__, find.__doc__ or "", find, asset, severity, blocking)


def run_check(check: Check, view: View, run: Entry[RunStarted], attempt: int = 1) -> CheckRan:
    find = partial(check.find, Examined(view))
    outcome = outcome_of(view.project, check.name, check.severity, find, run)
    severity = "error" if check.blocking else outcome.severity
    return outcome.model_copy(update={"severity": severity, "attempts": attempt})


def outcome_of(
    project: Project,
    name: str,
    usual_severity: Severity,
    find: Callable[[], Finding],
    run: Entry[RunStarted],
) -> CheckRan:
    """Never raises: a check that breaks is an outcome too."""
    outcome = CheckRan(
        check=name,
        run=run.event.run,
        run_at=run.at,
        severity=project.settings.checks.get(name, usual_severity),
        state="completed",
        result="pass",
    )
    try:
        finding = find()
        rows = recorded_rows(project, finding) if finding.rows else {}
    except Exception as error:
        detail, trace = str(error).partition("\n\n")[0], traceback.format_exc()
        broken = {"state": "failed", "result": None, "detail": detail, "trace": trace}
        return outcome.model_copy(update=broken)
    if not finding.rows:
        return outcome.model_copy(update={"detail": finding.measured})
    return outcome.model_copy(update={"result": "fail", "detail": finding.detail, **rows})


def recorded_rows(project: Project, finding: Finding) -> dict[str, object]:
    """The members of an outcome that hold its rows."""
    stored = None
    if finding.rows > SAMPLE_ROWS and finding.sample:
        lines = finding.lines or (json.dumps(_texts(row)) for row in finding.sample[:MOST_ROWS])
        packed = io.BytesIO()
        with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=1, mtime=0) as file:
            file.writelines(f"{line}\n".encode() for line in lines)
        stored = project.store.put_bytes(packed.getvalue(), "failing")
    sample = tuple(map(_texts, finding.sample[:SAMPLE_ROWS]))
    return {"failing_rows": finding.rows, "sample": sample, "object": stored}


def stored_rows(project: Project, name: str, start: int, end: int) -> tuple[dict[str, str], ...]:
    with gzip.open(project.store.path(name)) as lines:
        return tuple(_texts(json.loads(row, parse_float=str)) for row in islice(lines, start, end))


def _texts(row: Row) -> dict[str, str]:
    return {name: _text(value) for name, value in row.items()}


def _text(value: object) -> str:
    text = plain(value) if isinstance(value, Decimal) else "" if value is None else str(value)
    return text[:SAMPLE_CELL_CHARACTERS]
