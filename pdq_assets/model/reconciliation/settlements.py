"""How much of each payout goes to each order."""

from pdq_assets.model.reconciliation.netting import net_in_turn
from pdq_assets.model.reconciliation.offsets import offset
from pdq_assets.model.view import View, overlaid_links
from pdq_resources.sql import MONEY, Connection, count

RETURN_DAYS = 30

_AS_LONE = "true AS is_live, false AS is_foreign, true AS is_lone"
_QUOTES_ORDER = "(len(o.id) > 3 AND contains(lower(written.description), lower(o.id)))"


def define_pairs(view: View) -> None:
    """Makes `pairs`: the links of the payouts in `sides`, and what else ties them to orders.

    A pair `is_live` if its order counts, and `is_lone` if its order takes the whole payout.
    """
    settled = view.method.link_amount("owed", "paid")
    view.connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE pairs AS
        SELECT "order", payout, o.row_id AS order_row, p.row_id AS payout_row, o.counts AS is_live,
            o.currency <> p.currency AS is_foreign, link_event, o.amount AS owed, p.amount AS paid,
            p.paid_on, coalesce(link.amount, if(is_foreign, owed, {settled})) AS amount,
            NOT is_foreign AS is_lone
        FROM {overlaid_links()} AS link
        JOIN sides AS o ON o.payment = "order" AND o.role = 'orders' AND NOT o.is_overlap
        JOIN sides AS p ON p.payment = payout AND p.role = 'payouts' AND NOT p.is_overlap
        WHERE accepted AND (p.counts OR p.may_count)
        -- Money in counts if any of its orders does, and then whole, with its excluded orders too.
        QUALIFY p.counts OR bool_or(o.counts) OVER (PARTITION BY p.row_id);

        UPDATE pairs SET is_lone = false
        WHERE payout_row IN (SELECT payout_row FROM pairs GROUP BY ALL HAVING count(*) > 1);

        -- Until a run has shared it out, each of a person's foreign links is for the whole order.
        UPDATE pairs SET amount = 0 FROM (
            SELECT "order", min(payout) AS first FROM pairs
            WHERE is_foreign AND link_event > {view.batches_until} GROUP BY ALL
        ) AS unshared
        WHERE pairs."order" = unshared."order" AND is_foreign AND payout <> first
            AND link_event > {view.batches_until}
    """)
    _add_net_payments(view.connection)
    _add_returns_of_orders(view.connection)
    _add_payouts_not_yet_returned(view.connection)
    view.connection.execute("""
        UPDATE sides SET counts = true WHERE may_count AND row_id IN (SELECT payout_row FROM pairs)
    """)


def _add_net_payments(connection: Connection) -> None:
    """A payout falls short of an order that it quotes, or is suggested for, by a credit note."""
    connection.execute(rf"""
        INSERT INTO pairs BY NAME
        WITH unlinked AS (
            FROM sides
            WHERE counts AND row_id NOT IN (SELECT unnest([order_row, payout_row]) FROM pairs)
        ), quoted AS (
            SELECT payment AS payout, unnest(
                regexp_extract_all(lower(description), '[\pL\d][\pL\d/_-]{{3,}}')
            ) AS quote
            FROM corrected_rows SEMI JOIN (FROM unlinked WHERE role = 'payouts') USING (row_id)
            WHERE EXISTS (FROM unlinked WHERE role = 'orders' AND amount < 0)
        ), likely AS (
            SELECT "order", payout FROM {overlaid_links()} WHERE NOT accepted UNION
            SELECT payment, payout FROM quoted
            JOIN unlinked ON lower(id) = quote AND role = 'orders'
        )
        SELECT "order", payout, o.row_id AS order_row, p.row_id AS payout_row, {_AS_LONE},
            o.amount AS owed, p.amount AS paid, p.paid_on, p.amount
        FROM likely JOIN unlinked AS o ON o.payment = "order"
        JOIN unlinked AS p ON p.payment = payout AND p.currency = o.currency
        SEMI JOIN (FROM unlinked WHERE role = 'orders' AND amount < 0) AS note
            ON note.party = o.party AND note.currency = o.currency
                AND note.amount = p.amount - o.amount
        WHERE p.amount > 0
        QUALIFY count(*) OVER (PARTITION BY payout) = 1 AND count(*) OVER (PARTITION BY "order") = 1
    """)


def _add_returns_of_orders(connection: Connection) -> None:
    """Money in for just what an order was lately paid gives that back.

    It must quote the order or, where one payout paid many, at least read as a refund.
    """
    connection.execute(f"""
        INSERT INTO pairs BY NAME
        WITH credits AS (
            FROM sides WHERE role = 'payouts' AND amount < 0 AND (counts OR may_count)
                AND NOT is_said_income
                AND row_id NOT IN (SELECT payout_row FROM pairs WHERE paid < 0)
                AND -amount IN (SELECT amount FROM pairs)
        ), paid AS (
            SELECT pairs.*, id, currency FROM pairs JOIN sides ON row_id = order_row
            WHERE is_live AND NOT is_foreign AND -pairs.amount IN (SELECT amount FROM credits)
        ), fitting AS (
            SELECT "order", payment, order_row, row_id, owed, credits.amount, credits.paid_on,
                coalesce({_QUOTES_ORDER}, false) AS quotes
            FROM credits JOIN corrected_rows AS written USING (payment, row_id)
            JOIN paid AS o ON o.amount = -credits.amount AND o.currency = credits.currency
            WHERE credits.paid_on - o.paid_on BETWEEN 0 AND {RETURN_DAYS}
                AND (paired IS NULL OR paired = o.payout AND NOT is_lone)
                AND (quotes OR reads_as_refund AND NOT is_lone)
            QUALIFY rank() OVER (PARTITION BY payment ORDER BY quotes DESC) = 1
        )
        SELECT "order", payment AS payout, order_row, row_id AS payout_row, {_AS_LONE}, owed,
            amount AS paid, paid_on, amount
        FROM fitting GROUP BY "order", payment, order_row, row_id, owed, amount, paid_on
        QUALIFY count(*) OVER (PARTITION BY payment) = 1
            AND row_number() OVER (PARTITION BY "order" ORDER BY paid_on, payment) <= count(*)
    """)


def _add_payouts_not_yet_returned(connection: Connection) -> None:
    """A payout that came back has no link. Until that day, though, it had paid its order."""
    connection.execute("""
        CREATE OR REPLACE TEMP TABLE returned_later AS
        FROM sides WHERE role = 'payouts' AND counts
            AND payment IN (SELECT paired FROM sides WHERE is_later AND paired IS NOT NULL)
            AND payment NOT IN (SELECT payout FROM pairs)
    """)
    if not count(connection, "returned_later"):
        return
    connection.execute(f"""
        INSERT INTO pairs BY NAME
        WITH nearest AS (
            SELECT o.payment AS "order", p.payment AS payout, {_AS_LONE}, o.amount AS owed,
                o.row_id AS order_row, p.row_id AS payout_row, p.amount AS paid, p.paid_on, p.amount
            FROM returned_later AS p JOIN corrected_rows AS written USING (payment)
            JOIN sides AS o ON o.amount = p.amount AND o.currency = p.currency
            WHERE o.role = 'orders' AND o.counts AND o.payment NOT IN (SELECT "order" FROM pairs)
                AND (o.party = p.party OR {_QUOTES_ORDER})
            QUALIFY row_number() OVER (
                PARTITION BY p.payment
                ORDER BY {_QUOTES_ORDER} DESC, abs(p.paid_on - o.paid_on), o.payment
            ) = 1
        )
        FROM nearest QUALIFY row_number() OVER (PARTITION BY "order" ORDER BY paid_on, payout) = 1
    """)


def settle(connection: Connection) -> None:
    """Makes `settlements`, of what each pair gives its order, and `offsets`.

    Returns come off their payouts, then payouts go to orders, then credit notes net what is left.
    """
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE offsets (
            payment VARCHAR, amount {MONEY}, other VARCHAR, others BIGINT
        );
        -- A batch that pdq linked keeps the shares that its run recorded.
        CREATE OR REPLACE TEMP TABLE shares AS
        SELECT order_row, payout_row, amount FROM pairs
        WHERE is_live AND NOT is_foreign AND NOT is_lone AND link_event IS NULL
    """)
    offset(connection, "payouts", _UNRETURNED)
    connection.execute("""
        CREATE OR REPLACE TEMP TABLE settlements AS
        SELECT order_row, payout_row, is_foreign,
            if(is_lone, paid - coalesce(back.amount, 0), pairs.amount) AS amount
        FROM pairs LEFT JOIN offsets AS back ON payment = payout
        WHERE is_live AND (is_lone OR is_foreign) AND paid IS DISTINCT FROM back.amount
        UNION ALL SELECT order_row, payout_row, false, amount FROM shares;

        CREATE OR REPLACE TEMP TABLE matched AS
        FROM pairs WHERE is_live AND NOT is_foreign AND NOT is_lone AND link_event IS NOT NULL;
        -- A credit note among them was taken off the payout whole.
        INSERT INTO settlements SELECT order_row, payout_row, false, owed FROM matched
        WHERE sign(owed) <> sign(paid) AND owed < 0
            AND order_row NOT IN (SELECT order_row FROM settlements)
        QUALIFY row_number() OVER (PARTITION BY "order" ORDER BY link_event) = 1
    """)
    connection.execute(f"""
        INSERT INTO settlements
        SELECT one, other, false, amount FROM {net_in_turn(connection, _MATCHED)}
    """)
    offset(connection, "orders", _UNSETTLED)


