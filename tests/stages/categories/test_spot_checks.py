import pytest

from pdq_assets.model.spot_checks import SpotChecks
from pdq_assets.model.view import open_view
from pdq_assets.stages.categories import retraining
from pdq_assets.stages.checks.check import Examined
from pdq_assets.stages.checks.model_checks import sampled_error
from tests.stages.categories.made_up import by_id, purchases, send


def waiting(desk):
    return {row["group"]: row for row in desk.rows("review", "--kind", "spot-check")}


def finding(desk):
    with open_view(desk.project) as view:
        return sampled_error.find(Examined(view))


def test_a_stable_sample_of_what_passed_is_asked_about_and_its_error_reported(desk):
    send(desk, "a.csv", purchases(90), purchases(100, start=90))
    assert {row["needs_review"] for row in by_id(desk).values()} == {"false"}
    first, second, third, fourth, fifth = drawn = waiting(desk)
    assert "not yet measured" in desk.pdq("report").output

    desk.pdq("review", "accept", first)
    desk.pdq("rename-category", drawn[first]["suggestion"], "Renamed")
    assert "0 of 1 had a wrong category" in finding(desk).measured
    desk.pdq("undo", desk.last_event())
    desk.pdq("review", "set-category", second, "Legal")
    desk.pdq("review", "set-category", third, "Legal")
    mistaken = desk.last_event()
    assert finding(desk).rows == 2
    desk.pdq("undo", mistaken)
    desk.refresh()
    assert set(waiting(desk)) == {third, fourth, fifth}
    said = "1 of 2 had a wrong category: an error of 50% (95% confidence interval 9% to 91%)"
    assert said in finding(desk).detail
    page = desk.outside / "report.html"
    desk.pdq("report", "--format", "html", "--output", page)
    assert said in page.read_text()


def test_a_payment_that_leaves_a_full_sample_is_replaced(desk, monkeypatch):
    monkeypatch.setattr(retraining, "SMALL_LABELS", 10)
    send(desk, "a.csv", purchases(90), purchases(1300, start=90))
    before = waiting(desk)
    [leaving] = desk.rows("review", "show", next(iter(before)))
    desk.pdq("exclude", leaving["payment"], "--reason", "private")
    desk.refresh()
    after = waiting(desk)
    assert (len(after), len(after.keys() & before.keys())) == (60, 59)


def test_the_interval_agrees_with_scipy():
    from scipy.stats import binomtest

    for wrong in (0, 5, 60):
        expected = binomtest(wrong, 60).proportion_ci(method="wilson")
        assert SpotChecks(60, 60, wrong).interval == pytest.approx(tuple(expected), abs=1e-4)
