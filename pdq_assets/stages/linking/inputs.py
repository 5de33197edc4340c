"""The tables that the linker reads, made from a project's view."""

from collections.abc import Callable, Iterable
from datetime import date
from functools import cache

from pdq_assets.history.adopted import adopted_contracts
from pdq_assets.history.batches import NATURES, ROWS
from pdq_assets.history.deliveries import deliveries, other_headers
from pdq_assets.history.events import PaymentsBatch
from pdq_assets.history.journal import replay
from pdq_assets.model.conversion import Rates
from pdq_assets.model.currencies import currency_to_match
from pdq_assets.model.natures import NO_PAYMENTS
from pdq_assets.model.numbers import long_numbers_sql
from pdq_assets.model.touched import since
from pdq_assets.model.view import View
from pdq_assets.project.folder import Project
from pdq_assets.project.headers import header_key
from pdq_assets.readers.formats.references import (
    CREDITOR_REFERENCE,
    END_TO_END_ID,
    INVOICE_NUMBERS,
)
from pdq_assets.stages.linking.scope import FRESH, legs_among
from pdq_assets.stages.linking.wording import OTHER_CURRENCY, RATE
from pdq_resources.sql import count, literal

_REFERENCES = {"eref", "invoicenumber", *map(header_key, (CREDITOR_REFERENCE, INVOICE_NUMBERS))}
_END_TO_END = header_key(END_TO_END_ID).removesuffix("id")  # exports word it in many ways
CREDIT_NOTE_DAYS = 90
# Some banks' only text is a "Reference", which is read as the row's id.
_DESCRIPTION = r"""coalesce(description,
    if(role = 'payouts' AND regexp_matches(id, '\pL\.? \S'), id, NULL))"""
IMPLIED_DAYS = 120  # links that are paid within so many days imply one another's rate


def create_inputs(view: View) -> None:
    connection = view.connection
    connection.execute(f"""
        -- Joins are written in a safe order. In another, all of one name's rows might meet.
        SET disabled_optimizers = 'join_order';

        CREATE VIEW leg_cells AS
        SELECT * REPLACE ({currency_to_match(view)} AS currency) FROM corrected_rows
        WHERE standing = 'current' AND role IN ('orders', 'payouts');
        CREATE TABLE unlinkable AS FROM {NO_PAYMENTS}
    """)
    _leave_out_returns(view)
    linkable = ""
    if count(connection, "unlinkable"):
        # By number, so that a query which needs no keys reads none.
        rows = "SELECT row_id FROM leg_cells SEMI JOIN unlinkable USING (payment)"
        connection.execute(f"CREATE TABLE unlinkable_rows AS {rows}")
        linkable = "ANTI JOIN unlinkable_rows USING (row_id)"
    connection.execute(f"""
        CREATE VIEW legs AS
        SELECT row_id, role = 'payouts' AS is_payout, payment, id, paid_on, amount, currency, payee,
            {_with_references(other_headers(deliveries(view.project)))} AS description, account
        FROM leg_cells {linkable};

        CREATE TABLE link_decisions AS
        SELECT payment AS "order", value AS payout, action = 'link' AS linked FROM decisions
        WHERE topic = 'link'
    """)
    if count(connection, "link_decisions"):
        connection.execute(f"""
            CREATE OR REPLACE TABLE link_decisions AS FROM {_of_current_rows("link_decisions")}
        """)


def _with_references(headers: Iterable[str]) -> str:
    """The description, after those of a row's structured references that it does not have."""
    keys = {key for key in map(header_key, headers) if key in _REFERENCES or _END_TO_END in key}
    cells = (f"nullif(other[{literal(key)}], id)" for key in sorted(keys))
    missing = [f"if(contains(description, {cell}), NULL, {cell})" for cell in cells]
    if not missing:
        return _DESCRIPTION
    return f"nullif(concat_ws('; ', {', '.join(missing)}, {_DESCRIPTION}), '')"


def _numbers(text: str) -> str:
    return long_numbers_sql(f"coalesce({text}, '')")


