"""Carries out the runs that Dagster launches under `pdq up`, with everything loaded beforehand.

A new process for each run would spend longer on loading Dagster and dbt than a small run takes.
"""

import os
import pkgutil
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path

import dagster as dg

from pdq_assets import stages
from pdq_assets.history.events import RunStarted
from pdq_assets.history.journal import happened, latest
from pdq_assets.internals.dagster_core import InMemoryJob, execute_run_iterator
from pdq_assets.orchestration.execute import started_dbt
from pdq_assets.orchestration.fault_log import record_fault, recording_faults
from pdq_assets.orchestration.home import PROJECT_VARIABLE, dagster_instance
from pdq_assets.orchestration.job import build_definitions
from pdq_assets.project.folder import Project
from pdq_assets.warehouse.marts.dbt_process import DbtProcess
from pdq_resources.errors import PdqError

LOOK_SECONDS = 0.1
CANCEL_LOOK_SECONDS = 1
MOST_RUNS = 50  # then `pdq up` starts another runner, so that nothing piles up in memory
KILLED = "The run was killed, perhaps for want of memory. The next run carries on."
Status = dg.DagsterRunStatus


def main() -> None:
    root, parent = Path(os.environ[PROJECT_VARIABLE]), os.getppid()
    for module in pkgutil.walk_packages(stages.__path__, f"{stages.__name__}."):
        with suppress(ImportError):  # of an extra that is not installed
            import_module(module.name)
    with dagster_instance(Project(root)) as instance:
        for _ in range(MOST_RUNS):
            project = Project(root)
            _close_killed_runs(project, instance)
            seen = project.log.head()
            with started_dbt(project) as dbt:
                while not (waiting := _runs(instance, Status.STARTING)):
                    if os.getppid() != parent:
                        return
                    time.sleep(LOOK_SECONDS)
                # Another process's run, such as `pdq rebuild`, may have outdated what dbt parsed.
                is_stale = happened(project, RunStarted, after=seen)
                _carry_out(project, instance, waiting[0], None if is_stale else dbt)


def _runs(instance: dg.DagsterInstance, *statuses: Status) -> list[dg.DagsterRun]:
    return list(instance.get_runs(dg.RunsFilter(statuses=list(statuses)), ascending=True))


def _close_killed_runs(project: Project, instance: dg.DagsterInstance) -> None:
    for run in _runs(instance, Status.STARTED, Status.CANCELING):
        if not project.is_running() and _status(instance, run) == run.status:
            instance.report_run_failed(run, KILLED)
            last = latest(project, RunStarted)
            if run.status == Status.STARTED and last and last.event.run == run.run_id:
                record_fault(project, run.run_id, KILLED)


def _carry_out(
    earlier: Project, instance: dg.DagsterInstance, run: dg.DagsterRun, dbt: DbtProcess | None
) -> None:
    try:
        with recording_faults(earlier, run.run_id):
            project = Project(earlier.root)
            dbt = dbt if project.settings == earlier.settings else None
            job = build_definitions(project, dbt=dbt).get_repository_def().get_job(run.job_name)
        events = execute_run_iterator(InMemoryJob(job), run, instance)
    except Exception as error:  # a run left as starting would be taken up again, for ever
        instance.report_run_failed(run, str(error))
        return
    with _cancellable(instance, run):
        for _ in events:
            pass


@contextmanager
def _cancellable(instance: dg.DagsterInstance, run: dg.DagsterRun) -> Iterator[None]:
    """Interrupts the run if a person terminates it in the UI."""
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(CANCEL_LOOK_SECONDS):
            if _status(instance, run) == Status.CANCELING:
                os.kill(os.getpid(), signal.SIGINT)
                return

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def _status(instance: dg.DagsterInstance, run: dg.DagsterRun) -> Status | None:
    current = instance.get_run_by_id(run.run_id)
    return current.status if current else None


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    try:
        main()
    except KeyboardInterrupt:
        pass
    except PdqError as error:
        sys.exit(str(error))
