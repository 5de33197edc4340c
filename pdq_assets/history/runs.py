"""Runs, and the outcomes of their checks."""

from collections import Counter
from collections.abc import Sequence

from pdq_assets.history.events import CheckRan, RunFailed, RunFinished, RunStarted
from pdq_assets.history.journal import Entry, happened, latest, record, replay
from pdq_assets.project.folder import Project
from pdq_assets.project.wording import counted

YAML_CHECKS = ("contracts_valid", "rules_valid", "models_valid", "dbt_models")


def start_run(project: Project, run: str) -> Entry[RunStarted]:
    """Any step may call this; only the first records anything. Its time is the run's time."""
    started = latest(project, RunStarted, subject=run)
    if started is None:
        record(project, RunStarted(run=run))
        [started] = replay(project, RunStarted, subject=run)
    return started


def has_failed(project: Project) -> bool:
    """Whether a run has, since the last that finished."""
    finished = latest(project, RunFinished)
    return happened(project, RunFailed, after=finished.seq if finished else 0)


def latest_checks(
    project: Project, after: int | None = None, until: int | None = None
) -> list[CheckRan]:
    """Each check's latest outcome since an event; by default, since the last whole run began."""
    if after is None:
        finished = latest(project, RunFinished, until=until)
        after = finished.event.started if finished else 0
    outcomes = {
        entry.event.check: entry.event
        for entry in replay(project, CheckRan, after=after, until=until)
    }
    return worst_first(list(outcomes.values()))


def worst_first(outcomes: Sequence[CheckRan]) -> list[CheckRan]:
    return sorted(outcomes, key=lambda o: (not o.needs_attention, o.result == "pass", o.check))


def headline(outcomes: Sequence[CheckRan]) -> str:
    results = Counter(outcome.result for outcome in outcomes)
    return (
        f"{counted(len(outcomes), 'check')}: {results['pass']} passed,"
        f" {results['fail']} found rows, {results[None]} failed to run."
    )
