"""Money moved between the project's own accounts, a card's repayment included."""

from collections.abc import Sequence
from typing import NamedTuple

from pdq_assets.project.settings import UNKNOWN_CURRENCY
from pdq_resources.sql import MONEY, Connection, count, has_rows, literals

# How long before or after the money left that it may be seen to arrive.
DAYS_EARLY, DAYS_LATE = 4, 7
# Of a day's equal amounts, a leg is compared with only so many, which keeps the work linear.
RIVALS = 8
MOST_ROUNDS = 24
# Less than this share of a transfer may be taken as a fee on the way.
MOST_FEE = 0.05
# With more receipts in a month, an account will have some that look like a transfer by chance.
FEW_RECEIPTS = 30
# Roughly how many of each a US dollar has long bought. It only tells a rate that could be true.
_PER_DOLLAR = """MAP {
    'AUD': 1.4, 'CAD': 1.3, 'CHF': 0.9, 'CNY': 6.9, 'CZK': 22, 'DKK': 6.5, 'EUR': 0.88, 'GBP': 0.75,
    'HKD': 7.8, 'HUF': 320, 'JPY': 130, 'NOK': 9.5, 'NZD': 1.5, 'PLN': 3.9, 'SEK': 9.5, 'SGD': 1.35,
    'USD': 1
}"""

_IN_SERIES = """row_number() OVER (
    PARTITION BY holder, is_credit, currency, size, has_clue ORDER BY paid_on, row_id
) AS in_series"""
_ACCOUNT_MONTH = "hash(holder, date_trunc('month', paid_on))"

# A leg is `inward` if it reads as a move within the firm, and `outward` if as trade with others.
# It is `telling` if it reads as a transfer or a card's repayment, and `moving` if it is inward or
# names the account that it goes to or comes from. It `has_clue` if it is either, or if it may quote
# an own account's number. `namesakes` need no clue: one party, or none, is named on money out of
# one bank account and on money into another. A card's credit `may_repay` it, in whatever words, if
# it is from none of the card's shops. `strangers` have only their amounts: a round sum
# leaves one bank account, and a broken one arrives in another.
_LEGS = f"""
CREATE VIEW flagged AS
WITH read AS (
    SELECT *,
        list_concat(numbers, regexp_extract_all(counterparty_account, '\\d{{4,}}')) AS quoted,
        len(party) = 0 AND NOT says_company AS is_nameless,
        NOT is_marked AND (says_billed OR says_refund OR is_return OR (
            says_purpose AND NOT (says_own OR says_card OR (says_transfer AND is_nameless))
        )) AS is_outward,
        is_credit AND NOT is_outward AND if(is_card,
            says_repayment OR says_card_bill OR (is_nameless AND (says_payment OR says_transfer)),
            is_nameless AND (says_repayment OR (says_payment AND NOT is_statement))
        ) AS is_repayment,
        NOT is_credit AND NOT is_outward AND NOT says_purchase
            AND (says_card_bill OR (says_card AND is_nameless)) AS is_card_bill,
        is_marked OR (NOT is_outward AND (says_own
            OR (is_nameless AND NOT says_purpose AND (says_transfer OR says_exchange))
        )) AS is_inward,
        is_credit AND is_card AND (party = [] OR hash(holder, party[1]) NOT IN (
            SELECT hash(holder, party[1]) FROM entries WHERE is_card AND NOT is_credit
        )) AS may_repay
    FROM entries
)
SELECT *, is_inward OR is_repayment OR is_card_bill AS is_telling,
    is_inward OR (is_routed AND NOT is_outward) AS is_moving,
    is_statement AND NOT (is_card OR is_outward OR says_purchase) AS is_banked
FROM read;

CREATE TABLE legs AS
WITH marked AS NOT MATERIALIZED (
    SELECT *, is_telling OR is_moving OR may_repay OR row_id IN (
        SELECT row_id FROM (SELECT row_id, unnest(quoted) AS quote FROM flagged)
        WHERE quote[-4:] IN (SELECT unnest(numbers)[-4:] FROM accounts)
    ) AS has_clue,
    is_banked AND hash(party) IN (
        SELECT hash(party) FROM flagged WHERE is_banked GROUP BY ALL
        HAVING min(is_credit) <> max(is_credit) AND min(holder) <> max(holder)
    ) AS is_namesake,
    is_banked AND (size % 50 = 0) <> is_credit AND (NOT is_credit OR {_ACCOUNT_MONTH} IN (
        SELECT {_ACCOUNT_MONTH} FROM entries WHERE is_credit
        GROUP BY ALL HAVING count(*) <= {FEW_RECEIPTS}
    )) AS is_stranger
    FROM flagged
)
SELECT marked.*, coalesce(own.numbers, []) AS own_numbers, coalesce(own.names, []) AS own_names
FROM marked LEFT JOIN accounts AS own USING (holder)
WHERE has_clue OR is_namesake OR is_stranger OR size IN (SELECT size FROM entries WHERE is_credit);

CREATE TABLE unpaired AS
SELECT *, {_IN_SERIES} FROM legs
WHERE has_clue
    OR (size, NOT is_credit) IN (SELECT (size, is_credit) FROM legs WHERE has_clue)
    OR (size, party, NOT is_credit) IN (SELECT (size, party, is_credit) FROM legs);

CREATE TABLE namesakes AS SELECT *, {_IN_SERIES} FROM legs WHERE is_namesake;
CREATE TABLE strangers AS SELECT *, {_IN_SERIES} FROM legs WHERE is_stranger;

CREATE TABLE pairs (
    debit BIGINT, credit BIGINT, role VARCHAR, debit_source VARCHAR, credit_source VARCHAR,
    grounds VARCHAR, is_sure BOOLEAN, fee {MONEY}
)
"""


