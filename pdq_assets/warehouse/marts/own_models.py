"""Builds and tests a team's own dbt models, after the marts. Their faults are only checks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pdq_assets.history.events import CheckRan, RunStarted
from pdq_assets.history.journal import Entry
from pdq_assets.history.sensitive import guarded_contracts
from pdq_assets.project.folder import Project
from pdq_assets.project.own_dbt import DBT_FOLDER, OwnDbt
from pdq_assets.stages.checks.check import Finding, outcome_of
from pdq_assets.warehouse.marts.building import mart_definitions
from pdq_assets.warehouse.marts.built import govern_marts
from pdq_assets.warehouse.marts.dbt_outcomes import test_outcomes
from pdq_assets.warehouse.marts.dbt_process import DbtProcess, NodeResult
from pdq_assets.warehouse.marts.dbt_project import dbt_environment
from pdq_assets.warehouse.marts.own_access import may_be_sensitive
from pdq_assets.warehouse.marts.own_project import STUBS, lay_out
from pdq_resources.errors import PdqError
from pdq_resources.warehouses.definition import MARTS, Column, TableDefinition
from pdq_resources.warehouses.registry import Registry
from pdq_resources.warehouses.session import Session
from pdq_resources.warehouses.tracing import Trace

MODELS_BUILT = "dbt_models"
TIME_LIMIT_SECONDS = 3600


@dataclass(frozen=True)
class OwnBuild:
    tables: Sequence[TableDefinition]  # that were built
    built: CheckRan
    tests: Sequence[CheckRan]


def build_own_models(
    project: Project, own: OwnDbt, trace: Trace, run: Entry[RunStarted]
) -> OwnBuild:
    """Never raises."""
    tables: list[TableDefinition] = []
    results: list[NodeResult] = []

    def build() -> Finding:
        try:
            source = lay_out(project, own)
        except PdqError as refusal:
            return _refused(str(refusal))
        with project.warehouse.session(trace) as session:
            names = (TableDefinition(layer=MARTS, name=name, columns=()) for name in own.relations)
            Registry(session).claim_marts(names)
        has_masks = any(contract.sensitive for contract in guarded_contracts(project).values())
        variables = dbt_environment(project, trace, has_masks=has_masks)
        variables["PDQ_DBT_BESIDE"] = "payments"
        with DbtProcess(project, source, variables) as dbt:
            chosen = [f"path:{DBT_FOLDER}", "--exclude", f"path:{STUBS}", "--full-refresh"]
            done = dbt.build(chosen, variables, TIME_LIMIT_SECONDS)
        if not done.is_parsed:
            return _refused(done.fault)
        results.extend(done.results)
        with project.warehouse.session(trace) as session:
            tables.extend(_govern(project, session, results, has_masks=has_masks))
        is_a_tests_alone = results and all(r.kind == "test" for r in results if r.is_broken)
        if done.fault and not is_a_tests_alone:
            raise PdqError(done.fault.replace("\n\n", "\n"))
        skipped = [r.name for r in results if r.status == "skipped" and r.kind != "test"]
        return Finding(len(skipped), (), f"Not built, since a test failed: {', '.join(skipped)}.")

    built = outcome_of(project, MODELS_BUILT, "error", build, run)
    ran = (result for result in results if result.status != "skipped")
    tests = test_outcomes(project, ran, run, DBT_FOLDER).values()
    return OwnBuild(tables, built, list(tests))


def _refused(fault: str) -> Finding:
    """It comes before any row is read, so it quotes none, and only an edit can mend it."""
    return Finding(1, (), f"{fault}\nNone of the models in {DBT_FOLDER}/ was built.")


def _govern(
    project: Project, session: Session, results: Sequence[NodeResult], *, has_masks: bool
) -> list[TableDefinition]:
    """`results` has each model after those that it reads."""
    sql, access = session.sql, project.settings.governance.access
    is_by_grant = has_masks and not sql.masks_reach_views
    known, tables = mart_definitions(project), []
    for result in results:
        if result.kind not in ("model", "seed") or result.status != "success":
            continue
        names = session.column_names(f"{MARTS}.{result.name}")
        table = TableDefinition(
            layer=MARTS,
            name=result.name,
            columns=tuple(Column(name=name, type="text") for name in names),
            is_view=result.is_view,
        )
        is_shut = is_by_grant and result.query and may_be_sensitive(sql, result.query, known)
        govern_marts(session, [table], replace(access, readers=()) if is_shut else access)
        tables.append(table)
        if not is_shut:
            known.append(table)
    return tables
