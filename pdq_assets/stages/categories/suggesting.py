"""Records which orders the rules probably cut or kept wrongly, going by people's decisions."""

from pdq_assets.history.batches import SUGGESTIONS, record_batch
from pdq_assets.history.events import VerdictsBatch
from pdq_assets.history.journal import happened
from pdq_assets.model.view import View
from pdq_resources.sql import count, literal

MOST_DECISIONS = 1_000
MOST_EXAMINED = 20_000
MOST_CHARACTERS = 300  # of a description

# Orders whose status the rules set, or would have. `action` is what would overrule them.
_RULED = f"""
SELECT row_id, payment, id, r.payee, account, amount::DOUBLE AS amount,
    left(description, {MOST_CHARACTERS}) AS description,
    NULL::VARCHAR AS payout_text, NULL::VARCHAR AS supplier, verdict.rule, said.event,
    if(verdict.included, 'exclude', 'include') AS action,
    said.action = if(verdict.included, 'exclude', 'include') AS overruled
FROM (FROM corrected_rows WHERE {{among}}) AS r
JOIN recorded_verdicts AS verdict USING (row_id)
LEFT JOIN natures AS found USING (payment)
LEFT JOIN (FROM decisions WHERE topic = 'status') AS said USING (payment)
WHERE role = 'orders' AND standing = 'current' AND {{is_left_to_rules}}
"""

# In a large project, first those that share a payee with an overruled order, then a rule.
_TO_EXAMINE = f"""
CREATE OR REPLACE TABLE to_examine AS
WITH precedents AS (FROM latest_decided WHERE action = {{action}} AND overruled)
SELECT row_id FROM corrected_rows JOIN recorded_verdicts USING (row_id)
ANTI JOIN decided USING (row_id)
WHERE role = 'orders' AND standing = 'current' AND included = ({{action}} = 'exclude')
ORDER BY coalesce(payee IN (SELECT payee FROM precedents), false) DESC,
    coalesce(rule IN (SELECT rule FROM precedents), false) DESC,
    paid_on DESC, row_id DESC
LIMIT {MOST_EXAMINED}
"""


def suggest_statuses(view: View, since: int) -> None:
    """The suggestions were right as of the event `since`."""
    connection = view.connection
    news = f"decision_history WHERE topic = 'status' AND greatest(event, undone_by) > {since}"
    if not count(connection, news) and not happened(view.project, VerdictsBatch, after=since):
        return
    found = [SUGGESTIONS.no_rows()]
    statuses = "decisions WHERE topic = 'status'"
    if count(connection, statuses):
        connection.execute(f"""
            CREATE TABLE decided AS {_ruled(view, f"payment IN (SELECT payment FROM {statuses})")};
            CREATE TABLE latest_decided AS FROM decided
            QUALIFY row_number() OVER (PARTITION BY action ORDER BY event DESC) <= {MOST_DECISIONS}
        """)
        overruled = connection.execute("SELECT DISTINCT action FROM latest_decided WHERE overruled")
        for (action,) in overruled.fetchall():
            from pdq_assets.stages.categories.learning.overruling import likely_overruled

            connection.execute(_TO_EXAMINE.format(action=literal(action)))
            orders = connection.sql(f"""
                FROM latest_decided WHERE action = {literal(action)}
                UNION ALL {_ruled(view, "row_id IN (FROM to_examine)")} ORDER BY row_id
            """)
            connection.register(f"to_{action}", likely_overruled(orders.to_arrow_table(), action))
            found.append(f"(SELECT payment, '{action}', confidence, because FROM to_{action})")
    if len(found) > 1 or count(connection, SUGGESTIONS.name):
        wanted = f"({' UNION ALL '.join(found)})"
        record_batch(view.project, connection, SUGGESTIONS, wanted, through=view.seq)


def _ruled(view: View, among: str) -> str:
    return _RULED.format(among=among, is_left_to_rules=view.method.is_left_to_rules)
