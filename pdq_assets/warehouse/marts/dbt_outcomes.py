"""dbt's test results as check records."""

from collections.abc import Iterable
from contextlib import suppress

from pdq_assets.history.events import CheckRan, RunStarted
from pdq_assets.history.journal import Entry
from pdq_assets.project.folder import Project
from pdq_assets.stages.checks.check import MOST_ROWS, Finding, recorded_rows
from pdq_assets.warehouse.failing_rows import fetch_failing_rows
from pdq_assets.warehouse.marts.dbt_process import NodeResult
from pdq_resources.errors import PdqError
from pdq_resources.warehouses.tracing import Trace


def test_outcomes(
    project: Project, results: Iterable[NodeResult], run: Entry[RunStarted], group: str = "marts"
) -> dict[str, CheckRan]:
    """By each test's name in dbt."""
    return {
        each.name: _outcome(each, run, group).model_copy(update=_rows(project, each))
        for each in results
        if each.kind == "test"
    }


def _rows(project: Project, test: NodeResult) -> dict[str, object]:
    """dbt only counts them. The count of a unit test, or of a `fail_calc`, is not of its rows."""
    if test.status in ("warn", "fail") and test.failures and test.query:
        with suppress(PdqError), project.warehouse.session(Trace("check", test.name)) as session:
            rows = fetch_failing_rows(session, test.query, test.name)
            if len(rows) == min(test.failures, MOST_ROWS):
                return recorded_rows(project, Finding(test.failures, rows, ""))
    return {}


def _outcome(test: NodeResult, run: Entry[RunStarted], group: str) -> CheckRan:
    ran = test.status in ("pass", "warn", "fail")
    return CheckRan(
        check=f"{group}.{test.name}",
        run=run.event.run,
        run_at=run.at,
        severity="warning" if test.status == "warn" else "error",
        state="completed" if ran else "failed",
        result=("pass" if test.status == "pass" else "fail") if ran else None,
        detail=test.message or ("" if ran else "Its model was not built."),
        failing_rows=test.failures or 0,
    )
