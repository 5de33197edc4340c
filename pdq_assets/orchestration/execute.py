"""Runs a job once: in this process or, if the project has workers, from it."""

import shutil
from contextlib import AbstractContextManager, nullcontext

from pdq_assets.orchestration.pending import may_move_figures
from pdq_assets.project.folder import Project
from pdq_assets.warehouse.marts.dbt_process import DbtProcess

JOB = "bring_up_to_date"
REBUILD_JOB = "rebuild_warehouse"


def rebuild_warehouse(project: Project) -> list[str]:
    """The copy that BI tools read stays until its successor is whole."""
    _require_workers(project)
    project.warehouse.reset()
    shutil.rmtree(project.state / "cache", ignore_errors=True)
    return _execute(project, REBUILD_JOB, needs_dbt=True)


def run_graph(project: Project) -> list[str]:
    """Gives a message for each step that broke. Checks report through their own records."""
    _require_workers(project)
    return _execute(project, JOB, needs_dbt=may_move_figures(project))


def started_dbt(
    project: Project, *, ahead: bool = True
) -> AbstractContextManager[DbtProcess | None]:
    """For one run. With workers, the one that builds the marts starts its own."""
    return nullcontext() if project.settings.workers else DbtProcess(project, ahead=ahead)


def _require_workers(project: Project) -> None:
    if project.settings.workers:
        from pdq_assets.orchestration.cluster.broker import Broker

        with Broker(project) as broker:
            broker.require_workers()


def _execute(project: Project, job_name: str, *, needs_dbt: bool) -> list[str]:
    # dbt and Dagster each take seconds to load, so they load side by side.
    with started_dbt(project, ahead=needs_dbt) as dbt:
        from pdq_assets.orchestration.following import follow_run

        return follow_run(project, job_name, dbt)
