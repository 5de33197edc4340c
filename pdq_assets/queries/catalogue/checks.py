"""Each check, and what its runs found."""

from datetime import datetime
from typing import Literal

from pdq_assets.history.events import CheckRan
from pdq_assets.history.journal import Entry, latest, replay
from pdq_assets.history.runs import latest_checks
from pdq_assets.project.folder import Project
from pdq_assets.project.settings import Severity
from pdq_assets.queries.catalogue.paged_events import TimeWindow, page_of_events
from pdq_assets.queries.catalogue.records import Page, Record, Unknown, named
from pdq_assets.queries.catalogue.secrets import Secrets, without_secrets
from pdq_assets.stages.checks.catalogue import all_checks
from pdq_assets.stages.checks.masked import masked_outcome
from pdq_assets.stages.landing.contracts import review_contracts
from pdq_resources.warehouses.definition import MARTS

Verdict = Literal["passed", "caught", "broken"]
Origin = Literal["built-in", "contract", "warehouse"]


class CheckRun(Record):
    event: int
    check: str
    run: str
    """The id of the Dagster run."""
    run_at: datetime
    severity: Severity
    state: Literal["completed", "failed"]
    result: Literal["pass", "fail"] | None
    verdict: Verdict
    """`caught` if it ran and found rows; `broken` if it could not run."""
    detail: str
    failing_rows: int
    attempts: int


class CheckRunDetail(CheckRun):
    sample: list[dict[str, str]]
    """The first failing rows."""
    trace: str
    """Where a broken check failed. Viewers get none."""


class CheckDefinition(Record):
    name: str
    description: str
    origin: Origin
    severity: Severity
    blocking: bool = False
    """Whether its failure keeps a run from publishing."""
    query: str | None = None
    latest: CheckRun | None


def check_definitions(project: Project) -> dict[str, CheckDefinition]:
    """Those that need attention come first. The warehouse's are known once they have run."""
    contracts = review_contracts(project).current
    queries = {
        f"{source}.{check.name}": check.query
        for source, kept in contracts.items()
        for check in kept.contract.checks
    }
    found = {
        check.name: CheckDefinition(
            name=check.name,
            description=check.description,
            origin="contract" if check.name in queries else "built-in",
            severity="error"
            if check.blocking
            else project.settings.checks.get(check.name, check.severity),
            blocking=check.blocking,
            query=queries.get(check.name),
            latest=_latest(project, check.name),
        )
        for check in all_checks(contracts.values())
    }
    for outcome in (each for each in latest_checks(project) if each.check not in found):
        if recorded := _recorded(project, outcome.check):
            found[outcome.check] = recorded
    return {check.name: check for check in sorted(found.values(), key=_urgency)}


def check_definition(project: Project, name: str) -> CheckDefinition:
    """One that has since been removed keeps its history."""
    known = check_definitions(project)
    return known.get(name) or _recorded(project, name) or named(name, known, "check")


def check_runs(project: Project, window: TimeWindow, check: str | None = None) -> Page[CheckRun]:
    return page_of_events(project, (CheckRan,), window, lambda e: _run(project, e), check)


def recent_verdicts(project: Project, check: str, count: int) -> list[Verdict]:
    """Oldest first."""
    return [_verdict(e.event) for e in replay(project, CheckRan, subject=check, last=count)]


def check_run(project: Project, event: int, *, with_trace: bool) -> CheckRunDetail:
    is_recorded = 0 < event <= project.log.head()
    entry = latest(project, CheckRan, until=event) if is_recorded else None
    if entry is None or entry.seq != event:
        raise Unknown(f"Event {event} is not a run of a check")
    outcome, plain = _as_shown(project, entry), Secrets(project).removed_from
    return CheckRunDetail(
        **dict(_run(project, entry)),
        sample=[{name: plain(cell) for name, cell in row.items()} for row in outcome.sample],
        trace=plain(outcome.trace) if with_trace else "",
    )


def _latest(project: Project, name: str) -> CheckRun | None:
    entry = latest(project, CheckRan, subject=name)
    return _run(project, entry) if entry else None


def _recorded(project: Project, name: str) -> CheckDefinition | None:
    """A check that is known only by its runs."""
    run = _latest(project, name)
    if run is None:
        return None
    origin: Origin = "warehouse"
    if name.startswith(f"{MARTS}."):
        description = "A mart's grain or totals pass this test of dbt's."
    elif name.startswith(("dbt.", "dbt_models")):
        description = "Your own dbt models are built, and pass their tests."
    elif name.endswith(".keys") and name.count(".") > 1:
        description = f"The keys of {name.removesuffix('.keys')} hold."
    elif name == "models_valid":
        description = "Every model in the folder could be adopted."
    else:
        description, origin = "It is no longer defined.", "contract"
    return CheckDefinition(
        name=name, description=description, origin=origin, severity=run.severity, latest=run
    )


def _run(project: Project, entry: Entry[CheckRan]) -> CheckRun:
    outcome = entry.event
    return CheckRun(
        event=entry.seq,
        check=outcome.check,
        run=outcome.run,
        run_at=outcome.run_at.astimezone(project.settings.zone),
        severity=outcome.severity,
        state=outcome.state,
        result=outcome.result,
        verdict=_verdict(outcome),
        detail=without_secrets(project, _as_shown(project, entry).detail),
        failing_rows=outcome.failing_rows,
        attempts=outcome.attempts,
    )


def _as_shown(project: Project, entry: Entry[CheckRan]) -> CheckRan:
    """A masked project gives no failing rows at all, though most of their columns may be seen."""
    if not project.masks or entry.event.result == "pass":
        return entry.event
    [whole] = replay(project.unmasked, CheckRan, after=entry.seq - 1, until=entry.seq)
    return masked_outcome(project.unmasked, project.masks, whole.event, entry.seq)


def _verdict(outcome: CheckRan) -> Verdict:
    if outcome.state == "failed":
        return "broken"
    return "passed" if outcome.result == "pass" else "caught"


def _urgency(check: CheckDefinition) -> tuple[int, bool, str]:
    verdict = check.latest.verdict if check.latest else None
    rank = ("broken", "caught", None, "passed").index(verdict)
    return rank, rank < 2 and check.severity != "error", check.name
