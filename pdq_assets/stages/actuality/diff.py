"""What other rules would change, worked out by the same query as the report."""

from dataclasses import dataclass, replace
from decimal import Decimal

from pdq_assets.history.events import RulesAdopted
from pdq_assets.model.categories import name_key
from pdq_assets.model.view import View
from pdq_assets.stages.actuality.cases import DEFAULT, cases_sql
from pdq_assets.stages.actuality.proposal import PROPOSED, try_rules
from pdq_resources.sql import count, records

CHANGES = "rule_changes"
ALL_CHANGES = f"SELECT * EXCLUDE (row_id) FROM {CHANGES} ORDER BY row_id"

# Rows that have had no verdict yet are new, not changed.
_JUDGED_ANEW = f"""
CREATE OR REPLACE TABLE judged_anew AS
SELECT row_id FROM recorded_verdicts AS old JOIN {PROPOSED} AS new USING (row_id)
WHERE old.included <> new.included OR old.category IS DISTINCT FROM new.category;

INSERT INTO judged_anew SELECT row_id FROM recorded_rows WHERE payment IN (
    SELECT payment FROM recorded_natures WHERE paired_row IN (FROM judged_anew)
)
"""
_ROWS_JUDGED_ANEW = "(FROM recorded_rows SEMI JOIN judged_anew USING (row_id))"

_CHANGES = f"""
CREATE OR REPLACE TABLE {CHANGES} AS
SELECT new.payment, new.id, new.amount, old.status AS before, new.status AS after,
    coalesce(new.rule, old.rule, '{DEFAULT}') AS rule,
    CASE WHEN old.status = new.status THEN 'recategorised'
         WHEN new.status = 'included' THEN 'brought in'
         ELSE 'dropped' END AS change,
    new.currency, old.category AS category_before, new.category AS category_after,
    old.rule AS rule_before, new.rule AS rule_after,
    new.source, new.role, new.paid_on, new.payee, new.description, row_id
FROM {{new}} AS new
JOIN (SELECT row_id, status, category, rule FROM {{old}}) AS old USING (row_id)
WHERE old.status <> new.status
    OR (new.status = 'included' AND {name_key("old.category")} <> {name_key("new.category")})
"""

_MOVEMENTS = f"""
SELECT role, change, rule, rule_after IS NULL AND rule_before IS NOT NULL AS no_longer_matches,
    currency, count(*) AS payments, sum(amount) AS amount
FROM {CHANGES} GROUP BY ALL
ORDER BY role, change, currency, abs(sum(amount)) DESC, rule, no_longer_matches
"""

_BROKEN_CASES = f"""
SELECT event, new.payment, new.id, new.amount, new.currency, new.decided, new.rules_say,
    if(new.rule = '{DEFAULT}', old.rule, new.rule) AS rule,
    new.rule = '{DEFAULT}' AND old.rule <> '{DEFAULT}' AS no_longer_matches, new.reason
FROM {{old}} AS old JOIN {{new}} AS new USING (event)
WHERE old.agree AND NOT new.agree
ORDER BY event
"""


@dataclass(frozen=True)
class Movement:
    role: str  # payouts settle orders, and are never added to them
    change: str  # brought in, dropped or recategorised
    rule: str
    no_longer_matches: bool  # the rule was narrowed or removed, and the default applies
    currency: str
    payments: int
    amount: Decimal


@dataclass(frozen=True)
class BrokenCase:
    """A decision that the old rules agree with, and the new ones do not."""

    event: int
    payment: str
    id: str | None
    amount: Decimal
    currency: str
    decided: str
    rules_say: str | None
    rule: str
    no_longer_matches: bool
    reason: str


@dataclass(frozen=True)
class RulesDiff:
    proposal: RulesAdopted
    movements: list[Movement]
    broken_cases: list[BrokenCase]


def diff_rules(view: View, text: str) -> RulesDiff:
    """Compares the text of a rules.yaml with the view, whose table CHANGES then has the payments.

    Records nothing. Raises PdqError if the rules could not be adopted.
    """
    proposal = try_rules(view, text)
    connection = view.connection
    connection.execute(_JUDGED_ANEW)
    verdicts = {"old": "recorded_verdicts", "new": PROPOSED}
    payments = {
        side: view.payments(replace(view.supposing(given), rows=_ROWS_JUDGED_ANEW))
        for side, given in verdicts.items()
    }
    connection.execute(_CHANGES.format(**payments))
    cases = _BROKEN_CASES.format(**{side: cases_sql(view, v) for side, v in verdicts.items()})
    broken = records(connection, cases) if count(connection, "decisions") else []
    return RulesDiff(
        proposal,
        [Movement(**movement) for movement in records(connection, _MOVEMENTS)],
        [BrokenCase(**case) for case in broken],
    )


def largest_changes(limit: int, *, only_orders: bool = False) -> str:
    """A query of the table CHANGES."""
    wanted = "role = 'orders'" if only_orders else "true"
    return f"FROM {CHANGES} WHERE {wanted} ORDER BY abs(amount) DESC, row_id LIMIT {limit}"