class Ground(NamedTuple):
    """Something that ties a debit `d` to a credit `c`. Of a list, the first that holds decides."""

    test: str
    words: str = ""  # none if it rules the pair out


_WEAK = "little else ties them"  # which only raises a doubt


def _quotes_number(leg: str, other: str) -> str:
    """A text may give only the end of a number, and a bank a longer form of it."""
    return f"""len([
        quote FOR quote IN {leg}.quoted IF len([
            own FOR own IN {other}.own_numbers
            IF (suffix(own, quote) OR (suffix(quote, own) AND len(own) > 5))
                AND NOT list_contains({leg}.own_numbers, own)
        ]) > 0
    ]) > 0"""


def _quotes_name(leg: str, other: str) -> str:
    return f"""(NOT {leg}.is_outward AND ({leg}.is_nameless OR {leg}.is_telling) AND len([
        own FOR own IN {other}.own_names
        IF contains({leg}.text, ' ' || own || ' ') AND NOT list_contains({leg}.own_names, own)
    ]) > 0)"""


def _pays_outsider(leg: str, other: str) -> str:
    return f"""({leg}.counterparty_account IS NOT NULL
        AND len([own FOR own IN {other}.own_numbers IF len(own) > 5]) > 0
        AND NOT {_quotes_number(leg, other)})"""


def _either(test: str) -> str:
    return f"(({test.format(a='d', b='c')}) OR ({test.format(a='c', b='d')}))"


def _off_rate(factor: float) -> str:
    """Whether the legs' worth differs by more than this factor. Null for another currency."""
    left, arrived = (f"{leg}.size::DOUBLE / ({_PER_DOLLAR})[{leg}.currency]" for leg in "dc")
    return f"abs(ln({left}) - ln({arrived})) > ln({factor})"


_BY_NUMBER = _quotes_number("{a}", "{b}")
_BY_NAME = _quotes_name("{a}", "{b}")
_TO_OUTSIDER = _either(_pays_outsider("{a}", "{b}"))
# Four digits may be anything, unless the row is about moving money.
_POINTS = f"""{_BY_NUMBER} AND ({{a}}.is_nameless OR {{a}}.is_telling OR {{a}}.says_transfer
    OR {{a}}.says_card OR {{b}}.is_telling OR list_max([len(n) FOR n IN {{a}}.numbers]) > 5)"""
_MAY_BE_OWN = "({b}.is_nameless OR {b}.is_telling OR {b}.says_transfer)"
_SHARED = "(d.end_to_end = c.end_to_end OR list_has_any(d.numbers, c.numbers))"
_NUMBERED, _NAMED = "one gives the number of the other's account", "one names the other's account"
_BOTH_MOVING, _BOTH_OWN = "(d.is_moving AND c.is_moving)", "both read as an own transfer"
# Between legs of different amounts, the mere word "transfer" is not enough.
_PLAINLY_OWN = "((d.says_own OR d.is_routed) AND (c.says_own OR c.is_routed))"
_ONE_PLAINLY_OWN = _either("{a}.says_own OR {a}.is_routed")
_SOON = "c.paid_on - d.paid_on BETWEEN 0 AND 3"

_SAME_WORDS = """(d.text = c.text AND d.numbers = c.numbers AND NOT d.is_nameless
    AND NOT c.is_card AND d.holder <> c.holder)"""
