"""What is refused before any work starts."""

import re

import pytest

from pdq_assets.project import yaml_file
from pdq_resources.errors import PdqError, UsageError
from tests.orchestration.cluster.machines import warehouse_at
from tests.servers import free_port


@pytest.fixture
def settle(desk, empty_database, redis, new_bucket, monkeypatch):
    """Writes a sound pdq.yaml, with these changes."""
    monkeypatch.setenv("TEST_BROKER", redis.url)
    sound = {
        "event_log": empty_database,
        **new_bucket(),
        "warehouse": warehouse_at(empty_database),
        "workers": {"broker": "${TEST_BROKER}", "patience_seconds": 0.1},
    }
    return lambda **changes: (desk.root / "pdq.yaml").write_text(yaml_file.dump(sound | changes))


@pytest.mark.parametrize(
    "local",
    [{"event_log": "events.db"}, {"object_store": "objects"}, {"warehouse": {"type": "duckdb"}}],
)
def test_anything_on_one_machines_disk_is_refused_by_name(desk, settle, local):
    settle(**local)
    for command in ("run", "rebuild", "worker"):
        with pytest.raises(PdqError, match="share no disk") as refusal:
            desk.pdq(command)
        assert re.findall(r"`(\w+)` to", refusal.value.cause) == list(local)


def test_a_worker_needs_a_queue_that_the_settings_name(desk, settle):
    with pytest.raises(PdqError, match="runs on one machine"):
        desk.pdq("worker")
    settle(workers={"broker": "${TEST_BROKER}", "queues": {"linking": "large"}})
    with pytest.raises(UsageError, match=r"no queue larg\. .* names: large, pdq"):
        desk.pdq("worker", "--queue", "larg")


def test_a_run_with_no_worker_records_only_why(desk, settle):
    settle()
    with pytest.raises(PdqError, match="No worker is listening on the queue pdq"):
        desk.pdq("run")
    assert [row["type"] for row in desk.rows("log")] == ["run.failed"]


@pytest.mark.parametrize("command", ["run", "worker"])
def test_an_unusable_broker_is_named_without_its_secret(desk, settle, monkeypatch, redis, command):
    settle(workers={"broker": "${TEST_BROKER}"})
    address = f"127.0.0.1:{free_port()}"
    for url, message in (
        (f"redis://:hunter22@{address}", "cannot be reached"),
        (redis.url.replace("unreal", "hunter22"), "invalid username-password"),
        (f"amqp://pdq:hunter22@{address}", "must start redis://"),
    ):
        monkeypatch.setenv("TEST_BROKER", url)
        with pytest.raises(PdqError, match=message) as refusal:
            desk.pdq(command)
        assert "hunter22" not in str(refusal.value)
    settle(workers={"broker": f"redis://:hunter22@{address}"})
    with pytest.raises(PdqError, match="in an environment variable"):
        desk.pdq(command)
