"""Starts a run in Dagster, tells of its steps as they come, and words its faults."""

import logging
import warnings
from collections.abc import Iterable, Iterator

import dagster as dg

from pdq_assets.internals.dagster_core import InMemoryJob, execute_run_iterator
from pdq_assets.orchestration.assets.names import Names
from pdq_assets.orchestration.faults import in_words
from pdq_assets.orchestration.home import dagster_instance
from pdq_assets.orchestration.job import build_definitions
from pdq_assets.orchestration.pipeline import LANDED, STAGED, stages
from pdq_assets.project.folder import Project, messages
from pdq_assets.warehouse.marts.dbt_process import DbtProcess

_SILENT = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}

_WAREHOUSE_NEWS = {
    "loaded_tables": "Loading the warehouse",
    "modelled_tables": "Loading the modelled layers",
    "dbt_marts": "Building the marts",
    "own_models": "Building your dbt models",
}


def follow_run(project: Project, job_name: str, dbt: DbtProcess | None) -> list[str]:
    warnings.simplefilter("ignore")
    logging.getLogger("dagster").disabled = True
    definitions = build_definitions(project, dbt=dbt)
    job = definitions.resolve_job_def(job_name)
    with dagster_instance(project) as instance:
        run = instance.create_run_for_job(job, run_config=_SILENT, tags=job.run_tags)
        events = _announcing(execute_run_iterator(InMemoryJob(job), run, instance))
        failures = [event for event in events if event.is_step_failure or event.is_job_failure]
    checks = {check.op.name for check in definitions.asset_checks or ()}
    faults = []
    for event in failures:
        if event.is_step_failure and event.step_key not in checks:
            faults.append(in_words(f"The step {event.step_key}", event.step_failure_data.error))
        elif event.is_job_failure and not event.job_failure_data.first_step_failure_event:
            faults.append(in_words("The run", event.job_failure_data.error))
    return list(dict.fromkeys(faults))  # every block of a stage may meet the same fault


def _announcing(events: Iterable[dg.DagsterEvent]) -> Iterator[dg.DagsterEvent]:
    """A step on a worker is announced when it is handed out, which is its first event."""
    by_asset = {
        LANDED: "Landing new files",
        STAGED: "Staging their rows",
        **{stage.asset: stage.news for stage in stages(())},
        "rules": "Reading the rules",
    }
    news = {Names().of(asset): text for asset, text in by_asset.items()} | _WAREHOUSE_NEWS
    for event in events:
        step = (event.step_key or "").partition(".")[0]
        if step in news and not event.is_step_skipped:
            messages.info("%s", news.pop(step))
        yield event
