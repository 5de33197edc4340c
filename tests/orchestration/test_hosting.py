"""`definitions_for`, merged into a team's own Dagster."""

import logging
from decimal import Decimal

import dagster as dg
import duckdb
import pytest

from pdq_assets import definitions_for, open_project
from pdq_assets.history.deliveries import deliveries
from pdq_resources.errors import UsageError
from tests.desk import Desk


class RefusingIO(dg.IOManager):
    def handle_output(self, context, obj):
        raise AssertionError(f"The host was asked to store {context.step_key}")

    def load_input(self, context):
        raise AssertionError("The host was asked for an input")


@dg.asset(deps=[["north", "published_figures"]])
def payments():
    raise AssertionError("The host's asset ran")


@dg.asset_check(asset=dg.AssetKey(["north", "payments"]))
def hosts_own():
    raise AssertionError("The host's check ran")


@dg.logger
def hosts_logger(_):
    return logging.getLogger("host")


HOST = dg.Definitions(
    assets=[payments],
    asset_checks=[hosts_own],
    jobs=[dg.define_asset_job("bring_up_to_date", [payments])],
    resources={"io_manager": RefusingIO(), "project": "theirs", "warehouse": 1, "dbt": 2},
    executor=dg.multiprocess_executor,
    loggers={"theirs": hosts_logger},
)


def project_with(folder, line):
    folder.mkdir()
    desk = Desk.new(folder)
    desk.pdq("add", desk.file("a.csv", [line]), "--source", "spend")
    return desk


def mart_total(path):
    with duckdb.connect(path, read_only=True) as warehouse:
        return warehouse.execute("SELECT sum(amount) FROM spending_by_payee").fetchone()[0]


def versions(result):
    made = (event.materialization for event in result.get_asset_materialization_events())
    return {each.asset_key.to_user_string(): each.tags for each in made}


def test_two_projects_merge_into_a_host_and_each_job_runs_alone(tmp_path):
    north = project_with(tmp_path / "north", "A,2024-01-14,1.10,P,T")
    south = project_with(tmp_path / "south", "A,2024-01-14,20.02,P,T")
    merged = dg.Definitions.merge(
        HOST, definitions_for(north.root, prefix="north"), definitions_for(south.root, "so-uth/pdq")
    )
    dg.Definitions.validate_loadable(merged)
    job = merged.resolve_job_def("north__bring_up_to_date")
    assert job.executor_def.name == "in_process"

    untouched = south.last_event()
    first = versions(job.execute_in_process())
    assert all(key.startswith("north/") for key in first)
    assert (north.total(), south.last_event()) == ((1, Decimal("1.10")), untouched)
    with duckdb.connect(north.root / ".pdq/warehouse.duckdb", read_only=True) as warehouse:
        mart = warehouse.sql("FROM reconciliation").to_arrow_table().to_pandas(date_as_object=False)
    assert open_project(north.root).reconciliation().to_dict() == mart.to_dict()

    elsewhere = {"config": {"setting": {"path": "elsewhere.duckdb"}}}
    merged.resolve_job_def("so_uth__pdq__bring_up_to_date").execute_in_process(
        {"resources": {"so_uth__pdq__pdq_warehouse": elsewhere}}
    )
    assert mart_total(south.root / "elsewhere.duckdb") == Decimal("20.02")
    assert mart_total(north.root / ".pdq/warehouse.duckdb") == Decimal("1.10")

    north.pdq("exclude", "spend:A")
    second = versions(job.execute_in_process())
    assert mart_total(north.root / ".pdq/warehouse.duckdb") is None
    moved = {
        key.removeprefix("north/")
        for key in first.keys() & second.keys()
        if first[key].get("dagster/data_version") != second[key].get("dagster/data_version")
    }
    assert {"actuality_status", "published_figures", "marts/payments", "warehouse"} <= moved
    assert not moved & {"contracts", "landed/spend", "staged/spend", "payments", "rules"}


def test_without_a_prefix_the_keys_are_the_manuals(desk):
    desk.pdq("add", desk.file("a.csv", ["A,2024-01-14,1.10,P,T"]), "--source", "spend")
    definitions = definitions_for(desk.root)
    graph = definitions.resolve_asset_graph()
    reads = {
        key.to_user_string(): {parent.to_user_string() for parent in graph.get(key).parent_keys}
        for key in graph.get_all_asset_keys()
    }
    assert reads["staged/spend"] == {"landed/spend"}
    assert reads["payments"] == {"staged/spend"}
    assert reads["actuality_status"] == {"natures", "rules"}
    assert reads["categorised_payments"] == {"actuality_status", "links", "suppliers"}
    assert reads["published_figures"] == {"categorised_payments", "budgets_and_rates"}
    assert reads["marts/actuality"] == {"loaded/payments", "loaded/links"}
    assert "default" not in graph.all_group_names
    assert {"file_profiles", "warehouse"} <= reads.keys()
    assert {"pdq_event_log", "pdq_object_store", "pdq_warehouse"} <= definitions.resources.keys()
    with pytest.raises(UsageError, match="prefix"):
        definitions_for(desk.root, prefix="my team")


def test_sources_share_their_steps_and_one_can_be_taken_in_alone(desk):
    for source in ("north", "south"):
        file = desk.file(f"{source}.csv", [f"A,2024-01-14,1.10,{source},T"])
        desk.pdq("add", file, "--source", source, "--role", "orders")
    definitions = definitions_for(desk.root)
    parents = definitions.resolve_asset_graph().get(dg.AssetKey(["staged", "south"])).parent_keys
    assert parents == {dg.AssetKey(["landed", "south"])}

    chosen = ["contracts", "landed/south", "staged/south"]
    result = definitions.resolve_job_def("bring_up_to_date").execute_in_process(
        asset_selection=list(map(dg.AssetKey.from_user_string, chosen))
    )
    assert list(versions(result)) == chosen
    assert [(file.source, file.state) for file in deliveries(desk.project)] == [("south", "staged")]
