"""Money that comes back on a statement: refunds, in full or in part, and returned payments."""

from pdq_assets.stages.natures.entries import OPEN
from pdq_resources.sql import MONEY, Connection, count, literals

REFUND_DAYS = 180
RETURN_DAYS = 14
# Under each key, a credit is compared with only so many payments, which keeps the work linear.
RIVALS = 20
MOST_ROUNDS = 12

_SAYS_SO = "(c.says_refund OR c.is_return)"
# A bank's own fee names no party, so its refund repeats the whole text.
_SAME_PARTY = f"""(
    c.counterparty_account = d.counterparty_account
    OR ({_SAYS_SO} AND len(c.party) = 0 AND trim(d.text) <> '' AND contains(c.text, d.text)
        AND c.numbers @> d.numbers)
    OR (list_contains(c.party, d.party[1]) AND c.party @> d.party[:2])
    OR (c.party[1] = d.party[1] AND (c.payee_key = d.payee_key OR d.party @> c.party[:2]))
    -- After the bank's own words for a payment.
    OR (list_contains(d.party, c.party[1]) AND d.party[-len(c.party):] = c.party)
)"""
# Whether the debit was a purchase by card, so that money back from that shop is a refund and not a
# sale. Where a bank does not say how a row was paid, a card's rows are those with only a name.
_BY_CARD = """(c.is_card OR (c.holder = d.holder AND (d.says_purchase OR d.says_card OR (
    c.party = d.party AND len(c.numbers || d.numbers) = 0
    AND coalesce(c.counterparty_account, d.counterparty_account) IS NULL
    AND NOT (d.says_trade OR d.says_transfer OR c.says_transfer OR d.says_company)
))))"""
_WHOLE = "c.size = d.size"

# What ties a credit `c` to a debit `d`, the strongest first. The last only raises a doubt.
_GROUNDS = (
    (f"c.end_to_end = d.end_to_end AND {_SAYS_SO}", "it has the payment's own reference"),
    (
        "same_party AND same_number",
        "it is from the party that was paid, and has the same reference",
    ),
    (
        f"""{_WHOLE} AND same_party AND ({_SAYS_SO} OR c.is_card
            OR NOT (c.says_trade OR (len(c.numbers) > 0 AND len(d.numbers) > 0)))""",
        "the party that was paid sent the same amount back",
    ),
    (
        f"{_SAYS_SO} AND same_number AND ({_WHOLE} OR len(c.party) = 0)",
        "it reads as a refund, and has the same reference",
    ),
    (
        f"same_party AND ({_SAYS_SO} OR ({_BY_CARD} AND NOT c.says_trade))",
        "the party that was paid sent part of it back",
    ),
    (
        f"""{_SAYS_SO} AND {_WHOLE} AND (c.party[1] = d.party[1] OR (
            (len(c.party) = 0 OR c.says_bounced OR c.is_return)
            AND c.holder = d.holder AND c.paid_on - d.paid_on <= {RETURN_DAYS}
        ))""",
        "it reads as a return, and has the same amount",
    ),
    (
        f"same_party OR ({_SAYS_SO} AND ({_WHOLE} OR c.party[1] = d.party[1]))",
        "it may give back an earlier payment",
    ),
)


def find_refunds(connection: Connection) -> None:
    """No payment is refunded by more than it was. Rivals for one wait for the next round."""
    credits = f"(FROM {OPEN} WHERE is_statement AND is_credit)"
    connection.execute("CREATE TABLE likely (credit BIGINT, debit BIGINT, reason VARCHAR)")
    if not count(connection, credits):
        return
    wanted = _keys(credits, words=6, by_amount="says_refund OR is_return")
    debits = f"(FROM {OPEN} WHERE is_statement AND NOT is_credit)"
    connection.execute(f"""
        CREATE TABLE credit_keys AS SELECT DISTINCT * FROM {wanted};
        CREATE TABLE debit_keys AS
        SELECT DISTINCT * FROM {_keys(debits, words=3, by_amount="true")}
        SEMI JOIN credit_keys USING (key);
        CREATE TABLE refunded (debit BIGINT PRIMARY KEY, remaining {MONEY})
    """)
    for _ in range(MOST_ROUNDS):
        _take_best(connection)
        if not count(connection, "credit_keys"):
            break


def find_lone_refunds(connection: Connection) -> None:
    """Without the payment, a refund is only suspected. Money in that went back is no spending."""
    connection.execute(f"""
        INSERT INTO found BY NAME
        SELECT row_id, 'refund' AS suspected, debit AS paired_row,
            coalesce(reason, 'it reads as a refund, but fits no loaded payment') AS reason
        FROM {OPEN} LEFT JOIN likely ON credit = row_id
        WHERE money_in AND (debit IS NOT NULL OR says_refund OR is_return);

        INSERT INTO found BY NAME
        SELECT row_id, 'income' AS nature, 'the bank took back money that had come in' AS reason
        FROM {OPEN} WHERE is_return AND NOT is_credit
    """)


