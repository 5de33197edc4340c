"""Two workers on real Redis and PostgreSQL, with an emulated S3, and no folder in common."""

import re
import shutil
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import duckdb
import pytest

from pdq_assets.history.events import BatchRecorded, FileLanded, FileStaged
from pdq_assets.history.journal import replay
from pdq_assets.orchestration.cluster.broker import TASK, Broker
from pdq_assets.project import yaml_file
from pdq_resources.errors import PdqError
from tests.desk import PDQ, Desk
from tests.orchestration.cluster.machines import SMALL_BLOCKS, WORKER, Gates, Process, warehouse_at
from tests.servers import execute, new_database

PASSWORD = "un/real@50%"
STAGING_BLOCK = "staged.staged__block[1]"
FINISHES = [f"{name}.{name}__finish" for name in ("staged", "links", "categorised_payments")]


@dataclass
class Site:
    local: Desk
    shared: Desk
    database: str
    workers: list


def owner_url(database):
    """For a role that is no superuser, and must give its password."""
    execute(database, "CREATE ROLE pdq LOGIN PASSWORD %s", PASSWORD)
    execute(database, f"ALTER DATABASE {database.rpartition('/')[2]} OWNER TO pdq")
    rules = Path(execute(database, "SHOW hba_file")[0][0])
    rules.write_text(f"host all pdq 127.0.0.1/32 scram-sha-256\n{rules.read_text()}")
    execute(database, "SELECT pg_reload_conf()")
    return database.replace("postgres@", f"pdq:{quote(PASSWORD, safe='')}@")


def send_more_orders(desk):
    inbox = desk.root / "inbox/orders"
    for month, later in (("01", "07"), ("02", "08"), ("04", "09")):
        text = (inbox / f"orders-2025-{month}.csv").read_text().replace("PO-0", "PO-7")
        (inbox / f"later-{later}.csv").write_text(text.replace(f"/{month}/2025", f"/{later}/2025"))


@pytest.fixture(scope="module")
def site(tmp_path_factory, postgres_url, redis, new_bucket):
    """The example twice: as it was, and moved to many machines. Both then get more files."""
    folder, database = tmp_path_factory.mktemp("site"), new_database(postgres_url)
    connections = {"event_log": "${TEST_DATABASE}", "workers": {"broker": "${TEST_BROKER}"}}
    with pytest.MonkeyPatch.context() as patch, ExitStack() as processes:
        patch.setenv("TEST_DATABASE", owner_url(database))
        patch.setenv("TEST_BROKER", redis.url)
        patch.setenv("TEST_PASSWORD", PASSWORD)
        for name, value in SMALL_BLOCKS.items():
            patch.setattr(name, value)
        workers = []
        for name in ("one", "two"):
            (folder / name).mkdir()
            (folder / name / "pdq.yaml").write_text(yaml_file.dump(connections))
            workers.append(processes.enter_context(Process(folder / name, *WORKER)))

        Desk(folder, folder).pdq("init", "local", "--example")
        local = Desk(folder / "local", folder)
        shared = Desk(shutil.copytree(local.root, folder / "shared"), folder)
        warehouse = warehouse_at(database) | {"user": "pdq", "password": "${TEST_PASSWORD}"}
        changes = connections | new_bucket() | {"warehouse": warehouse}
        (folder / "move.yaml").write_text(yaml_file.dump(changes))
        assert shared.pdq("move", folder / "move.yaml").exit_code == 0
        for desk in (local, shared):
            send_more_orders(desk)
        assert local.pdq("run").exit_code == 0
        for worker in workers:
            worker.until(lambda worker=worker: "is ready" in worker.said)
        yield Site(local, shared, database, workers)


@pytest.fixture(scope="module")
def troubled_run(site, redis):
    """Each fault is brought about while a gate holds a step, and is seen to have had its effect."""
    workers = {worker.popen.pid: worker for worker in site.workers}
    with (
        Gates(site.database, [STAGING_BLOCK, *FINISHES, "payments", "dbt_marts"]) as gates,
        Process(site.shared.root, PDQ, "run") as run,
    ):

        def catch(step):
            ticket, pid = run.until(lambda: gates.holding(step))
            return ticket, workers[pid]

        def see_it_handed_out_again(step):
            run.until(lambda: f"stopped in the step {step}." in run.said)
            gates.open(step)

        def repeat(ticket):
            passed = f"Passed over ticket {ticket}:"
            before = sum(worker.said.count(passed) for worker in site.workers)
            with Broker(site.shared.project) as broker:
                broker.send("pdq", ticket)
            run.until(lambda: sum(worker.said.count(passed) for worker in site.workers) > before)

        first, worker = catch(STAGING_BLOCK)
        repeat(first)  # while the first copy is going
        worker.kill_step()
        see_it_handed_out_again(STAGING_BLOCK)

        for step in (FINISHES[0], "payments", *FINISHES[1:]):
            _, worker = catch(step)
            if step in FINISHES:  # it has recorded its events, and will be run again
                worker.kill_step()
                see_it_handed_out_again(step)
                continue
            repeat(first)  # long after it is done
            redis.kill()
            gates.open(step)
            run.until(lambda: "Waiting for the broker" in run.said)
            redis.start()

        _, worker = catch("dbt_marts")
        worker.popen.kill()
        run.until(lambda: "stopped in the step dbt_marts." in run.said)
        run.until(lambda: not gates.holding("dbt_marts"))  # dbt has died with its worker
        gates.open("dbt_marts")
        assert run.popen.wait() == 0, run.said
        return run.said


