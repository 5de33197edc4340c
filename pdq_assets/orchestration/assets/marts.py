"""The published figures, the tables loaded from them, and the dbt marts built from those."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import dagster as dg

from pdq_assets.history.events import Decision, DecisionUndone, Published
from pdq_assets.history.journal import record_all
from pdq_assets.history.runs import start_run
from pdq_assets.history.sensitive import guarded_contracts
from pdq_assets.orchestration.assets.checks import check_result
from pdq_assets.orchestration.assets.modelled_tables import (
    describe_tables,
    table_asset,
    trace_of,
    warehouse_version,
)
from pdq_assets.orchestration.assets.modelling import MODELS
from pdq_assets.orchestration.assets.names import DBT, Names, materialized
from pdq_assets.orchestration.faults import withholding_values
from pdq_assets.orchestration.summaries import Metadata, version_after
from pdq_assets.orchestration.upgrading import publish_and_explain
from pdq_assets.project.money import by_currency
from pdq_assets.warehouse.marts.building import Build
from pdq_assets.warehouse.marts.dbt_outcomes import test_outcomes
from pdq_assets.warehouse.marts.designs import mart_designs
from pdq_assets.warehouse.marts.figures import load_figures
from pdq_assets.warehouse.marts.loaded import DESCRIPTIONS, loaded_definitions
from pdq_assets.warehouse.modelling.deploying import deploy
from pdq_resources.errors import PdqError
from pdq_resources.warehouses.definition import LOADED, MARTS, TableDefinition
from pdq_resources.warehouses.registry import Registry
from pdq_resources.warehouses.session import Session

PUBLISHED = "published_figures"
MART_ASSETS = {mart.name: f"{MARTS}/{mart.name}" for mart in mart_designs()}


def published_figures(names: Names, stages: Iterable[str]) -> dg.AssetsDefinition:
    about = "The moment that reports start to show this run. Everything after it can be rebuilt."

    @names.asset(names.spec(PUBLISHED, stages, "marts", about))
    def published(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
        project = names.project(context)
        entry = publish_and_explain(project)
        metadata = {"event": entry.seq, "files missing": len(entry.event.missing_files)}
        return materialized(version_after(project, Published, Decision, DecisionUndone), metadata)

    return published


def loaded_tables(names: Names, platform: str) -> dg.AssetsDefinition:
    specs = [
        names.spec(f"{LOADED}/{table}", [PUBLISHED, MODELS], "marts", text, [platform])
        for table, text in DESCRIPTIONS.items()
    ]

    @dg.multi_asset(specs=specs, **names.step("loaded_tables"))
    def load(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult[None]]:
        project = names.project(context)
        tables = loaded_definitions(
            guarded_contracts(project).values(), project.settings.governance
        )
        with withholding_values(project), project.warehouse.session(trace_of(context)) as session:
            registry = Registry(session)
            deploy(project, registry, tables, [LOADED])
            load_figures(project, registry, tables)
            described = describe_tables(session, tables)
        version = warehouse_version(project)
        for table, metadata in described.items():
            yield materialized(version, metadata, asset_key=names.key(table_asset(table)))

    return load


def dbt_marts(names: Names, platform: str, own: Collection[str]) -> dg.AssetsDefinition:
    keys = {name: names.key(asset) for name, asset in MART_ASSETS.items()}
    specs = [
        names.spec(
            MART_ASSETS[mart.name],
            map(table_asset, mart.inputs),
            "marts",
            mart.description,
            ["dbt", platform],
            skippable=True,
        )
        for mart in mart_designs()
    ]
    tests = {
        test: dg.AssetCheckSpec(test, asset=keys[mart.name])
        for mart in mart_designs()
        for test in mart.tests
    }

    @dg.multi_asset(
        specs=specs,
        check_specs=list(tests.values()),
        can_subset=True,
        **names.step("dbt_marts", DBT),
    )
    def build(context: dg.AssetExecutionContext) -> Iterator[Any]:
        project, trace = names.project(context), trace_of(context)
        assets, checks = context.selected_asset_keys, context.selected_asset_check_keys
        job = Build(project, [name for name, key in keys.items() if key in assets], trace, own)
        to_test = [t for t, spec in tests.items() if spec.key in checks or spec.asset_key in assets]
        done = job.run(getattr(context.resources, names.resource(DBT)), to_test)
        outcomes = test_outcomes(project, done.results, start_run(project, context.run.run_id))
        record_all(project, outcomes.values())
        with project.warehouse.session(trace) as session:
            described = _describe(session, job.finish(session, done))
        version = warehouse_version(project)
        for name, metadata in described.items():
            yield materialized(version, metadata, asset_key=keys[name])
        for test, outcome in outcomes.items():
            if outcome.state == "completed" and tests[test].key in checks:
                yield check_result(project, outcome, tests[test].key)
        if done.fault:
            raise PdqError(f"dbt could not finish the marts.\n{done.fault}")

    return build


def _describe(session: Session, marts: Sequence[TableDefinition]) -> dict[str, Metadata]:
    described = describe_tables(session, marts)
    for table in marts:
        if table.name.startswith("spending") and not any(c.sensitive for c in table.columns):
            name = session.sql.qualified(table)
            query = f"SELECT currency, SUM(amount) FROM {name} GROUP BY currency"
            totals: dict[str, Any] = dict(session.rows(query, "inspect", table.id))
            described[table.id]["spending: total"] = by_currency(totals)
    return {table.name: described[table.id] for table in marts}
