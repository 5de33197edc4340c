"""The models in force, and an asset for each table of the modelled layers."""

from collections.abc import Iterable, Iterator
from functools import partial

import dagster as dg

from pdq_assets.history.events import ModelsAdopted, RunStarted
from pdq_assets.history.journal import Entry, record_all
from pdq_assets.history.runs import start_run
from pdq_assets.internals.dagster_outputs import list_outputs_once
from pdq_assets.orchestration.assets.checks import check_result
from pdq_assets.orchestration.assets.modelled_tables import (
    describe_tables,
    table_asset,
    trace_of,
    warehouse_version,
)
from pdq_assets.orchestration.assets.names import Names, materialized
from pdq_assets.orchestration.assets.warehouse import WAREHOUSE
from pdq_assets.orchestration.fault_log import record_fault
from pdq_assets.orchestration.faults import withholding_values
from pdq_assets.orchestration.pipeline import staged_asset
from pdq_assets.orchestration.summaries import ROW_COUNT, version_after
from pdq_assets.project.folder import Project
from pdq_assets.project.settings import Severity
from pdq_assets.stages.checks.check import Finding, listed, outcome_of
from pdq_assets.warehouse.modelling.adoption import adopt_models, adopted_blueprint, adopted_models
from pdq_assets.warehouse.modelling.blueprint import Blueprint
from pdq_assets.warehouse.modelling.key_checks import check_keys, unenforced_keys
from pdq_assets.warehouse.modelling.loading import build_layers
from pdq_resources.errors import PdqError, without_values
from pdq_resources.warehouses.definition import LOADED, TableDefinition
from pdq_resources.warehouses.registry import DEFINITIONS

MODELS, MODELS_VALID, KEYS_HOLD = "models", "models_valid", "keys"
REGISTRY = table_asset(DEFINITIONS.id)


def models_asset(names: Names, sources: Iterable[str]) -> dg.AssetsDefinition:
    about = "The core models in force. Edits in `models/` are adopted here."
    spec = names.spec(MODELS, ["contracts", *map(staged_asset, sources)], "core", about, ["yaml"])
    adopted = "The edited models were adopted. A bad set is refused, and the last good one stays."
    valid = dg.AssetCheckSpec(MODELS_VALID, asset=spec.key, description=adopted)

    @names.asset(spec, check_specs=[valid])
    def models(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult[None]]:
        project = names.project(context)
        run = start_run(project, context.run.run_id)
        outcome = outcome_of(project, MODELS_VALID, "error", partial(_adopt, project), run)
        record_all(project, [outcome])
        texts = {n: dg.MetadataValue.text(t) for n, t in adopted_models(project).texts.items()}
        yield materialized(
            version_after(project, ModelsAdopted),
            {ROW_COUNT: len(texts), **texts},
            check_results=[check_result(project, outcome, valid.key)],
        )

    return models


def _adopt(project: Project) -> Finding:
    try:
        adopt_models(project)
    except PdqError as refusal:
        return listed([{"refused": str(refusal)}], str(refusal))
    return listed([], "")


def modelled_tables(names: Names, project: Project, expected: Blueprint) -> dg.AssetsDefinition:
    """One step for all. A table that the run's own files bring is reported, with no spec yet."""
    settings = project.settings.warehouse
    has_checks = partial(unenforced_keys, project.warehouse.sql, development=settings.development)
    staged = {source.published.id: staged_asset(name) for name, source in expected.sources.items()}
    checked = {table.id for table in expected.tables if has_checks(table)}
    # It lists the loaded tables too, so two steps never set up the registry at once.
    registry = names.spec(
        REGISTRY,
        [MODELS, f"{LOADED}/publication"],
        "published",
        "The definitions deployed in the warehouse, which `pdq plan` compares with.",
        [settings.type],
    )
    tables = {
        table.id: names.spec(
            table_asset(table.id),
            [*map(table_asset, table.inputs), *[REGISTRY] * table.is_view]
            or [REGISTRY, *filter(None, [staged.get(table.id)])],
            table.layer,
            table.comment or None,
            [settings.type],
            skippable=True,
        )
        for table in expected.tables
    }
    described = "The keys that the platform does not enforce hold."
    checks = [
        dg.AssetCheckSpec(KEYS_HOLD, asset=tables[name].key, description=described)
        for name in sorted(checked)
    ]

    @dg.multi_asset(
        specs=[registry, *tables.values()],
        check_specs=checks,
        can_subset=True,
        **names.step("modelled_tables"),
    )
    def build(
        context: dg.AssetExecutionContext,
    ) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult | dg.AssetMaterialization]:
        project = names.project(context)
        run = start_run(project, context.run.run_id)
        list_outputs_once(context.op_execution_context)
        try:
            yield from build_all(context, project, run)
        except Exception as error:
            if names.key(WAREHOUSE) not in context.job_def.asset_layer.selected_asset_keys:
                raise
            # To fail here would skip the last step, and keep the marts from their readers.
            fault = str(error) if isinstance(error, PdqError) else _unforeseen(context, error)
            record_fault(project, run.event.run, fault)
            version = warehouse_version(project)
            yield materialized(version, {"stopped by": fault}, asset_key=registry.key)

    def build_all(
        context: dg.AssetExecutionContext, project: Project, run: Entry[RunStarted]
    ) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult | dg.AssetMaterialization]:
        blueprint = adopted_blueprint(project)
        with withholding_values(project), project.warehouse.session(trace_of(context)) as session:
            loaded = build_layers(project, session, blueprint)
            metadata = describe_tables(session, blueprint.tables)
            outcomes = {
                table.id: outcome_of(
                    project,
                    f"{table.id}.{KEYS_HOLD}",
                    _severity(table),
                    partial(check_keys, session, table),
                    run,
                )
                for table in blueprint.tables
                if has_checks(table)
            }
        record_all(project, outcomes.values())
        version = warehouse_version(project)
        if registry.key in context.selected_asset_keys:
            counts = {"tables": len(blueprint.tables), "tables loaded": len(loaded)}
            yield materialized(version, counts, asset_key=registry.key)
        for name in metadata.keys() - tables.keys():
            yield dg.AssetMaterialization(names.key(table_asset(name)), metadata=metadata[name])
        for name, spec in tables.items():
            if name in metadata and spec.key in context.selected_asset_keys:
                yield materialized(version, metadata[name], asset_key=spec.key)
            check = dg.AssetCheckKey(spec.key, KEYS_HOLD)
            if name in outcomes and check in context.selected_asset_check_keys:
                yield check_result(project, outcomes[name], check)

    return build


def _unforeseen(context: dg.AssetExecutionContext, error: Exception) -> str:
    context.log.exception("The modelled layers failed.")
    return f"The modelled layers failed ({type(error).__name__}: {without_values(str(error))})."


def _severity(table: TableDefinition) -> Severity:
    return "warning" if all(key.advisory for key in table.keys) else "error"