def test_the_figures_are_those_of_one_machine(site, troubled_run):
    assert "Traceback" not in troubled_run
    for listing in ("report", "payments", "links"):
        assert site.shared.rows(listing) == site.local.rows(listing) != []
    shared, local = (
        {check["check"]: check["result"] for check in desk.rows("checks")}
        for desk in (site.shared, site.local)
    )
    # A warehouse's keys are checked only where the platform does not enforce them.
    assert all(name.endswith(".keys") for name in shared.keys() ^ local.keys())
    assert all(shared[name] == local[name] for name in shared.keys() & local.keys())
    assert (site.shared.root / "exports/agreements.csv").exists()
    query = "SELECT category, paid_month::date, payments, amount FROM {}spending_by_category_month"
    with duckdb.connect(site.local.root / ".pdq/warehouse.duckdb", read_only=True) as local:
        expected = set(local.execute(query.format("")).fetchall())
    assert set(execute(site.database, query.format("marts."))) == expected


def test_nothing_is_recorded_twice(site, troubled_run):
    shared, local = (
        Counter(
            entry.event.TYPE
            for entry in replay(desk.project, BatchRecorded, FileLanded, FileStaged)
        )
        for desk in (site.shared, site.local)
    )
    assert shared == local
    assert site.shared.pdq("verify").exit_code == 0
    assert "Nothing new" in site.shared.pdq("run").stderr


def test_both_workers_took_part_and_each_stage_fanned_out(site, troubled_run):
    steps = [re.findall(r"Running (\S+)\.\n", worker.said) for worker in site.workers]
    assert all(steps)
    blocks = Counter(step.partition(".")[0] for step in {*steps[0], *steps[1]} if "[" in step)
    assert min(blocks[name] for name in ("staged", "links", "categorised_payments")) > 1
    for worker in site.workers:
        assert {path.name for path in worker.folder.iterdir()} == {"pdq.yaml", ".pdq"}


def test_a_worker_rebuilds_the_warehouse_and_exports_to_a_bucket(site, troubled_run):
    store = site.shared.project.store
    site.shared.replace(
        "pdq.yaml", "type: postgres", f"type: postgres\n  publish_store: {store.url}"
    )
    total = "SELECT sum(amount) FROM marts.spending_by_payee"
    before = execute(site.database, total)
    execute(site.database, "DROP SCHEMA marts CASCADE")
    assert site.shared.pdq("rebuild").exit_code == 0
    assert execute(site.database, total) == before
    assert "agreements.csv" in store.storage.files()
    assert any("Running modelled_tables" in worker.said for worker in site.workers)


def test_a_worker_refuses_pickle(site, troubled_run):
    [worker] = [worker for worker in site.workers if worker.popen.poll() is None]
    with Broker(site.shared.project) as broker:
        broker.app.send_task(TASK, [987_654], queue="pdq", serializer="pickle")
        worker.until(lambda: "Refusing to deserialize" in worker.said)
        broker.require_workers()
    assert "Passed over ticket 987654" not in worker.said


def test_a_run_ends_with_a_message_once_its_last_worker_has_gone(site, troubled_run):
    [worker] = [worker for worker in site.workers if worker.popen.poll() is None]
    site.shared.replace("pdq.yaml", "workers:", "workers:\n  patience_seconds: 4")
    before = site.shared.rows("report")
    with Process(site.shared.root, PDQ, "run") as run:
        run.until(lambda: "Landing" in run.said)
        worker.popen.terminate()
        assert (worker.popen.wait(), run.popen.wait()) == (0, 1)
        assert "No worker has taken a step from the queue pdq" in run.said
        assert "Traceback" not in run.said
    with pytest.raises(PdqError, match="No worker is listening on the queue pdq"):
        site.shared.pdq("rebuild")
    assert execute(site.database, "SELECT 1 FROM loaded.publication")
    assert site.shared.rows("report") == before
