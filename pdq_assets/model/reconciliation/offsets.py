"""Rows of one side that cancel each other: an invoice and its credit note, or a returned payout."""

from pdq_assets.model.numbers import digits_sql
from pdq_assets.model.reconciliation.netting import net_in_turn
from pdq_resources.sql import Connection

# A number that more of a party's rows hold is an account's or a contract's, not an invoice's.
MOST_HOLDERS = 3

# Years, dates and amounts name no invoice.
_NUMBERS = rf"""list_filter([
    {digits_sql("word")}
    FOR word IN regexp_extract_all(coalesce({{}}, ''), '[^\s,;()]*\d[^\s,;()]*')
    IF NOT regexp_full_match(word, '\W*((19|20)\d\d|\d\d?[./]\d\d?[./]\d+|\d+\.\d\d)\W*')
], lambda number: len(number) >= {{}})"""


def offset(connection: Connection, role: str, balances: str) -> None:
    """Adds to `offsets`. `balances` gives rows of `sides`, with how much of each is `open`.

    A person's word comes first, then the refund's own pairing, a quoted number, an equal amount.
    """
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE nettable AS
        SELECT payment, row_id, id, paid_on, currency, paired, party, amount, open
        FROM {balances} WHERE open <> 0;
        CREATE OR REPLACE TEMP TABLE alike AS
        WITH rows AS (
            FROM nettable WHERE paired IS NULL AND sign(open) = sign(amount)
                AND party IN (SELECT party FROM nettable WHERE amount < 0 AND paired IS NULL)
        )
        SELECT rows.*, description FROM rows JOIN corrected_rows USING (row_id)
    """)
    pairs = f"""
        WITH quoted AS MATERIALIZED ({_quoted(role)}), pairs AS (
            SELECT payment AS one, value AS other, 0 AS rank, event AS turn
            FROM decisions WHERE topic = 'offset'
            UNION ALL SELECT payment, paired, 1, 0 FROM nettable WHERE paired IS NOT NULL
            UNION ALL FROM quoted
            UNION ALL {_EQUAL}
        )
        SELECT one, other, a.open, b.open
        FROM pairs JOIN nettable AS a ON a.payment = one JOIN nettable AS b ON b.payment = other
        WHERE a.currency = b.currency
        ORDER BY rank, turn, a.open <> -b.open, abs(a.paid_on - b.paid_on), one, other
    """
    netted = net_in_turn(connection, pairs)
    connection.execute(f"""
        INSERT INTO offsets
        SELECT mine, sum(share), min(coalesce(id, theirs)), count(*) FROM (
            SELECT unnest([one, other]) AS mine, unnest([other, one]) AS theirs,
                unnest([amount, -amount]) AS share
            FROM {netted}
        ) JOIN nettable ON payment = theirs GROUP BY mine
    """)


def _quoted(role: str) -> str:
    """Each credit with the rows whose number it has. Those that are not open are given too."""
    return f"""
        WITH credits AS (
            SELECT payment, party,
                unnest(list_distinct({_NUMBERS.format("description", 3)})) AS number
            FROM alike WHERE amount < 0
            UNION ALL
            SELECT payment, party, '=' || id FROM alike WHERE amount < 0
        ), debits AS (
            SELECT payment, party, 2 AS rank,
                unnest(['=' || id, {digits_sql("id")}]) AS number
            FROM sides WHERE role = '{role}' AND amount > 0
                AND party IN (SELECT party FROM credits)
            UNION ALL
            SELECT payment, party, 3, unnest({_NUMBERS.format("description", 4)})
            FROM alike WHERE amount > 0
        )
        SELECT credits.payment AS one, debits.payment AS other, min(rank), 0
        FROM credits JOIN (
            FROM debits SEMI JOIN credits USING (party, number)
            QUALIFY count(DISTINCT payment) OVER (PARTITION BY party, number) <= {MOST_HOLDERS}
        ) AS debits USING (party, number)
        GROUP BY one, other
    """


# Of a party's equal amounts, the latest credit takes the latest debit that is not after it.
_EQUAL = """(
    WITH unnamed AS (
        SELECT *, max(paid_on) FILTER (amount < 0) OVER (PARTITION BY party, currency, abs(open))
            AS last_credit
        FROM alike WHERE payment NOT IN (SELECT one FROM quoted)
    ), numbered AS (
        SELECT *, row_number() OVER (
            PARTITION BY party, currency, open ORDER BY paid_on DESC, payment
        ) AS nth
        FROM unnamed WHERE paid_on <= last_credit
    )
    SELECT credit.payment, debit.payment, 4, 0
    FROM numbered AS credit JOIN numbered AS debit USING (party, currency, nth)
    WHERE credit.open < 0 AND credit.open = -debit.open
)"""
