import gc
import os
import tempfile

import pytest
from hypothesis import settings

from tests.desk import Desk
from tests.model.reconciliation.books import fill

pytest_plugins = ["tests.browser", "tests.servers"]

IN_MEMORY = "/dev/shm"
ROOM_BYTES = 4 * 2**30

os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    DBT_SEND_ANONYMOUS_USAGE_STATS="false",
    DO_NOT_TRACK="1",
    PDQ_ACTOR="tester",
)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Imports make millions of objects that all stay, and each collection would look through them.
gc.set_threshold(100_000, 50, 100)


def pytest_configure():
    """pdq waits for the disk at every event, so temporary files go in memory if there is room."""
    if "TMPDIR" not in os.environ and os.access(IN_MEMORY, os.W_OK):
        disk = os.statvfs(IN_MEMORY)
        if disk.f_bavail * disk.f_frsize > ROOM_BYTES and not disk.f_flag & os.ST_NOEXEC:
            os.environ["TMPDIR"] = tempfile.tempdir = IN_MEMORY


@pytest.fixture
def desk(tmp_path):
    return Desk.new(tmp_path)


@pytest.fixture
def counting_only(monkeypatch):
    """`Desk.refresh` then groups no suppliers and predicts no categories: a third of its work."""
    monkeypatch.setattr(Desk, "counting_only", True)


@pytest.fixture(scope="session")
def quarter(tmp_path_factory):
    """Orders and payouts with every kind of reconciliation line, for tests that change nothing."""
    return fill(Desk.new(tmp_path_factory.mktemp("quarter")))


@pytest.fixture
def quarter_copy(quarter, tmp_path):
    return quarter.copy(tmp_path)


@pytest.fixture(params=["sqlite", "postgres"])
def any_desk(request, tmp_path, monkeypatch):
    """A project with its event log in each kind of database."""
    desk = Desk.new(tmp_path)
    if request.param == "postgres":
        monkeypatch.setenv("TEST_DATABASE", request.getfixturevalue("empty_database"))
        desk.replace("pdq.yaml", "event_log: .pdq/events.db", "event_log: ${TEST_DATABASE}")
    return desk