_SAME_TRANSFER, _CARD_REPAID = "both read as the same transfer", "it repays a card"
_REPAYS = """(c.may_repay AND d.is_statement AND NOT (d.is_card OR d.says_purchase) AND (
    d.says_card_bill OR (d.says_card AND (d.is_nameless OR c.says_payment OR c.says_repayment))
))"""
_EACH_SAYS_OWN = "(d.says_own AND d.says_transfer AND c.says_own AND c.says_transfer)"

_EQUAL = (
    Ground(
        f"{_quotes_number('d', 'c')} AND {_quotes_number('c', 'd')}",
        "each gives the number of the other's account",
    ),
    Ground(_TO_OUTSIDER),
    Ground(_either("{a}.counterparty_account IS NOT NULL AND " + _BY_NUMBER), _NUMBERED),
    Ground(f"(d.is_outward OR c.is_outward) AND NOT ({_REPAYS} OR {_EACH_SAYS_OWN})"),
    Ground(_either(f"{_POINTS} AND {_MAY_BE_OWN}"), _NUMBERED),
    Ground(f"{_either(_BY_NAME)} AND d.is_telling AND c.is_telling", _NAMED),
    Ground("d.is_card_bill AND (c.is_repayment OR c.is_inward OR c.says_card_bill)", _CARD_REPAID),
    Ground(f"{_BOTH_MOVING} OR {_EACH_SAYS_OWN} OR (d.is_inward AND c.is_repayment)", _BOTH_OWN),
    Ground(_either(_POINTS), _NUMBERED),
    Ground("d.says_purchase OR NOT d.is_statement OR NOT (c.is_statement OR c.is_telling)"),
    Ground(_either(_BY_NAME), _NAMED),
    Ground(
        f"""{_REPAYS} OR (c.is_repayment AND d.says_card AND d.says_payment) OR (c.is_card AND (
            (c.is_repayment AND (d.says_card OR d.is_nameless OR d.says_repayment))
            OR (d.is_card_bill AND c.says_payment)
        ))""",
        _CARD_REPAID,
    ),
    Ground(
        f"""({_SHARED} AND (d.is_telling OR c.is_telling))
            OR (d.says_transfer AND (c.says_transfer OR c.is_repayment) AND d.party = c.party)
            OR {_SAME_WORDS}
            OR {_either("{a}.is_inward AND {b}.is_nameless")}""",
        _SAME_TRANSFER,
    ),
    # The bank may give only the issuer's name, and a broken sum is seldom equal by chance.
    Ground("c.is_card AND c.is_repayment AND NOT d.is_card AND d.size % 50 <> 0", _CARD_REPAID),
    Ground("d.is_telling OR c.is_telling OR c.may_repay OR d.party = c.party", _WEAK),
)
# A file that names no currency may be in any.
_ONE_CURRENCY = f"(d.currency = c.currency OR '{UNKNOWN_CURRENCY}' IN (d.currency, c.currency))"
# A bank's fee is a round sum, which tells it from an exchange where a currency is not named.
_ROUND_FEE = "(d.size - c.size) % 0.5 = 0"
_IS_SHORT = f"""({_ONE_CURRENCY} AND d.size > c.size AND d.size - c.size < {MOST_FEE} * d.size
    AND (d.currency = c.currency OR {_ROUND_FEE}))"""
_SHORT = (
    Ground(f"{_TO_OUTSIDER} OR d.is_outward OR c.is_outward OR NOT d.is_statement"),
    Ground(_either(f"{_POINTS} AND {_MAY_BE_OWN}"), _NUMBERED),
    Ground(f"NOT {_BOTH_MOVING}"),
    Ground(_either(_BY_NAME), _NAMED),
    Ground(f"{_SHARED} OR {_PLAINLY_OWN}", _BOTH_OWN),
    Ground(f"{_ONE_PLAINLY_OWN} AND {_ROUND_FEE} AND {_SOON}", _BOTH_OWN),
)
_FAR_APART = "greatest(d.size, c.size) > 3 * least(d.size, c.size)"
_NO_SUCH_RATE = _off_rate(2)
_EXCHANGED = (
    Ground(f"{_TO_OUTSIDER} OR d.is_outward OR c.is_outward OR {_NO_SUCH_RATE}"),
    Ground(_either(_BY_NUMBER), _NUMBERED),
    Ground(f"NOT ((d.is_telling AND c.is_telling) OR {_BOTH_MOVING})"),
    Ground(_either(_BY_NAME), _NAMED),
    Ground(
        f"""{_SHARED} OR (d.says_exchange AND c.says_exchange)
            OR {_either("contains({a}.text, ' ' || lower({b}.currency) || ' ')")}""",
        "both read as the same exchange",
    ),
    Ground(f"{_PLAINLY_OWN} AND abs(c.paid_on - d.paid_on) <= 3", _BOTH_OWN),
    Ground("true", _WEAK),
)
_MAY_BE_EXCHANGED = f"""(d.currency <> c.currency
    OR (d.currency = '{UNKNOWN_CURRENCY}' AND NOT {_FAR_APART}))"""
