"""Files give the same payments whether they are taken at once, in slices or one by one."""

from pdq_assets.history.batches import ROWS, table_sql
from pdq_assets.history.deliveries import deliveries
from pdq_assets.orchestration.pipeline import take_in_files
from pdq_assets.stages.payments import stage
from pdq_resources.sql import connect
from tests.desk import HEADER, Desk
from tests.stages.landing.sources import drop, write_contract
from tests.stages.payments.test_overlaps import days, row, without

FILES = [
    days(1, 6),
    [*days(20, 22), row(21)],
    days(5, 9),
    [row(day, 7) for day in range(1, 6)],
    without(days(5, 9), row(7)),
    days(6, 6, amount=11),
]


def put(desk, number):
    drop(desk, f"{number}.csv", "\n".join([HEADER, *FILES[number], ""]))


def taken(folder, *, one_by_one=False):
    folder.mkdir()
    desk = Desk.new(folder)
    write_contract(desk)
    for number in range(len(FILES)):
        put(desk, number)
        if one_by_one or number == len(FILES) - 1:
            take_in_files(desk.project)
    with connect() as connection:
        rows = connection.execute(f"FROM {table_sql(desk.project, ROWS)} ORDER BY 1").fetchall()
    return rows, [delivery.comparison for delivery in deliveries(desk.project)]


def test_slices_change_nothing_not_even_a_key(tmp_path, monkeypatch):
    at_once = taken(tmp_path / "at once")
    outcomes = [comparison.outcome for comparison in at_once[1]]
    assert outcomes == ["new", "new", "overlap", "new", "correction", "unclear"]
    assert taken(tmp_path / "in turn", one_by_one=True) == at_once
    monkeypatch.setattr(stage, "FILES_AT_ONCE", 4)
    assert taken(tmp_path / "sliced") == at_once


def test_only_files_that_bear_on_a_new_one_are_worked_through(desk, monkeypatch):
    loaded, list_files = [], stage.list_files

    def noting(connection, files):
        loaded.append(set(files))
        return list_files(connection, files)

    monkeypatch.setattr(stage, "list_files", noting)
    write_contract(desk)
    for numbers in ([0, 1], [3], [2]):
        for number in numbers:
            put(desk, number)
        take_in_files(desk.project)
    for name, lines in {"a.csv": days(20, 23), "b.csv": days(20, 24)}.items():
        drop(desk, name, "\n".join([HEADER, *lines, row(21), ""]))
        take_in_files(desk.project)
    assert loaded == [{1, 4}, {2, 5}, {2, 5, 6}]
