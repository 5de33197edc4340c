"""Whether a run is coming, how far it is, or why it failed. Read from the log, without Dagster."""

from dataclasses import dataclass
from typing import Literal

from pdq_assets.history import events
from pdq_assets.history.journal import Entry, happened, latest, replay
from pdq_assets.history.runs import latest_checks
from pdq_assets.orchestration.pending import pending_decisions, setup_digest
from pdq_assets.project.folder import Project
from pdq_assets.queries.catalogue.deliveries import waiting_files
from pdq_assets.stages.checks.catalogue import BUILT_IN
from pdq_assets.stages.landing.contracts import review_contracts
from pdq_assets.warehouse.modelling.adoption import models_are_edited

State = Literal["running", "due", "unfinished", "edited", "finished", "never"]
Attempt = Entry[events.RunStarted | events.RunFailed]

# What a run is doing once it has recorded one of these. A stage with no work records nothing.
_PHASES: tuple[tuple[str, type[events.Event]], ...] = (
    ("Reading the files", events.RunStarted),
    ("Finding transfers, suppliers and links", events.PaymentsBatch),
    ("Categorising", events.LinksBatch),
    ("Checking the figures", events.PredictionsBatch),
    ("Building the marts", events.Published),
)


@dataclass(frozen=True)
class Phase:
    number: int
    of: int
    doing: str


@dataclass(frozen=True)
class Progress:
    state: State
    run: str | None  # Dagster's id of the last one to start
    finished: str | None  # when the last whole run ended, in the project's zone
    phase: Phase | None  # of one that is going
    faults: list[str]  # that stopped the last one


def run_progress(project: Project) -> Progress:
    """A masked project withholds the faults that may quote a cell."""
    own = project.unmasked  # it asks about the warehouse, and shows nothing of any payment
    is_running = own.is_running()  # asked first, since a run may end meanwhile
    started, finished = _last_attempt(own), latest(own, events.RunFinished)
    unfinished = started if started and not (finished and finished.seq > started.seq) else None
    faults = _faults(project, unfinished) if unfinished else []
    state: State
    if is_running:
        state = "running"
    elif _is_asked_for(own, started.seq if started else 0):
        state = "due"
    elif unfinished:
        state = "unfinished"
    elif pending_decisions(own) or waiting_files(own, review_contracts(own).contracts):
        state = "due"
    elif finished is None:
        state = "never"
    else:
        state = "edited" if _has_edits(own, finished.event) else "finished"
    return Progress(
        state,
        started.event.run if started else None,
        f"{finished.at.astimezone(own.settings.zone):%Y-%m-%d %H:%M}" if finished else None,
        _phase(own, unfinished.seq) if is_running and unfinished and not faults else None,
        [] if is_running else faults,
    )


def _last_attempt(project: Project) -> Attempt | None:
    """The last run's start or, if it was refused one, its fault."""
    last: Attempt | None = latest(project, events.RunStarted, events.RunFailed)
    return last and (latest(project, events.RunStarted, subject=last.event.run) or last)


def _phase(project: Project, started: int) -> Phase:
    is_checked = any(o.check == "balance" for o in latest_checks(project, started))
    reached = (
        n for n, (_, kind) in enumerate(_PHASES, 1) if happened(project, kind, after=started)
    )
    number = len(_PHASES) if is_checked else max(reached, default=1)
    return Phase(number, len(_PHASES), _PHASES[number - 1][0])


def _faults(project: Project, run: Attempt) -> list[str]:
    """Where no step broke, a check may have held the rest back."""
    failures = replay(project, events.RunFailed, subject=run.event.run)
    blocking = {check.name for check in BUILT_IN if check.blocking}
    return [entry.event.text for entry in failures] or [
        f"The check {outcome.check} held the figures back. {outcome.detail}"
        for outcome in latest_checks(project, run.seq)
        if outcome.check in blocking and outcome.needs_attention
    ]


def _is_asked_for(project: Project, started: int) -> bool:
    """Whether another run is wanted. Files sent since this one began may have landed in it."""
    sent = latest(project, events.FilesSent)
    if sent and sent.seq > started and not happened(project, events.FileLanded, after=sent.seq):
        return True
    asked = (events.RunRequested, events.Decision, events.DecisionUndone, events.FileRetried)
    return happened(project, *asked, after=started)


def _has_edits(project: Project, finished: events.RunFinished) -> bool:
    """Edited rules do not count here, since they are adopted on their own page."""
    return bool(
        review_contracts(project).edited
        or models_are_edited(project)
        or finished.setup != setup_digest(project)
    )