_NAMESAKES = (
    Ground(f"{_TO_OUTSIDER} OR {_NO_SUCH_RATE}"),
    # A supplier may also be a customer, so a like amount alone is not enough.
    Ground(f"{_SAME_WORDS} AND {_IS_SHORT} AND {_ROUND_FEE} AND {_SOON}", _SAME_TRANSFER),
    Ground("true", _WEAK),
)
_STRANGERS = (
    Ground(f"{_TO_OUTSIDER} OR NOT {_SOON} OR {_off_rate(1.3)}"),
    Ground("d.says_company AND c.says_company AND d.party[1] <> c.party[1]"),
    Ground(f"({_IS_SHORT} AND {_ROUND_FEE}) OR NOT {_ONE_CURRENCY}", _WEAK),
)


def find_transfers(connection: Connection) -> None:
    """Pairs legs of one amount, short by a fee, in two currencies, and last those that may be."""
    connection.execute(_LEGS)
    akin = f"{_ONE_CURRENCY} AND (d.has_clue OR c.has_clue OR d.party = c.party)"
    clued = "(FROM unpaired WHERE has_clue)"
    unequal = f"({_IS_SHORT} OR {_MAY_BE_EXCHANGED})"
    for is_sure in (True, False):
        _pair(connection, "unpaired", "size", akin, _EQUAL, is_sure=is_sure)
        if is_sure:
            _pair(connection, clued, "0", _IS_SHORT, _SHORT, is_sure=True)
        _pair(connection, clued, "0", "d.currency <> c.currency", _EXCHANGED, is_sure=is_sure)
        _pair(connection, "namesakes", "hash(party)", unequal, _NAMESAKES, is_sure=is_sure)
    _pair(connection, "strangers", "0", unequal, _STRANGERS, is_sure=False)
    connection.execute("""
        CREATE TABLE paired AS
        SELECT DISTINCT ON (row_id) * FROM (
            SELECT debit AS row_id, credit AS paired_row, is_sure, fee,
                'the money arrived in ' || credit_source || ', and ' || grounds AS reason FROM pairs
            UNION ALL
            SELECT credit, debit, is_sure, NULL,
                'the money left ' || debit_source || ', and ' || grounds FROM pairs
        ) ORDER BY row_id, is_sure DESC, paired_row;

        UPDATE found SET paired_row = paired.paired_row, fee = paired.fee FROM paired
        WHERE paired.row_id = found.row_id AND is_sure;

        INSERT INTO found BY NAME SELECT row_id, 'transfer' AS nature, reason, paired_row, fee
        FROM paired ANTI JOIN found USING (row_id) WHERE is_sure;

        UPDATE found SET reason = reason || '; what did not arrive is a fee, and only that counts'
        WHERE fee IS NOT NULL;

        -- An account that a card's bill is paid to is that card, whatever it is called.
        UPDATE entries SET is_card = true WHERE holder IN (
            SELECT holder FROM legs JOIN pairs ON credit = row_id
            WHERE is_sure AND debit IN (SELECT row_id FROM legs WHERE is_card_bill)
        )
    """)


