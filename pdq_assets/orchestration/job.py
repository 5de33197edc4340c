"""The asset graph, built from a project folder."""

from collections.abc import Mapping
from contextlib import nullcontext
from functools import partial

import dagster as dg

from pdq_assets.alerts.outbox import tell
from pdq_assets.history.events import ContractAdopted
from pdq_assets.orchestration.assets import marts
from pdq_assets.orchestration.assets.checks import asset_checks
from pdq_assets.orchestration.assets.landing import contracts_asset, landed_files, staged_files
from pdq_assets.orchestration.assets.modelling import REGISTRY, modelled_tables, models_asset
from pdq_assets.orchestration.assets.names import QUEUE_TAG, Names
from pdq_assets.orchestration.assets.own_models import OWN_PROJECT, own_models
from pdq_assets.orchestration.assets.profiles import profiles_asset
from pdq_assets.orchestration.assets.rules import rules_asset
from pdq_assets.orchestration.assets.stages import stage_asset
from pdq_assets.orchestration.assets.warehouse import warehouse_asset
from pdq_assets.orchestration.execute import JOB, REBUILD_JOB
from pdq_assets.orchestration.outline import Outline
from pdq_assets.orchestration.pending import pending_decisions, pending_files
from pdq_assets.orchestration.pipeline import stages
from pdq_assets.orchestration.resources import project_resources
from pdq_assets.project.contract import slug
from pdq_assets.project.folder import Project
from pdq_assets.project.own_dbt import OwnDbt
from pdq_assets.project.places import is_bucket
from pdq_assets.stages.checks.running import FOLDER, check_groups
from pdq_assets.stages.landing.contracts import review_contracts
from pdq_assets.warehouse.marts.dbt_process import DbtProcess
from pdq_assets.warehouse.modelling.adoption import expected_blueprint
from pdq_assets.warehouse.modelling.blueprint import Blueprint
from pdq_assets.warehouse.modelling.checking import with_modelled_tables
from pdq_sensors.changes import change_sensor
from pdq_sensors.chores import chore_sensor
from pdq_sensors.schedules import source_schedule

DECISION_SETTLE_SECONDS = 0.3
# How long a sensor's tick goes on looking for work. Dagster starts ticks on a five-second beat, so
# this ends just before one. A longer tick would be slow to notice a new source.
TICK_SECONDS = 9.5
# The UI keeps every line; a terminal needs only what went wrong.
QUIET = {"loggers": {"console": {"config": {"log_level": "WARNING"}}}}


def build_definitions(
    project: Project, outline: Outline | None = None, dbt: DbtProcess | None = None
) -> dg.Definitions:
    """As pdq serves and runs them. A worker has the launcher's outline, in place of its folder."""
    if project.settings.workers:
        project.settings.require_shareable()
        outline = outline or Outline.of(project)
    own, executor = _definitions(project, Names(), outline, QUIET, dbt, TICK_SECONDS)
    return dg.Definitions.merge(own, dg.Definitions(executor=executor))


def hosted_definitions(project: Project, names: Names) -> dg.Definitions:
    """For a team's own Dagster, whose executor, loggers and sensor threads stay its own."""
    return _definitions(project, names)[0]


