"""The reconciliation mart, after one whole run."""

from datetime import UTC, datetime

import duckdb

# An order's id and amount, what its payouts pay, and its state.
CASES = [
    ("51234", 900, [900], "settled"),
    ("62871", 700, [300, 400], "settled"),
    ("73519", 640, [240], "part-paid"),
    ("84066", 130, [], "unpaid"),
    ("95702", 555, [555, 555], "paid twice"),
    ("16948", 1000, [500, 502.5], "overpaid"),
    ("27385", 310, [310, -310], "unpaid"),
]


def test_each_order_has_its_state_and_age_and_a_stray_payout_is_listed(desk):
    orders = [f"{id},2024-03-01,{amount},Firm {id},Goods" for id, amount, _, _ in CASES]
    payouts = [
        f"{id}-{n},2024-03-1{n},{part},Firm {id},Order {id}"
        for id, _, parts, _ in CASES
        for n, part in enumerate(parts)
    ]
    desk.send("a.csv", orders)
    desk.send("b.csv", [*payouts, "X,2024-03-20,19,Bank,Fee"], "--role", "payouts", source="bank")
    desk.pdq("link", "spend:27385", "bank:27385-1")
    result = desk.pdq("run")
    assert result.exit_code == 0, result.output
    with duckdb.connect(desk.root / ".pdq/warehouse.duckdb", read_only=True) as warehouse:
        rows = warehouse.sql("SELECT id, state, paid_on + age_days::INT FROM reconciliation")
        found = rows.fetchall()
    expected = {id: state for id, _, _, state in CASES} | {"X": "no order"}
    assert {id: state for id, state, _ in found} == expected
    assert all(abs((today - datetime.now(UTC).date()).days) <= 1 for _, _, today in found)
