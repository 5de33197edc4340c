"""Many files: taken in batches, and not looked into again."""

import json
import sys

from pdq_assets.history.events import FileParked, FileStaged, FileSuperseded
from pdq_assets.history.journal import replay
from pdq_assets.orchestration.pending import pending_files
from pdq_assets.stages.landing import batching
from pdq_assets.stages.landing.contracts import adopt_contracts
from pdq_assets.stages.landing.stage import land_files
from pdq_assets.stages.staging.stage import stage_files, staging
from pdq_resources import object_store
from pdq_resources.faults import PassingFault
from tests.desk import Desk
from tests.stages.landing.sources import drop, fault, landed, payments_text, write_contract


def with_column(text):
    header, *lines = text.splitlines()
    return "\n".join([f"{header},site", *(f"{line},North" for line in lines), ""])


FILES = [
    payments_text(1, 3),
    payments_text(10, 12).replace("12.50", "twelve"),
    with_column(payments_text(30)),
    with_column(payments_text(40)),
    payments_text(50).replace("payee", "payees"),
    payments_text(10, 12),
    "",
]


def land(desk):
    write_contract(desk)
    for number, text in enumerate(FILES):
        drop(desk, f"{number}.csv", text)
    adopt_contracts(desk.project)
    land_files(desk.project, ["spend"])


def outcomes(desk):
    return [entry.event for entry in replay(desk.project, FileStaged, FileParked, FileSuperseded)]


def test_staging_records_the_same_however_it_is_cut_and_however_often_done(
    desk, tmp_path, monkeypatch
):
    land(desk)
    stage_files(desk.project)
    whole = outcomes(desk)
    drifted = [event.delivery for event in whole if getattr(event, "drift", ())]
    assert (drifted, whole[-1]) == ([3, 5], FileSuperseded(delivery=2, by=6))

    monkeypatch.setattr(batching, "FILES_PER_BATCH", 2)
    (tmp_path / "cut").mkdir()
    cut, stage = Desk.new(tmp_path / "cut"), staging
    land(cut)
    blocks = json.loads(json.dumps(stage.plan(cut.project)))
    done = [json.dumps(stage.work(cut.project, block)) for block in reversed(blocks)]
    assert (len(blocks), outcomes(cut)) == (4, [])
    for _ in range(2):
        stage.finish(cut.project, [json.loads(outcome) for outcome in reversed(done)])
        assert outcomes(cut) == whole
    assert stage.plan(cut.project) == []


def test_a_batch_is_bounded_by_count_and_by_size():
    assert list(batching.cut([1, 1, 1, 1, 9, 20, 1], int, 3, 10)) == [[1, 1, 1], [1, 9], [20], [1]]


def test_an_outage_of_the_store_parks_no_file(desk, monkeypatch):
    def unreachable(*_):
        raise PassingFault("no answer")

    write_contract(desk)
    for number in range(1, 5):
        drop(desk, f"{number}.csv", payments_text(number))
    with monkeypatch.context() as patch:
        # The outage begins once the run has marked the store.
        patch.setattr(object_store.ObjectStore, "write_note", lambda *_: None)
        patch.setattr(object_store, "_move_whole", unreachable)
        assert landed(desk) == []
    assert "no answer" in fault(desk)
    assert [state for _, state in landed(desk)] == ["staged"] * 4
    assert fault(desk) == ""


def test_a_sensors_look_opens_no_file_of_the_inbox_or_the_store(desk):
    write_contract(desk)
    for number in range(1, 4):
        drop(desk, f"{number}.csv", payments_text(number))
    landed(desk)
    places, opened = [str(desk.root / "inbox"), str(desk.project.store.folder)], []

    def note(event, arguments):
        if event == "open" and str(arguments[0]).startswith(tuple(places)):
            opened.append(arguments[0])

    sys.addaudithook(note)
    try:
        assert pending_files(desk.project, ["spend"]) is None
        assert opened == []
        drop(desk, "4.csv", payments_text(4))
        opened.clear()
        assert pending_files(desk.project, ["spend"])
        assert opened == []
        land_files(desk.project, ["spend"])
        assert opened
    finally:
        places.clear()  # a hook cannot be removed
