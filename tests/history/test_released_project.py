"""What the first release stored opens in this one, and none of its past figures moves."""

from pdq_assets.history.adopted import adopted_model
from pdq_assets.history.events import Event, ModelTrained
from pdq_assets.history.journal import record, replay
from pdq_assets.project.folder import messages
from tests.history.released.archive import assert_past_is_unmoved, kept_beside, unpack


def succeeds(result):
    assert result.exit_code == 0, result.output
    return result.output


def add_march(desk):
    march = ["M1,2025-03-03,77.00,Alder Paper,copier paper,"]
    file = desk.file("march.csv", march, "id,date,amount,payee,description,category")
    succeeds(desk.pdq("add", file, "--source", "orders"))


def carry_on(desk, *commands):
    """Today's figures may move with a new method, so only the new payment is looked for."""
    add_march(desk)
    for command in commands:
        succeeds(desk.pdq(command))
    months = {line["month"]: line["amount"] for line in desk.rows("report", "--by", "month")}
    assert months["2025-03"] == "77.00"
    assert_past_is_unmoved(desk)


def test_it_opens_with_every_type_of_event_and_the_same_answers(tmp_path, monkeypatch):
    desk = unpack(tmp_path, monkeypatch)
    assert {stored.type for stored in desk.project.log.read()} == set(
        kept_beside(desk, "event-types.json")
    )
    assert len(replay(desk.project, Event)) == len(desk.rows("log")) == 315
    assert_past_is_unmoved(desk)


def test_it_runs_on_its_old_warehouse_from_sqlite(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(messages, "propagate", True)
    caplog.set_level("INFO", messages.name)
    desk = unpack(tmp_path, monkeypatch)
    since = desk.last_event()
    carry_on(desk, "verify", "run", "rebuild", "compact", "verify")
    assert "counts by method 2, which changed spending by" in caplog.text
    moved = desk.rows("changes", "--since", since, "--cause", "method", "--payments")
    assert {(row["payee"], row["amount"]) for row in moved} >= {
        ("Own savings", "-500.00"),
        ("Gorse Tools", "-80.00"),
        ("Larch Hotel", "-75.00"),
        ("Maple Security", "120.00"),  # a second site's, which was taken for a repeat
    }


def test_it_is_rebuilt_and_then_runs_from_postgresql(tmp_path, monkeypatch, empty_database):
    desk = unpack(tmp_path, monkeypatch, empty_database)
    carry_on(desk, "verify", "rebuild", "run", "compact", "verify")


def test_models_in_a_format_that_is_no_longer_read_are_trained_again(tmp_path, monkeypatch):
    desk = unpack(tmp_path, monkeypatch)
    project, purposes = desk.project, ("links", "categories")
    unreadable = project.store.put_bytes(b'{"format": 0}', "models")
    for purpose in purposes:
        trained = adopted_model(project, purpose).event
        changes = {"object": unreadable, "evaluation": trained.evaluation | {"format": 0}}
        record(project, trained.model_copy(update=changes))
    before = desk.last_event()
    add_march(desk)
    desk.refresh()
    assert {e.event.purpose for e in replay(project, ModelTrained, after=before)} == {*purposes}
    [march] = (row for row in desk.rows("payments") if row["id"] == "M1")
    assert (march["category"], march["category_by"]) == ("Office", "model")
