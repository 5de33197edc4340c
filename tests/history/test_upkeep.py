import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from pdq_assets.history import segments
from pdq_assets.history.upkeep.backup import back_up
from pdq_resources.errors import PdqError, UsageError
from tests.desk import Desk
from tests.history.behind import drop_guards, run_sql
from tests.servers import eventually

pytestmark = pytest.mark.usefixtures("counting_only")


def month(number):
    return [f"M{number}-{n},2024-{number:02}-{n + 12},{n}.00,Payee,Text {n}" for n in range(1, 5)]


def begin(desk):
    desk.send("a.csv", month(1))
    desk.pdq("exclude", "spend:M1-1")
    return desk


@pytest.fixture
def desk(desk):
    return begin(desk)


def test_verify_finds_a_changed_log_and_nothing_acts_on_it(any_desk, tmp_path):
    desk = begin(any_desk)
    assert desk.pdq("verify").exit_code == 0
    last = desk.last_event()
    drop_guards(desk.project.log)
    for statement, message in (
        (f"DELETE FROM events WHERE seq = {last}", f"Event {last} is missing"),
        ("UPDATE events SET actor = 'other' WHERE seq = 2", "Event 2 has been altered"),
        ("DELETE FROM events WHERE seq IN (1, 2)", "Events 1-2 are missing"),
    ):
        run_sql(desk.project.log, statement)
        result = desk.pdq("verify")
        assert (result.exit_code, message in result.stdout) == (1, True)
        for command in (["compact"], ["backup", tmp_path / "backup"]):
            with pytest.raises(PdqError, match="damaged"):
                desk.pdq(*command)


def test_verify_finds_any_missing_or_altered_object(desk):
    files = list(desk.project.store.folder.glob("*/*/*"))
    assert {"raw", "staged", "batches"} <= {path.parts[-3] for path in files}
    for path in files:
        content = path.read_bytes()
        path.write_bytes(content + b"!")
        assert f"{path.name}, of event" in desk.pdq("verify").stdout
        path.unlink()
        assert "is missing" in desk.pdq("verify").stdout
        path.write_bytes(content)
    assert desk.pdq("verify").exit_code == 0


def test_compact_frees_space_and_keeps_every_past_report(any_desk):
    desk = begin(any_desk)
    original = (desk.root / "sources/spend.yaml").read_text()
    desk.replace("sources/spend.yaml", "description: description", "account: description")
    desk.refresh()
    store = desk.project.store
    unused = store.put_bytes(b"left by a killed run", "batches")
    moments = range(1, desk.last_event() + 1)
    past = [desk.rows("payments", "--as-of", seq) for seq in moments]
    before = store.names()
    desk.pdq("compact")
    freed = before.keys() - store.names().keys()
    assert unused in freed
    assert any(name.startswith("staged/") for name in freed)
    assert [desk.rows("payments", "--as-of", seq) for seq in moments] == past
    assert desk.pdq("verify").exit_code == 0
    (desk.root / "sources/spend.yaml").write_text(original)
    desk.refresh()
    assert (desk.total(), desk.pdq("verify").exit_code) == ((3, 9), 0)


def test_backups_taken_during_runs_restore_whole(any_desk, tmp_path):
    desk = begin(any_desk)

    def run():
        for number in (2, 3, 4):
            desk.file(f"{number}.csv", month(number)).rename(
                desk.root / f"inbox/spend/{number}.csv"
            )
            desk.refresh()

    copies, backed_up = [], desk.last_event()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run)
        while not copies or (not running.done() and len(copies) < 5):
            eventually(lambda seen=backed_up: running.done() or desk.last_event() > seen + 3)
            backed_up, _ = back_up(desk.project, tmp_path / "backup")
            copies.append(shutil.copytree(tmp_path / "backup", tmp_path / f"copy{len(copies)}"))
        running.result()
    for folder in copies:
        restored = Desk(folder, desk.outside)
        assert restored.pdq("verify").exit_code == 0
        assert restored.rows("payments") == desk.rows("payments", "--as-of", restored.last_event())
    restored.send("later.csv", month(9))
    assert restored.rows("files")[-1]["state"] == "staged"


def test_a_backup_overwrites_nothing_else(desk, tmp_path):
    desk.pdq("backup", tmp_path / "backup")
    Desk(tmp_path / "backup", desk.outside).pdq("exclude", "spend:M1-2")
    for target in (desk.root, desk.outside, tmp_path / "backup"):
        with pytest.raises(UsageError):
            desk.pdq("backup", target)


def test_decisions_and_readers_work_beside_runs_and_never_see_half_of_one(desk):
    def run():
        for number in (2, 3, 4):
            for half, lines in enumerate((month(number)[:2], month(number)[2:])):
                path = desk.file(f"{number}-{half}.csv", lines)
                path.rename(desk.root / "inbox/spend" / path.name)
            desk.refresh()

    seen = set()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run)
        while not running.done():
            assert desk.pdq("exclude", "spend:M1-1").exit_code == 0
            seen.add(desk.total())
        running.result()
    whole_runs = {(3, 9), (7, 19), (11, 29), (15, 39)}
    assert seen <= whole_runs
    assert {desk.total("--as-of", seq) for seq in range(desk.last_event(), 0, -7)} <= (
        whole_runs | {(0, 0), (4, 10)}
    )


def test_merging_small_batches_moves_no_figure(desk, monkeypatch):
    monkeypatch.setattr(segments, "MERGE_ABOVE_FILES", 2)
    past = {}
    for number in range(2, 7):
        desk.send(f"{number}.csv", [*month(1)[:3], f"M1-4,2024-01-16,{number}.50,Payee,Text 4"])
        past[desk.last_event()] = desk.rows("payments")
    story = desk.rows("why", "spend:M1-4")
    assert sum("was replaced" in happening["detail"] for happening in story) == 5
    merged = [name for name in desk.project.store.names() if name.startswith("merged/")]
    desk.pdq("compact")
    assert 0 < len(desk.project.store.names().keys() & merged) < len(merged)
    assert {seq: desk.rows("payments", "--as-of", seq) for seq in past} == past
    assert (desk.total(), desk.rows("why", "spend:M1-4")) == ((3, 11.5), story)
    assert desk.pdq("verify").exit_code == 0


def test_verify_finds_a_lost_log(desk):
    desk.project.log.path.unlink()
    assert desk.pdq("verify").exit_code == 1
