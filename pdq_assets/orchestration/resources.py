"""A run's Dagster resources. The first three start from pdq.yaml, and run config overrules it."""

import json
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import dagster as dg

from pdq_assets.history.journal import digest
from pdq_assets.history.runs import start_run
from pdq_assets.orchestration.assets.names import DBT, IO_MANAGER, PROJECT, Names
from pdq_assets.orchestration.fault_log import recording_faults
from pdq_assets.orchestration.faults import record_step_faults
from pdq_assets.project import yaml_file
from pdq_assets.project.folder import Project
from pdq_assets.warehouse.marts.dbt_process import DbtProcess
from pdq_resources.errors import PdqError


class EventLogResource(dg.ConfigurableResource[Any]):
    """The event log: a SQLite file, or PostgreSQL. It is `event_log` in pdq.yaml."""

    setting: str


class ObjectStoreResource(dg.ConfigurableResource[Any]):
    """Raw files, batches and models: a folder or a bucket. It is `object_store` in pdq.yaml."""

    setting: str


class WarehouseResource(dg.ConfigurableResource[Any]):
    """Where the marts are built. It is `warehouse` in pdq.yaml, and holds no secret."""

    setting: dict[str, Any]


def project_resources(
    project: Project, names: Names, started: DbtProcess | None, *, on_workers: bool
) -> dict[str, Any]:
    settings, warehouse = project.settings, project.settings.warehouse
    places: dict[str, Any] = {
        "event_log": EventLogResource(setting=settings.event_log),
        "object_store": ObjectStoreResource(setting=settings.object_store),
        "warehouse": WarehouseResource(setting=warehouse.model_dump(exclude_none=True)),
    }
    needs_project = {names.resource(PROJECT)}

    @dg.resource(required_resource_keys=set(map(names.resource, places)))
    def locked_project(context: dg.InitResourceContext) -> Iterator[Project]:
        """The project, held by one run at a time. The run sees every decision made before it."""
        given = {name: getattr(context.resources, names.resource(name)).setting for name in places}
        held = project
        if any(given[name] != place.setting for name, place in places.items()):
            written = settings.model_dump(mode="json", by_alias=True, exclude_unset=True)
            held = Project(project.root, yaml_file.dump(written | given))
        recording = recording_faults(held, context.run.run_id) if context.run else nullcontext()
        with recording, held.run_lock():
            if context.run:
                start_run(held, context.run.run_id)
            yield held
            if context.run and context.instance:
                record_step_faults(held, names, context.instance, context.run.run_id)

    @dg.resource(required_resource_keys=needs_project)
    def dbt(context: dg.InitResourceContext) -> Iterator[DbtProcess]:
        """dbt's process, which gets ready on another core while the stages run."""
        with nullcontext(started) if started else DbtProcess(names.project(context)) as process:
            yield process

    @dg.io_manager(description="Takes blocks and their outcomes from step to step, as JSON.")
    def io_manager() -> dg.IOManager:
        if on_workers:
            tickets = project.shared_log.tickets
            return _JsonIOManager(tickets.hand_over, tickets.handed_over)
        folder = project.state / IO_MANAGER
        return _JsonIOManager(partial(_write, folder), partial(_read, folder))

    own = {PROJECT: locked_project, DBT: dbt, IO_MANAGER: io_manager}
    return {names.resource(name): resource for name, resource in (places | own).items()}


class _JsonIOManager(dg.IOManager):
    def __init__(self, put: Callable[[str, str], None], get: Callable[[str], str | None]) -> None:
        self._put, self._get = put, get

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        self._put("/".join(context.get_identifier()), json.dumps(obj))

    def load_input(self, context: dg.InputContext) -> Any:
        value = self._get("/".join(context.get_identifier()))
        if value is None:
            raise PdqError(
                "Blocks last only as long as the run that planned them",
                remedy="Start a whole run: it does only what is left to do.",
            )
        return json.loads(value)


def _write(folder: Path, name: str, text: str) -> None:
    """In files, since a team's own executor may give each step a process."""
    folder.mkdir(exist_ok=True)
    (folder / digest(name)).write_text(text, encoding="utf-8")


def _read(folder: Path, name: str) -> str | None:
    path = folder / digest(name)
    return path.read_text(encoding="utf-8") if path.exists() else None