def find_lone_legs(connection: Connection) -> None:
    """A card's repayment is no refund, whoever paid it. Any other leg is only suspected."""
    legs = "(FROM legs ANTI JOIN found USING (row_id))"
    connection.execute(f"""
        INSERT INTO found BY NAME
        SELECT row_id, 'transfer' AS nature,
            'it is money paid to a card, and matches no purchase' AS reason
        FROM {legs} LEFT JOIN (
            SELECT holder, max(size) AS largest
            FROM entries WHERE NOT is_credit AND is_card GROUP BY holder
        ) USING (holder)
        WHERE is_credit AND NOT is_outward AND CASE
            WHEN money_in THEN is_card AND is_repayment AND is_nameless
            WHEN is_card THEN is_repayment OR says_payment OR says_transfer
                OR (size > largest AND may_repay)
            -- A card's statement may look like a ledger.
            WHEN payee_key IS NOT NULL THEN is_repayment AND says_repayment AND says_payment
            ELSE is_repayment AND hash(holder, text) NOT IN (
                SELECT hash(holder, text) FROM entries WHERE NOT (is_credit OR is_statement)
            )
        END;

        INSERT INTO found BY NAME
        SELECT row_id, 'transfer' AS suspected, paired_row, fee,
            concat(replace(reason, 'the money', 'a like sum'),
                if(fee > 0, '; if it is a transfer, what did not arrive counts as a fee', ''))
                AS reason
        FROM paired ANTI JOIN found USING (row_id)
        WHERE paired_row NOT IN (SELECT row_id FROM found WHERE nature = 'refund');

        INSERT INTO found BY NAME
        SELECT row_id, 'transfer' AS suspected,
            'it reads as a move to or from an own account, but no other leg is loaded' AS reason
        FROM {legs} AS leg
        WHERE NOT money_in AND (is_statement OR payee_key IS NULL) AND (
            is_telling OR is_moving
            -- The party of other transfers is the firm itself.
            OR (is_stranger AND party <> [] AND party[:2] IN (
                SELECT party[:2] FROM legs JOIN paired USING (row_id) WHERE is_sure OR is_namesake
            ))
            OR (is_credit AND NOT is_outward AND (is_card OR says_repayment OR says_payment))
            OR (has_clue AND (says_transfer OR counterparty_account IS NOT NULL) AND EXISTS (
                FROM (SELECT numbers AS own_numbers FROM accounts) AS other
                WHERE {_quotes_number("leg", "other")}
            ))
        )
    """)


def _pair(
    connection: Connection,
    legs: str,
    key: str,
    condition: str,
    grounds: Sequence[Ground],
    *,
    is_sure: bool,
) -> None:
    """Takes the pairs in which each leg is the other's best, until none is left.

    A ledger and a statement may both hold the debit, so a credit has one of each role.
    """
    if not has_rows(connection, f"{legs} WHERE is_credit"):
        return
    ranks = " ".join(f"WHEN {test} THEN {at}" for at, (test, _) in enumerate(grounds, 1))
    wanted = [at for at, (_, why) in enumerate(grounds, 1) if why and (why != _WEAK) == is_sure]
    for _ in range(MOST_ROUNDS):
        connection.execute(f"""
            CREATE OR REPLACE TABLE bucketed AS
            SELECT *, {key} AS key, (row_number() OVER (
                PARTITION BY {key}, is_credit, holder, paid_on, has_clue ORDER BY party, row_id
            ) - 1) // {RIVALS} AS bucket
            FROM {legs} WHERE row_id NOT IN (SELECT debit FROM pairs);

            CREATE OR REPLACE TABLE near AS
            SELECT d.row_id AS debit, c.row_id AS credit
            FROM (
                SELECT row_id, key, bucket, holder, delivery, role, currency, is_telling, has_clue,
                    party, size,
                    paid_on + unnest(range(-{DAYS_EARLY}, {DAYS_LATE + 1}))::INTEGER AS paid_on
                FROM bucketed WHERE NOT is_credit
            ) AS d
            JOIN (FROM bucketed WHERE is_credit) AS c USING (key, bucket, paid_on)
            ANTI JOIN pairs ON pairs.credit = c.row_id AND pairs.role = d.role
            -- One source's files may be of several accounts that they do not name.
            WHERE {condition} AND (d.holder <> c.holder OR (
                d.is_telling AND c.is_telling
                AND (d.delivery, d.currency) <> (c.delivery, c.currency)
            ))
        """)
        if not count(connection, "near"):
            return
        [(taken,)] = connection.execute(f"""
            INSERT INTO pairs
            WITH ranked AS (
                SELECT debit, credit, d.role, d.source AS debit_source, c.source AS credit_source,
                    CASE {ranks} END AS rank, if({_IS_SHORT}, d.size - c.size, NULL) AS fee,
                    -- In a series of equal transfers, the nth to leave is the nth to arrive.
                    (rank, d.in_series <> c.in_series, c.paid_on < d.paid_on,
                        abs(c.paid_on - d.paid_on), abs(d.in_series - c.in_series)) AS distance
                FROM near JOIN bucketed AS d ON d.row_id = debit
                JOIN bucketed AS c ON c.row_id = credit
            )
            SELECT debit, credit, role, debit_source, credit_source,
                {literals(ground.words for ground in grounds)}[rank], {is_sure}, fee
            FROM ranked WHERE rank IN {wanted}
            QUALIFY row_number() OVER (PARTITION BY debit ORDER BY distance, credit) = 1
                AND row_number() OVER (PARTITION BY credit, role ORDER BY distance, debit) = 1
        """).fetchall()
        if not taken:
            return
