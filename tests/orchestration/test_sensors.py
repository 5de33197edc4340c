import dagster as dg

from pdq_assets.history.events import RunFinished
from pdq_assets.history.journal import record
from pdq_assets.orchestration.pending import pending_decisions, pending_files
from pdq_assets.stages.landing.stage import land_files
from pdq_resources.inbox import Inbox
from pdq_sensors import changes


def ticker(monkeypatch):
    """Gives a function that ticks a sensor at a time, and says whether it asked for a run."""
    world = {"cursor": None}
    sensor = changes.change_sensor(
        name="watch",
        description="",
        job_name="job",
        pending=lambda: world["pending"],
        is_running=lambda: world["running"],
        settle_seconds=5,
    )

    def tick(now, pending, running=False):
        world.update(pending=pending, running=running)
        with (
            dg.DagsterInstance.ephemeral() as instance,
            dg.build_sensor_context(instance=instance, cursor=world["cursor"]) as context,
            monkeypatch.context() as patch,
        ):
            patch.setattr(changes.time, "time", lambda: now)
            result = sensor(context)
        world["cursor"] = result.cursor
        return bool(result.run_requests)

    return tick


def test_one_run_starts_once_the_files_stop_changing(monkeypatch):
    tick = ticker(monkeypatch)
    seen = [(0, None), (3, "half"), (6, "whole"), (9, "whole"), (12, "whole"), (15, "whole")]
    assert [now for now, pending in seen if tick(now, pending)] == [12]


def test_a_run_in_progress_is_waited_for_and_a_failed_one_tried_again(monkeypatch):
    tick = ticker(monkeypatch)
    ticks = [
        tick(0, "a"),
        tick(10, "a", running=True),
        tick(20, "a"),
        tick(30, "a"),
        tick(400, "a"),
    ]
    assert ticks == [False, False, True, False, True]


def test_a_steady_stream_does_not_put_the_run_off_for_ever(monkeypatch):
    tick = ticker(monkeypatch)
    assert [now for now in range(0, 90, 3) if tick(now, f"until {now}")] == [60]


def test_a_tick_goes_on_looking_until_there_is_work():
    looks = iter([None, None, "a"])
    sensor = changes.change_sensor(
        name="watch",
        description="",
        job_name="job",
        pending=lambda: next(looks),
        is_running=lambda: False,
        settle_seconds=0,
        tick_seconds=600,
    )
    with dg.DagsterInstance.ephemeral() as instance:
        assert sensor(dg.build_sensor_context(instance=instance)).run_requests


def test_a_file_that_grows_while_it_is_copied_waits_for_the_next_run(desk, monkeypatch):
    desk.send("a.csv", ["A,2024-01-14,1.00,P,T"])
    growing = desk.file("b.csv", ["B,2024-02-14,2.00,P,T"]).rename(desk.root / "inbox/spend/b.csv")
    fetch = Inbox.fetch

    def fetch_while_writing(inbox, path, target):
        fetch(inbox, path, target)
        growing.write_text(growing.read_text() + "C,2024-02-15,4.00,P,T\n")

    with monkeypatch.context() as patch:
        patch.setattr(Inbox, "fetch", fetch_while_writing)
        land_files(desk.project, ["spend"])
    assert len(desk.rows("files")) == 1
    assert pending_files(desk.project, ["spend"])
    desk.refresh()
    assert (desk.total(), pending_files(desk.project, ["spend"])) == ((3, 7), None)


def test_figures_published_outside_a_run_call_for_one(desk):
    desk.send("a.csv", ["A,2024-01-14,1.00,P,T"])
    record(desk.project, RunFinished(run="one", started=1, setup=""))
    assert pending_decisions(desk.project) is None
    desk.replace("rules.yaml", "default: include", "default: exclude")
    desk.refresh()
    assert pending_decisions(desk.project)
