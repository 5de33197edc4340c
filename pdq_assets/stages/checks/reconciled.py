"""The blocking check on the reconciliation."""

from pdq_assets.model.reconciliation.lines import TOTALS, reconcile
from pdq_assets.model.reconciliation.packing import is_kept, keep
from pdq_assets.stages.checks.check import Examined, Finding, built_in, listed

_FAULTS = f"""
    SELECT 'the lines do not add up to the ' || side AS fault, NULL AS payment, currency,
        sum(amount) AS amount
    FROM (
        SELECT 'orders' AS side, currency, amount FROM lines WHERE role = 'orders'
        UNION ALL SELECT 'orders', currency, -ordered FROM {TOTALS}
        UNION ALL SELECT 'payouts', currency, paid_out FROM lines
        UNION ALL SELECT 'payouts', currency, -paid_out FROM {TOTALS}
    )
    GROUP BY side, currency HAVING sum(amount) <> 0
    UNION ALL
    SELECT 'it is on several lines', payment, min(currency), sum(amount)
    FROM lines WHERE payment IN (SELECT payment FROM lines GROUP BY ALL HAVING count(*) > 1)
    GROUP BY payment
    UNION ALL
    -- The payout's own line would make up for this in the totals.
    SELECT 'its links settle more than it holds', payout, NULL, sum(amount) - min(paid)
    FROM pairs WHERE NOT is_foreign AND (NOT is_lone OR abs(amount) > abs(paid))
    GROUP BY payout
    HAVING count(link_event) = 0 AND min(sign(amount)) = max(sign(amount))
        AND abs(sum(amount)) > abs(min(paid))
"""


@built_in("categorised_payments", blocking=True)
def reconciliation(examined: Examined) -> Finding:
    """In each currency, every unit ordered and every unit paid out is on exactly one line."""
    if is_kept(examined.view):
        return listed([], "")
    reconcile(examined.view)
    finding = examined.failing_rows(
        _FAULTS, "The reconciliation does not add up, so nothing was published."
    )
    if not finding.rows:
        keep(examined.view)
    return finding
