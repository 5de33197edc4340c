from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from pdq_assets.history.moment import resolve_moment
from pdq_assets.model.view import open_view
from pdq_assets.queries.reports.closing import prepare_close, record_close
from pdq_resources.errors import PdqError, UsageError
from tests.queries.reports.books import APRIL, HEADER, MARCH, adopt, edited, send

pytestmark = pytest.mark.usefixtures("counting_only")


def test_a_close_says_what_it_froze_and_what_it_lacks(desk):
    send(desk, "march.csv", MARCH)
    send(desk, "april.csv", edited(APRIL, "300.00", "3O0.00"))
    desk.pdq(
        "add", desk.file("may.csv", edited(APRIL, "-04-", "-05-"), HEADER), "--source", "spend"
    )
    desk.append("rules.yaml", "# a note")
    before = desk.last_event()
    rehearsed = desk.pdq("close", "2024-03", "--dry-run")
    assert "Would close" in rehearsed.stdout and "Sources in: done" not in rehearsed.stderr
    assert "Not counted until the next run: edited rules" in rehearsed.stderr
    assert desk.last_event() == before
    result = desk.pdq("close", "2024-03", "--reason", "Board pack")
    assert "closed 2024-03 with 5 payments, 900.00 EUR, 397.75 GBP" in result.stdout
    assert "parked: spend/april.csv" in result.stderr
    assert "files in the inbox, edited rules" in result.stderr
    event = desk.rows("log")[-1]
    assert (event["type"], event["actor"]) == ("month.closed", "tester")
    assert "Board pack" in event["detail"]


def test_nothing_published_cannot_be_closed(desk):
    with pytest.raises(PdqError, match="Nothing has been published"):
        desk.pdq("close", "2024-03")


def test_refusals_record_nothing(march):
    close = march.last_event()
    for month in ("2024-13", "2024-3", "March", "2024-03-31", "２０２４-03"):
        with pytest.raises(UsageError, match="is not a month"):
            march.pdq("close", month)
    with pytest.raises(PdqError, match="already closed, by tester"):
        march.pdq("close", "2024-03")
    with pytest.raises(PdqError, match="has not begun"):
        march.pdq("close", "9024-03")
    with pytest.raises(PdqError, match="not a decision"):
        march.pdq("undo", close)
    with pytest.raises(UsageError, match=r"2024-04 has not been closed.*2024-03"):
        march.pdq("report", "--as-of", "2024-04")
    assert march.last_event() == close


def test_what_is_recorded_while_a_month_is_being_closed_is_not_in_it(march):
    send(march, "april.csv", APRIL)
    with open_view(march.project) as view:
        closing, slower = (prepare_close(view, "2024-04", by) for by in ("first", "second"))
    march.pdq("exclude", "spend:7")
    record_close(march.project, closing)
    with pytest.raises(PdqError, match="already closed"):
        record_close(march.project, slower)
    assert march.rows("report", "--by", "month", "--as-of", "2024-04")[-1]["amount"] == "360.00"
    assert "Restated: 2024-04" in march.pdq("report").stdout


def test_later_work_restates_a_month_and_never_alters_its_close(desk):
    send(desk, "march.csv", MARCH)
    desk.pdq("exclude", "spend:4")
    excluded = desk.last_event()
    desk.pdq("close", "2024-03")

    def as_closed():
        commands = (["report"], ["payments"], ["report", "--format", "html"])
        return [desk.pdq(*command, "--as-of", "2024-03").output for command in commands]

    closed = as_closed()
    send(desk, "april.csv", APRIL)
    assert "Restated" not in desk.pdq("report").output
    desk.pdq("undo", excluded)
    send(desk, "march-2.csv", edited(MARCH, "250.50", "200.50"))
    adopt(desk, ("duty", "then: exclude"))
    assert as_closed() == closed
    note = (
        "Restated: 2024-03 closed at 390.50 GBP (3 payments) and is now 307.75 (3 payments),"
        " a difference of -82.75 over 3 categories."
    )
    assert note in desk.pdq("report").stdout
    for listing in ("csv", "json"):
        result = desk.pdq("report", "--format", listing)
        assert note in result.stderr
        assert "Restated" not in result.stdout
        assert "EUR" not in result.stderr


def test_a_time_is_read_in_the_projects_zone(desk):
    desk.replace("pdq.yaml", "UTC", "Asia/Tokyo")
    desk.send("march.csv", ["1,2024-03-04,10.00,Bolt,Diesel"])
    project, tokyo = desk.project, datetime.now(ZoneInfo("Asia/Tokyo")).replace(tzinfo=None)
    assert resolve_moment(project, (tokyo + timedelta(hours=1)).isoformat()) == desk.last_event()
    earlier = (tokyo - timedelta(hours=1)).isoformat()
    assert resolve_moment(project, earlier) == 0
    assert resolve_moment(project, f"{earlier}Z") == desk.last_event()
    with pytest.raises(UsageError, match="not an event number, a time or a closed month"):
        resolve_moment(project, "last week")