def _leave_out_returns(view: View) -> None:
    """A payout that came back whole settles nothing, unless a credit note says why it did.

    A note that quotes other numbers than the money did is of another invoice.
    """
    view.connection.execute(
        "CREATE TABLE returns AS SELECT payment, paired FROM natures WHERE follows"
    )
    if count(view.connection, "returns"):
        view.connection.execute(f"""
            INSERT INTO unlinkable
            WITH rows AS MATERIALIZED (
                SELECT payment, paid_on, amount, {_numbers(_DESCRIPTION)} AS quoted FROM leg_cells
                WHERE role = 'payouts'
                    AND payment IN (SELECT unnest([payment, paired]) FROM returns)
            )
            SELECT unnest([back.payment, paid.payment])
            FROM returns JOIN rows AS back USING (payment)
            JOIN rows AS paid ON paid.payment = paired AND paid.amount = -back.amount
            ANTI JOIN (
                SELECT paid_on, amount, {_numbers("description")} AS quoted,
                    {_numbers("id")} AS own
                FROM leg_cells WHERE role = 'orders' AND amount < 0
            ) AS note ON note.amount = back.amount
                AND abs(note.paid_on - back.paid_on) <= {CREDIT_NOTE_DAYS}
                AND (len(note.quoted) = 0 OR len(paid.quoted) = 0
                    OR list_has_any(note.quoted || note.own, paid.quoted || back.quoted))
        """)


def lay_fresh(view: View, through: int) -> bool:
    """Creates `fresh`: the payments written or decided on since `through`. Whether any is."""
    connection = view.connection
    topics = ["correction", "link", "nature"]
    connection.execute(f"""
        CREATE TABLE fresh AS FROM {since(view, through, [ROWS, NATURES], topics=topics)};
        -- Including a row may say that it is a payment after all.
        INSERT INTO fresh FROM {since(view, through, [], topics=["status"])}
        SEMI JOIN recorded_natures USING (payment);
        INSERT INTO fresh SELECT paired FROM recorded_natures SEMI JOIN fresh USING (payment)
        WHERE paired IS NOT NULL
    """)
    return count(connection, "fresh") > 0


def widen_fresh(view: View, through: int, *, rates_changed: bool) -> None:
    """Adds to `fresh` the rows of links that lost a row, or whose exchange rate may differ."""
    connection = view.connection
    batches = replay(view.project, PaymentsBatch, after=through, until=view.seq)
    if any(batch.event.revised_rows for batch in batches):
        links = '(SELECT "order", payout FROM recorded_links)'
        connection.execute(f"""
            INSERT INTO fresh SELECT unnest(["order", payout])
            FROM (FROM {links} EXCEPT FROM {_of_current_rows(links)})
        """)
    doubted = f"(FROM recorded_links WHERE NOT accepted AND contains(reason, '{RATE}'))"
    if rates_changed:
        connection.execute(f"""
            INSERT INTO fresh SELECT unnest(["order", payout]) FROM recorded_links
            WHERE contains(reason, '{OTHER_CURRENCY}')
        """)
    elif count(connection, doubted):
        # A new row, or a person's link between currencies, may imply the rate that is waited for.
        connection.execute(f"""
            INSERT INTO fresh SELECT unnest(["order", payout])
            FROM nodes JOIN {doubted} ON hash(payout) = node, (
                SELECT min(paid_on) AS first, max(paid_on) AS last
                FROM {legs_among(connection, FRESH)}
                HAVING {bool(batches)} OR min(currency) <> max(currency)
            )
            WHERE first - paid_on <= {IMPLIED_DAYS} AND paid_on - last <= {2 * IMPLIED_DAYS}
        """)


def _of_current_rows(pairs: str) -> str:
    return f"""(
        FROM {pairs}
        SEMI JOIN (SELECT payment AS "order" FROM legs WHERE NOT is_payout) USING ("order")
        SEMI JOIN (SELECT payment AS payout FROM legs WHERE is_payout) USING (payout)
    )"""


def rate_files(project: Project, until: int | None = None) -> list[str]:
    contracts = adopted_contracts(project)
    return [
        delivery.staged.object
        for source in sorted(contracts)
        if contracts[source].contract.role == "rates"
        for delivery in deliveries(project, source, until)
        if delivery.staged and delivery.in_force
    ]


def rate_finder(view: View) -> Callable[[str, str, date], float | None]:
    @cache
    def rates() -> Rates | None:
        return Rates(view, date(100, 1, 1), date.max) if rate_files(view.project) else None

    def find(currency: str, target: str, day: date) -> float | None:
        known = rates()
        rate = known.find(currency, target, day) if known else None
        return float(rate.factor) if rate else None

    return find