def _keys(entries: str, *, words: int, by_amount: str) -> str:
    """The keys under which credits find payments: each clue, alone and with the amount."""
    clues = [
        *(f"words[{at + 1}]" for at in range(words)),
        *(f"numbers[{at + 1}]" for at in range(4)),
        *("counterparty_account", "end_to_end"),
    ]
    read = rf"""(
        SELECT *, party AS words FROM {entries} WHERE len(party) > 0
        UNION ALL SELECT *, regexp_extract_all(text, '\pL+') FROM {entries} WHERE len(party) = 0
    )"""
    hashes = ", ".join(f"if({clue} <> '', hash({clue}), NULL)" for clue in clues)
    return f"""(
        SELECT row_id, paid_on, hash(books, clue) AS key FROM (
            SELECT row_id, paid_on, hash(role, currency) AS books, unnest([{hashes}]) AS clue
            FROM {read}
            UNION ALL
            SELECT row_id, paid_on, hash(role, currency, size),
                unnest([{hashes}, if({by_amount}, hash(''), NULL)])
            FROM {read} WHERE size IN (SELECT size FROM entries WHERE is_credit AND is_statement)
        ) WHERE clue IS NOT NULL
    )"""


def _take_best(connection: Connection) -> None:
    """Leaves in `credit_keys` the credits whose best payment went to a rival."""
    ranks = " ".join(f"WHEN {test} THEN {at}" for at, (test, _) in enumerate(_GROUNDS, 1))
    connection.execute(f"""
        CREATE OR REPLACE TABLE debits AS
        SELECT *, row_number() OVER (PARTITION BY key ORDER BY paid_on, row_id) AS place
        FROM debit_keys SEMI JOIN credit_keys USING (key)
        ANTI JOIN (FROM refunded WHERE remaining = 0) ON debit = row_id;

        CREATE OR REPLACE TABLE best AS
        -- Credits that share a key start from different payments, so few compete for one.
        WITH credits AS (
            SELECT credit.row_id, key, places,
                row_number() OVER (PARTITION BY key, places ORDER BY credit.row_id) AS nth
            FROM credit_keys AS credit
            ASOF JOIN (SELECT key, paid_on, max(place) AS places FROM debits GROUP BY ALL)
                USING (key, paid_on)
        ),
        near AS (
            SELECT credits.row_id AS credit, debits.row_id AS debit, min(step) AS step
            FROM (
                SELECT *, unnest(range(least(places, {RIVALS}))) AS step,
                    places - (nth - 1 + step) % places AS place
                FROM credits
            ) AS credits JOIN debits USING (key, place)
            GROUP BY ALL
        ),
        ranked AS (
            SELECT debit, credit, step, c.size, c.paid_on, {_WHOLE} AS is_whole,
                coalesce(remaining, d.size) AS refundable, c.holder = d.holder AS is_same_account,
                {_SAME_PARTY} AS same_party, list_has_any(c.numbers, d.numbers) AS same_number,
                CASE {ranks} END AS rank
            FROM near JOIN entries AS c ON c.row_id = credit JOIN entries AS d ON d.row_id = debit
            LEFT JOIN refunded USING (debit)
            WHERE c.paid_on - d.paid_on <= {REFUND_DAYS} AND c.size <= refundable
        )
        SELECT *, {literals(words for _, words in _GROUNDS)}[rank] AS reason,
            rank < {len(_GROUNDS)} AS is_sure
        FROM ranked
        QUALIFY rank IS NOT NULL AND row_number() OVER (
            PARTITION BY credit ORDER BY rank, is_whole DESC, is_same_account DESC, step, debit DESC
        ) = 1;

        CREATE OR REPLACE TABLE taken AS FROM best WHERE is_sure
        QUALIFY sum(size) OVER (PARTITION BY debit ORDER BY rank, paid_on, credit) <= refundable;

        INSERT INTO found BY NAME
        SELECT credit AS row_id, 'refund' AS nature, reason, debit AS paired_row FROM taken;
        INSERT OR REPLACE INTO refunded
        SELECT debit, min(refundable) - sum(size) FROM taken GROUP BY debit;
        DELETE FROM likely WHERE credit IN (SELECT row_id FROM credit_keys);
        INSERT INTO likely SELECT credit, debit, reason FROM best ANTI JOIN taken USING (credit);
        DELETE FROM credit_keys WHERE row_id NOT IN (
            SELECT credit FROM best SEMI JOIN taken USING (debit) ANTI JOIN taken USING (credit)
        )
    """)
