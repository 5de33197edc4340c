"""Dagster's own storage for a project. It can be deleted: the event log is the truth."""

import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from pdq_assets.project import yaml_file
from pdq_assets.project.folder import Project
from pdq_resources.event_log_postgres import DAGSTER_SCHEMA
from pdq_resources.files import temporary_folder

if TYPE_CHECKING:
    import dagster as dg

PROJECT_VARIABLE = "PDQ_PROJECT"
_DATABASE_VARIABLE = "PDQ_DAGSTER_DATABASE"

_INSTANCE = {
    "telemetry": {"enabled": False},
    "nux": {"enabled": False},
    # Runs queue on the project's lock, which a killed run cannot go on holding.
    "run_coordinator": {
        "module": "dagster._core.run_coordinator",
        "class": "DefaultRunCoordinator",
    },
    "run_launcher": {"module": "pdq_assets.internals.launcher", "class": "LeftForTheRunner"},
    "sensors": {"use_threads": True, "num_workers": 4},  # a tick lasts, and must not hold up others
    "retention": {"sensor": {"purge_after_days": {"skipped": 1}}},
    # Capturing output starts two processes for each run.
    "compute_logs": {
        "module": "dagster._core.storage.noop_compute_log_manager",
        "class": "NoOpComputeLogManager",
    },
}


@contextmanager
def dagster_home(project: Project) -> Iterator[Path]:
    """With workers, it also sets a variable that the processes which use the folder need."""
    project.settings.require_shareable()
    home = project.state / "dagster"
    home.mkdir(parents=True, exist_ok=True)
    config, text = home / "dagster.yaml", yaml_file.dump(_INSTANCE | _storage(project, home))
    if not config.exists() or config.read_text(encoding="utf-8") != text:
        config.write_text(text, encoding="utf-8")
    if glob.escape(str(home)) == str(home):
        yield home
        return
    # Dagster finds its settings by a glob, and would miss them here and turn telemetry on.
    with temporary_folder() as folder:
        (folder / "dagster").symlink_to(home)
        yield folder / "dagster"


@contextmanager
def dagster_instance(project: Project) -> Iterator["dg.DagsterInstance"]:
    import dagster as dg

    with dagster_home(project) as home, dg.DagsterInstance.from_config(str(home)) as instance:
        if project.settings.workers:  # or PostgreSQL would be connected to for each event
            instance.optimize_for_webserver(statement_timeout=0, pool_recycle=60, max_overflow=4)
        yield instance


def _storage(project: Project, home: Path) -> dict[str, object]:
    if project.settings.workers:
        os.environ[_DATABASE_VARIABLE] = project.shared_log.database.for_sqlalchemy(DAGSTER_SCHEMA)
        return {"storage": {"postgres": {"postgres_url": {"env": _DATABASE_VARIABLE}}}}
    events = {"module": "pdq_assets.internals.event_storage", "class": "EventStorage"}
    return {"event_log_storage": {**events, "config": {"base_dir": str(home / "history")}}}
