"""The links, with the shares that the reconciliation gives to people's matches."""

from pdq_assets.model.reconciliation.lines import reconcile
from pdq_assets.model.view import View
from pdq_resources.sql import MONEY, count

_SHARED_BY_A_PERSON = """(
    FROM links WHERE accepted AND payout IN (SELECT value FROM decisions WHERE action = 'link')
    QUALIFY count(*) OVER (PARTITION BY payout) > 1
)"""


def links_as_settled(view: View) -> str:
    """A subquery like `links`. A payout that a person shared goes to its orders in turn."""
    # The first method shared it in proportion, and its figures stay as they were.
    if view.method.version == 1 or not count(view.connection, _SHARED_BY_A_PERSON):
        return "links"
    reconcile(view)
    return f"""(
        SELECT links.* REPLACE (coalesce(share, amount)::{MONEY} AS amount)
        FROM links LEFT JOIN (
            SELECT "order", payout, coalesce(sum(settlements.amount), 0) AS share
            FROM matched LEFT JOIN settlements USING (order_row, payout_row) GROUP BY ALL
        ) USING ("order", payout)
    )"""
