"""Puts both legs in one table, and applies the rules as one CASE expression."""

import sys
from pathlib import Path

import duckdb
from ruamel.yaml import YAML

from benchmarks.whole_job.made_up.rules import first_match
from benchmarks.whole_job.stack import WAREHOUSE

STAGED = """
SELECT 'orders' AS role, voucher_number AS id, date AS paid_on, amount, currency, supplier AS payee,
    description, cost_centre, category
FROM raw.orders
UNION ALL
SELECT 'payouts', transaction_id, booking_date, -amount, currency, counterparty, details, NULL, NULL
FROM raw.payouts
"""


def apply_rules(books: Path) -> None:
    rules = YAML(typ="safe").load(books / "rules.yaml")["rules"]
    matched = first_match(rules, [f"'{rule['name']}'" for rule in rules], "NULL")
    with duckdb.connect(WAREHOUSE) as database:
        database.execute(
            "CREATE TABLE rules (rule, verdict, gives) AS SELECT unnest(?), unnest(?), unnest(?)",
            [[rule.get(field) for rule in rules] for field in ("name", "then", "category")],
        )
        # Materialised, so that the join cannot have the CASE worked out twice.
        database.execute(f"""
            CREATE TABLE ruled AS
            WITH matched AS MATERIALIZED (SELECT *, {matched} AS rule FROM ({STAGED}))
            SELECT role || ':' || id AS payment, matched.*, gives AS rule_category,
                if(verdict = 'exclude' OR (role = 'payouts' AND amount < 0), 'excluded', 'included')
                    AS status
            FROM matched LEFT JOIN rules USING (rule)""")


if __name__ == "__main__":
    apply_rules(Path(sys.argv[1]))
