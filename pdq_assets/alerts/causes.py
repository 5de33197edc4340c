"""What needs a person now. An alert holds only pdq's words and the names in the project's YAML:
never a cell, an amount, a file's name or an error's text."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple
from urllib.parse import quote

from pdq_assets.history.adopted import adopted_contracts
from pdq_assets.history.deliveries import deliveries
from pdq_assets.history.events import MonthClosed, RunFinished
from pdq_assets.history.journal import digest, happened, latest
from pdq_assets.history.runs import has_failed, latest_checks
from pdq_assets.model.view import open_view
from pdq_assets.project.folder import Project
from pdq_assets.queries.reports.closing import restatements
from pdq_assets.stages.landing.overdue import overdue_sources

_TOLD_ONE_BY_ONE = ("parked_files", "overdue")


class AlertCause(NamedTuple):
    name: str  # the same for as long as it is the same trouble
    text: str
    page: str


def failed_run(project: Project) -> AlertCause:
    """All failures until a run finishes are one."""
    finished = latest(project, RunFinished)
    return AlertCause(f"run after {finished.seq if finished else 0}", "A run failed.", "/runs")


def standing_causes(project: Project) -> Iterator[AlertCause]:
    if has_failed(project):
        yield failed_run(project)
    yield from _checks(project)
    yield from _files(project)
    yield from _restated_months(project)


def _checks(project: Project) -> Iterator[AlertCause]:
    for outcome in latest_checks(project):
        is_broken, name = outcome.state == "failed", outcome.check
        if is_broken or (outcome.needs_attention and name not in _TOLD_ONE_BY_ONE):
            text = f"The check {name} {'could not run' if is_broken else 'failed'}."
            yield AlertCause(f"check {name} {outcome.state}", text, f"/checks/{quote(name)}")


def _files(project: Project) -> Iterator[AlertCause]:
    known = deliveries(project)
    for parked in (delivery for delivery in known if delivery.state == "parked"):
        text = f"A file of {parked.source} is parked, so the report lacks it."
        yield AlertCause(f"parked {parked.number}", text, f"/deliveries/{parked.number}")
    for late in overdue_sources(project, adopted_contracts(project), known):
        text = f"{late.source} is overdue: a file was due by {late.due_at:%Y-%m-%d %H:%M}."
        yield AlertCause(f"overdue {late.source} {late.last_at}", text, "/checks/overdue")


def _restated_months(project: Project) -> Iterator[AlertCause]:
    if not happened(project, MonthClosed, after=0):
        return
    moved: dict[str, list[tuple[str, Decimal]]] = defaultdict(list)
    with open_view(project) as view:
        for each in restatements(view):
            moved[each.month] += [(each.currency, by)] if (by := each.difference.amount) else []
    for month, amounts in moved.items():
        # It is news again if the total moves again. The digest is too short to give that away.
        name = f"restated {month} {digest([(c, a.normalize()) for c, a in amounts])[:4]}"
        page = f"/report/changes?since={month}&month={month}"
        yield AlertCause(name, f"The closed month {month} has been restated.", page)
