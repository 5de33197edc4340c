"""A later file's lost and respelt columns, and the options that it is added with."""

from pdq_assets.history.deliveries import deliveries
from tests.stages.payments.books import add, parked, standing, total

RULE = "- {name: recharges, when: cost_centre = '900', then: exclude}"


def test_respelt_headers_are_taken_and_reported(desk):
    add(desk, "a.csv", ["2025-01-14,10.00,CAD,100"], header="Date,Amt.,Trx Currency,Cost Centre")
    later = "Date,Amount,Transaction Currency,Cost Center"
    add(desk, "b.csv", ["2025-02-14,900,JPY,900"], header=later)
    desk.append("rules.yaml", RULE)
    last = standing(desk)[-1]
    assert (last["amount"], last["currency"], last["other"]["costcentre"]) == (900, "JPY", "900")
    reason = deliveries(desk.project)[-1].reason
    assert all(f'"{header}" is taken' in reason for header in later.split(",")[1:])


def test_a_lost_currency_column_parks_the_file_with_its_other_problems(desk):
    add(desk, "a.csv", ["2025-01-14,10.00,CAD"], header="Date,Amount,Currency")
    add(desk, "b.csv", ["2025-02-14,5.00"], header="Date,Amount")
    bad = ["2025-03-14,5.00", "2025-03-15,6.O0", "2025-03-16,7.00", "2025-03-32,8.00"]
    add(desk, "c.csv", bad, header="Date,Amount")
    assert all(problem in parked(desk)["c.csv"] for problem in ("row 3", "row 5", "currency"))
    add(desk, "b.csv", ["2025-02-14,5.00"], "--currency", "USD", header="Date,Amount")
    assert [row["currency"] for row in standing(desk)] == ["CAD", "USD"]


def test_a_file_that_lacks_a_rules_column_is_parked_until_the_rule_reads_its_own(desk):
    add(desk, "a.csv", ["2025-01-14,1.00,100"], header="Date,Amount,Cost Centre")
    add(desk, "b.csv", ["2025-02-14,2.00,900"], header="Date,Amount,Kostenstelle")
    add(desk, "c.csv", ["2025-03-14,4.00"], header="Date,Amount")
    desk.append("rules.yaml", RULE)
    assert 'coalesce("Cost Centre", "Kostenstelle")' in parked(desk)["b.csv"]
    desk.replace(
        "rules.yaml",
        "when: cost_centre = '900'",
        "when: \"cost_centre = '900' or kostenstelle = '900'\"",
    )
    assert list(parked(desk)) == ["c.csv"]
    add(desk, "c.csv", ["2025-03-14,4.00"], "--without", "Cost Centre", header="Date,Amount")
    assert total(desk) == 7


def test_a_file_that_lacks_its_amount_is_told_all_its_problems(desk):
    desk.append("rules.yaml", RULE)
    desk.append("rules.yaml", "- {name: north, when: site_colour = 'red', then: exclude}")
    add(desk, "a.csv", ["2025-01-14,1.00,100,red"], header="Date,Amount,Cost Centre,Site Colour")
    lines = [
        "2025-02-14,2.00,red",
        "2025-02-30,3.00,red",
        "2025-02-16,4.00,red",
        "2025-02-17,x,red",
    ]
    add(desk, "b.csv", lines, header="Date,Total,Site Color")
    reason = parked(desk)["b.csv"]
    problems = ('no column "Amount"', "row 3", "row 5", 'no column "Cost Centre"')
    assert [problem for problem in problems if problem not in reason] == []
    assert "Site Colo" not in reason
    lines = [f"{line},100".replace("-30", "-28").replace(",x,", ",0.50,") for line in lines]
    add(desk, "b.csv", lines, header="Date,Amount,Site Colour,Cost Centre")
    assert (total(desk), parked(desk)) == (10.5, {})


def test_no_hint_names_a_column_that_earlier_files_had_too(desk):
    add(
        desk,
        "a.csv",
        ["2025-01-14,10.00,8.00"],
        "--column",
        "amount=Gross",
        header="Date,Gross,Net",
    )
    add(desk, "b.csv", ["2025-02-14,8.00"], header="Date,Net")
    assert "may now be" not in parked(desk)["b.csv"]


def test_later_options_hold_for_their_files_alone(desk):
    header = "Date,Net,Gross"
    first = ("--dates", "day-first", "--column", "amount=Net", "--currency", "GBP")
    add(desk, "a.csv", ["03/04/2025,1.00,2.00"], *first, header=header)
    later = ("--dates", "month-first", "--column", "amount=Gross", "--currency", "USD")
    add(desk, "b.csv", ["06/02/2025,-3.00,-4.00"], *later, "--spending", "negative", header=header)
    add(desk, "c.csv", ["01/08/2025,5.00,6.00"], header=header)
    desk.refresh()
    lines = [tuple(line.values()) for line in desk.rows("report", "--by", "month")]
    assert sorted(lines) == [
        ("2025-04", "GBP", "1", "1.00"),
        ("2025-06", "USD", "1", "4.00"),
        ("2025-08", "GBP", "1", "5.00"),
    ]
