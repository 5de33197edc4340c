"""What dbt must do in a run, and what follows it. DuckDB has one writer, so no connection of
pdq's stays open while dbt works."""

from collections.abc import Collection

from pdq_assets.history.journal import digest
from pdq_assets.history.sensitive import guarded_contracts
from pdq_assets.project.contract import Contract
from pdq_assets.project.folder import Project
from pdq_assets.warehouse.marts.built import govern_marts, mart_tables
from pdq_assets.warehouse.marts.dbt_process import DbtProcess, Invocation, NodeResult
from pdq_assets.warehouse.marts.dbt_project import are_all_views, dbt_environment, marts_digest
from pdq_assets.warehouse.marts.loaded import loaded_definitions
from pdq_assets.warehouse.modelling.payment_views import PAYMENTS
from pdq_resources.warehouses.definition import MARTS, TableDefinition
from pdq_resources.warehouses.registry import Registry
from pdq_resources.warehouses.session import Session
from pdq_resources.warehouses.tracing import Trace

_OWN_MODELS = "own models"
_PASSED_BEFORE = "Not run again: the marts are as they were when it passed."


def mart_definitions(project: Project) -> list[TableDefinition]:
    contracts, governance = guarded_contracts(project).values(), project.settings.governance
    all_views = are_all_views(project, has_masks=_has_masks(contracts))
    loaded = loaded_definitions(contracts, governance)
    return list(mart_tables(loaded, contracts, governance, all_views=all_views))


def _has_masks(contracts: Collection[Contract]) -> bool:
    return any(contract.sensitive for contract in contracts if contract.role != "other")


class Build:
    """Only stale marts are built, and all are tested: after a small load, on its rows alone.

    If nothing is stale, dbt has nothing to do.
    """

    def __init__(
        self, project: Project, names: Collection[str], trace: Trace, own: Collection[str] = ()
    ) -> None:
        """`own` names the team's own models."""
        contracts, governance = guarded_contracts(project).values(), project.settings.governance
        has_masks, every = _has_masks(contracts), mart_definitions(project)
        self.marts = [table for table in every if table.name in names]
        self._access = governance.access
        designs = [table.model_dump() for table in self.marts], governance.access
        design = digest(marts_digest(project), designs, project.warehouse.settings.development)
        with project.warehouse.session(trace) as session:
            registry = Registry(session)
            registry.claim_marts(self.marts)
            # A team's model may fail to build again, and must not outlive the masks it was made by.
            masks = digest(sorted(c.sensitive for c in contracts if c.sensitive), governance.access)
            are_masks_kept = registry.loads.get(_OWN_MODELS) == masks
            registry.keep_marts(
                [*(table.name for table in every), *(own if are_masks_kept else ())]
            )
            if own and not are_masks_kept:
                registry.save_loads({_OWN_MODELS: masks})
            tested, figures = registry.loads.get(MARTS, {}), registry.loads.get(PAYMENTS, {})
            self._state = {"design": design, "figures": digest(figures)}
            stand = tested.get("design") == design and all(
                registry.exists(t.id) for t in self.marts
            )
            self._is_current = stand and tested == self._state
            if not self._is_current:
                registry.forget_loads([MARTS])
        has_few_untested = stand and tested["figures"] == figures.get("follows")
        self._stale = [
            table.name
            for table in self.marts
            if not (self._is_current or (stand and table.is_view))
        ]
        self._environment = dbt_environment(project, trace, has_masks=has_masks)
        self._environment["PDQ_DBT_UNTESTED"] = "changes" if has_few_untested else "all"

    def run(self, dbt: DbtProcess, tests: Collection[str]) -> Invocation:
        """`tests` must include every test of these marts. With no marts, they are always run."""
        if self._is_current and self.marts:
            return Invocation([NodeResult("test", t, "pass", _PASSED_BEFORE, 0) for t in tests], "")
        return dbt.build([*self._stale, *tests], self._environment)

    def finish(self, session: Session, done: Invocation) -> list[TableDefinition]:
        """Gives the marts that are now up to date."""
        built = {result.name for result in done.results if result.status == "success"}
        govern_marts(session, [t for t in self.marts if t.name in built], self._access)
        if done.fault:  # whatever is amiss, the next run loads everything again
            Registry(session).forget_loads([MARTS, PAYMENTS])
        elif not self._is_current:
            Registry(session).save_loads({MARTS: self._state})
        return [t for t in self.marts if t.name in built or t.name not in self._stale]
