"""Runs: their progress for every page's margin, why one failed, and the warehouse's plan."""

from collections import Counter
from dataclasses import replace

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel

from pdq_assets.alerts.outbox import undelivered
from pdq_assets.console.context import Admin, CurrentProject, LastValidProject, Viewer, render
from pdq_assets.console.remedies import on_screen
from pdq_assets.history.events import RunRequested
from pdq_assets.history.journal import digest, person, record
from pdq_assets.orchestration.progress import Progress, run_progress
from pdq_assets.project.folder import Project
from pdq_assets.queries.catalogue.secrets import without_secrets
from pdq_assets.warehouse.marts.upkeep import approve_changes, planned_steps
from pdq_assets.warehouse.modelling.deploying import unapproved
from pdq_assets.warehouse.modelling.planning import MigrationStep
from pdq_assets.warehouse.taking_over import take_over
from pdq_resources.errors import PdqError
from pdq_resources.marks import HOW_TO_TAKE_OVER

router = APIRouter(prefix="/runs")

MARGIN_CHARACTERS = 160


class Approval(BaseModel):
    changes: str  # a digest of those that were on screen


@router.get("/progress")
def progress(project: LastValidProject, _: Viewer) -> Progress:
    """The margin has room for the start of one fault."""
    found = run_progress(project)
    said = [on_screen(fault.partition("\n")[0]) for fault in found.faults[:1]]
    cut = [t if len(t) <= MARGIN_CHARACTERS else f"{t[:MARGIN_CHARACTERS]}…" for t in said]
    return replace(found, faults=cut)


@router.post("")
def ask(project: CurrentProject, _: Admin) -> Progress:
    """A sensor starts it, so that it takes its turn with the others."""
    record(project, RunRequested(), person())
    return progress(project, _)


@router.get("")
def page(request: Request, project: CurrentProject, visitor: Viewer) -> Response:
    found = run_progress(project)
    steps, waiting, plan_fault = None, list[MigrationStep](), ""
    if visitor.may("admin") and found.state != "running":  # a plan would wait for the run
        try:
            steps, waiting = _plan(project)
        except PdqError as error:
            plan_fault = without_secrets(project, str(error))
    return render(
        request,
        "runs.html",
        progress=found,
        undelivered=Counter(n.detail for n in undelivered(project) if n.state == "failed"),
        steps=steps,
        waiting=waiting,
        changes=_digest(waiting),
        plan_fault=plan_fault,
        can_take_over=_was_refused_a_place(found),
    )


@router.post("/approve")
def approve(approval: Approval, project: CurrentProject, _: Admin) -> dict[str, str]:
    waiting = _plan(project)[1]
    if not waiting or _digest(waiting) != approval.changes:
        raise HTTPException(409, "The plan has changed since this page was loaded. Reload it.")
    approve_changes(project, waiting)
    record(project, RunRequested(), person())
    return {"message": "Approved. A run will apply it."}


@router.post("/take-over")
def take_its_place(project: CurrentProject, _: Admin) -> dict[str, str]:
    if not _was_refused_a_place(run_progress(project)):
        raise HTTPException(409, "The last run was refused no place, so nothing was taken over.")
    take_over(Project(project.root))  # the console's own must go on refusing others' places
    return {"message": "Taken over. A run will load the warehouse afresh."}


def _was_refused_a_place(found: Progress) -> bool:
    return any(HOW_TO_TAKE_OVER in fault for fault in found.faults)


def _plan(project: Project) -> tuple[list[MigrationStep], list[MigrationStep]]:
    """Every step, and those that wait for approval."""
    steps = planned_steps(project)
    return steps, unapproved(project, steps)


def _digest(steps: list[MigrationStep]) -> str:
    return digest([step.id for step in steps])