# A refund that is linked to an order, such as a credit note, is that order's.
_UNRETURNED = """(
    SELECT sides.*, amount - coalesce(shared, 0) AS open
    FROM sides LEFT JOIN (
        SELECT payout_row AS row_id, sum(amount) AS shared FROM shares GROUP BY ALL
    ) USING (row_id)
    WHERE role = 'payouts' AND counts AND (
        payment IN (SELECT unnest(keys) FROM decisions WHERE topic = 'offset')
        OR amount < 0 AND row_id NOT IN (SELECT payout_row FROM pairs WHERE is_live AND paid < 0)
        OR amount > 0 AND payment IN (SELECT paired FROM sides WHERE paired IS NOT NULL)
        OR amount > 0 AND party IN (
            SELECT party FROM sides
            WHERE role = 'payouts' AND counts AND amount < 0 AND paired IS NULL
        )
    )
)"""

_MATCHED = """
    SELECT order_row, payout_row, owed - coalesce(settled, 0),
        coalesce(given, 0) + coalesce(back.amount, 0) - paid
    FROM matched
    LEFT JOIN (
        SELECT order_row, sum(amount) AS settled FROM settlements
        SEMI JOIN matched USING (order_row) GROUP BY ALL
    ) USING (order_row)
    LEFT JOIN (
        SELECT payout_row, sum(amount) AS given FROM settlements
        SEMI JOIN matched USING (payout_row) WHERE NOT is_foreign GROUP BY ALL
    ) USING (payout_row)
    LEFT JOIN offsets AS back ON payment = payout
    ORDER BY link_event
"""

_UNSETTLED = """(
    SELECT sides.*, amount - coalesce(settled, 0) AS open
    FROM sides LEFT JOIN (
        SELECT order_row AS row_id, sum(amount) AS settled FROM settlements GROUP BY ALL
    ) USING (row_id)
    WHERE role = 'orders' AND counts AND NOT (is_already_paid AND settled IS NULL)
)"""