def _definitions(
    project: Project,
    names: Names,
    outline: Outline | None = None,
    config: Mapping[str, object] | None = None,
    dbt: DbtProcess | None = None,
    tick_seconds: float = 0,
) -> tuple[dg.Definitions, dg.ExecutorDefinition]:
    """With an outline, the jobs run on workers. `dbt` is a process already started for one run."""
    with outline.laid_out(project) if outline else nullcontext(project) as written:
        sources = review_contracts(written).current
        blueprint = expected_blueprint(written, sources)
        own = OwnDbt.read(written.root)
    workers = project.settings.workers if outline else None
    platform = project.settings.warehouse.type
    listed = stages(sources)
    last_stages = {stage.asset for stage in listed} - {a for stage in listed for a in stage.reads}
    # These read the project's folder. Landing also numbers files, one at a time.
    intake = [
        contracts_asset(names),
        *([landed_files(names, sources)] if sources else []),
        rules_asset(names),
        models_asset(names, sources),
    ]
    modelled = modelled_tables(names, project, blueprint)
    teams = [own_models(names, own, platform)] if own else []
    tables = [
        marts.loaded_tables(names, platform),
        marts.dbt_marts(names, platform, own.relations),
        modelled,
        *teams,
    ]
    assets = [
        *intake,
        *([staged_files(names, sources, workers)] if sources else []),
        *(stage_asset(names, stage, workers) for stage in listed),
        profiles_asset(names, sources),
        marts.published_figures(names, sorted(last_stages)),
        *tables,
    ]
    whole_graph = {key for asset in assets for key in asset.keys}
    awaited = [*marts.MART_ASSETS.values(), REGISTRY, *([OWN_PROJECT] if own else [])]
    last = warehouse_asset(names, awaited, whole_graph, own)
    groups = check_groups(sources.values())
    checks = {
        name: asset_checks(names, name, [with_modelled_tables(each, REGISTRY) for each in group])
        for name, group in groups.items()
    }

    executor = dg.in_process_executor  # a process for each step would cost seconds of imports each
    if outline:
        from pdq_assets.orchestration.cluster.dispatch import Placement
        from pdq_assets.orchestration.cluster.executor import celery_executor

        in_launcher = [*intake, *teams, last, checks[FOLDER]]
        if _exports_to_a_folder(project, blueprint):
            in_launcher.append(modelled)
        # The marts and the modelled layers both write the warehouse's registry, so they take turns.
        placement = Placement({asset.op.name for asset in in_launcher}, {modelled.op.name})
        executor = celery_executor(project, outline, placement)

    everything = [*assets, last, *checks.values()]
    jobs = [
        dg.define_asset_job(
            names.of(name),
            _exactly(parts),
            description=description,
            config=config,
            executor_def=executor,
            run_tags={QUEUE_TAG: workers.queue} if workers else {},
        )
        for name, parts, description in (
            (JOB, everything, "From the inbox to the marts."),
            (REBUILD_JOB, [*tables, last], "The warehouse alone, from what is already recorded."),
        )
    ]
    definitions = dg.Definitions(
        assets=[*assets, last],
        asset_checks=list(checks.values()),
        jobs=jobs,
        sensors=_sensors(project, names, sources, tick_seconds),
        schedules=_schedules(project, names, sources),
        resources=project_resources(project, names, dbt, on_workers=bool(outline)),
    )
    return definitions, executor


def _exactly(parts: list[dg.AssetsDefinition]) -> dg.AssetSelection:
    """Not the checks that others put on these assets."""
    assets = dg.AssetSelection.assets(*(key for part in parts for key in part.keys))
    checks = dg.AssetSelection.checks(*(key for part in parts for key in part.check_keys))
    return assets.without_checks() | checks


def _sensors(
    project: Project, names: Names, sources: Mapping[str, ContractAdopted], tick_seconds: float
) -> list[dg.SensorDefinition]:
    sensor = partial(
        change_sensor,
        job_name=names.of(JOB),
        is_running=project.is_running,
        tick_seconds=tick_seconds,
    )
    alerts = chore_sensor(
        name=names.of("alerts"),
        description="Sends alerts, and tries again those that were not delivered.",
        version=lambda: project.log.head(),
        is_running=project.is_running,
        chore=lambda: tell(project, patient=False),
    )
    return [
        *([alerts] if project.settings.alerts else []),
        sensor(
            name=names.of("arrivals"),
            description="Starts one run for all new files once written, or for a late source.",
            pending=lambda: pending_files(project, sources),
            settle_seconds=project.settings.settle_seconds,
        ),
        sensor(
            name=names.of("decisions"),
            description="Starts a run after decisions or requests, so the marts show them.",
            pending=lambda: pending_decisions(project),
            settle_seconds=DECISION_SETTLE_SECONDS,
        ),
    ]


def _schedules(
    project: Project, names: Names, sources: Mapping[str, ContractAdopted]
) -> list[dg.ScheduleDefinition]:
    return [
        source_schedule(
            name=names.of(f"query_{slug(source)}"),
            source=source,
            cron=adopted.contract.query.schedule,
            time_zone=project.settings.time_zone,
            job_name=names.of(JOB),
            is_running=project.is_running,
        )
        for source, adopted in sources.items()
        if adopted.contract.query
    ]


def _exports_to_a_folder(project: Project, blueprint: Blueprint) -> bool:
    exports = any(outlet.publication.export for outlet in blueprint.outlets)
    return exports and not is_bucket(project.settings.warehouse.publish_store)
