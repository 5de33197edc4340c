"""A file that is not all there is never taken for the whole."""

import os
import time
from decimal import Decimal

import pytest

from pdq_assets.stages.landing import stage
from pdq_resources.errors import PdqError
from tests.desk import HEADER

pytestmark = pytest.mark.usefixtures("counting_only")

START, REST = f"{HEADER}\nB,2024-02-15,132", "54.67,Birch,Desks\n"


@pytest.fixture
def desk(desk):
    desk.send("a.csv", ["A,2024-01-14,1.00,Alder,Paper"])
    return desk


def waits_of_a_run(desk, monkeypatch, meanwhile=lambda: None):
    waits = []
    with monkeypatch.context() as patch:
        patch.setattr(time, "sleep", lambda seconds: (waits.append(seconds), meanwhile()))
        stage.land_files(desk.project, ["spend"], quiet_seconds=1)
    return waits


def test_a_file_that_is_open_for_writing_waits_however_long_its_writer_pauses(desk):
    path = desk.root / "inbox/spend/b.csv"
    with path.open("w") as writer:
        writer.write(START)
        writer.flush()
        os.utime(path, (0, 0))
        desk.refresh()
        assert [file["file"] for file in desk.rows("files")] == ["a.csv"]
        with pytest.raises(PdqError, match="still writing"):
            desk.pdq("add", path, "--source", "spend")
        writer.write(REST)
    with path.open():  # a reader is no obstacle
        desk.refresh()
    assert desk.total() == (2, Decimal("13255.67"))


def test_a_file_that_stops_in_mid_line_must_settle(desk, monkeypatch):
    path = desk.root / "inbox/spend/b.csv"
    path.write_text(START)
    [wait] = waits_of_a_run(desk, monkeypatch, lambda: path.write_text(START + REST))
    assert wait > 1
    assert len(desk.rows("files")) == 1
    assert sum(waits_of_a_run(desk, monkeypatch)) <= 1
    desk.refresh()
    assert desk.total() == (2, Decimal("13255.67"))


def test_an_added_file_is_taken_at_once(desk, monkeypatch):
    (desk.outside / "b.csv").write_text(START + REST.strip())
    desk.pdq("add", desk.outside / "b.csv", "--source", "spend")
    assert waits_of_a_run(desk, monkeypatch) == []
    assert len(desk.rows("files")) == 2


@pytest.mark.parametrize(
    "page", ["Session expired", "Error 2", "Session expired on 2024-02-15 at 15:02", ""]
)
def test_an_error_page_stays_missing_until_a_person_names_its_successor(desk, page):
    (desk.root / "inbox/spend/export.csv").write_text(page)
    desk.refresh()
    desk.send("export.csv", ["B,2024-02-15,2.00,Birch,Desks", "C,2024-02-15,2.00,Cedar,Ink"])
    assert [file["state"] for file in desk.rows("files")] == ["staged", "parked", "staged"]
    assert "export.csv" in desk.pdq("report").stdout
    desk.send("again.csv", ["D,2024-03-16,4.00,Birch,Desks"], "--replaces", "2")
    assert "export.csv" not in desk.pdq("report").stdout
