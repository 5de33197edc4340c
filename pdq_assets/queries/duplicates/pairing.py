"""The SQL that pairs the payments of a series: those of one supplier, currency and amount.

It reads the table `repeated`. In a pair, `a` is the earlier payment and `b` the later.
"""

from pdq_assets.queries.duplicates.invoice_numbers import FORMS, LIKENESS, NUMBERS, PERIOD

SERIES = "party, currency, amount"

MOST_COMPARED = 60  # in a longer series, only numbers with the same digits are compared
MOST_REPEATS = 3  # a number on more payments is a standing reference
NEAR_DAYS = 185
CARD_DAYS = 75
MOST_CHANCE = 0.05

_NUMBERS = rf"""
charges AS MATERIALIZED (
    SELECT * EXCLUDE (other), hash({SERIES}) AS series, {NUMBERS} AS numbers, {PERIOD} AS period
    FROM repeated WHERE amount > 0
),
written AS MATERIALIZED (
    SELECT *, {FORMS} FROM (
        SELECT series, equals, row_id, paid_on, unnest(numbers, recursive := true) FROM charges
    )
    WHERE length(digits) BETWEEN 1 AND 30 AND length(number) <= 60 AND (origin <> 'text'
        OR length(digits) >= 3 AND NOT regexp_full_match(number, '(19|20)\d\d([-/](20)?\d\d)?'))
),
seldom AS (
    SELECT series, digits, list(paid_on ORDER BY paid_on) AS days
    FROM (SELECT DISTINCT series, digits, row_id, paid_on FROM written)
    GROUP BY series, digits HAVING count(*) <= {MOST_REPEATS}
        -- Three payments at even intervals are a standing order too.
        AND NOT (count(*) = 3 AND days[2] - days[1] >= 6
            AND abs((days[3] - days[2]) - (days[2] - days[1])) <= 3)
),
numbers AS MATERIALIZED (
    SELECT *, max(digits::DOUBLE) OVER kind - min(digits::DOUBLE) OVER kind + 1 AS spread
    FROM written SEMI JOIN seldom USING (series, digits)
    WINDOW kind AS (PARTITION BY series, origin = 'id')
),
described AS MATERIALIZED (
    SELECT * EXCLUDE (numbers) FROM charges LEFT JOIN (
        SELECT row_id, bool_or(origin = 'invoice') AS has_invoice,
            list(digits) FILTER (origin <> 'id') AS quoted
        FROM written GROUP BY row_id
    ) USING (row_id)
)
"""

_IN_ORDER = "a.series = b.series AND (a.paid_on, a.row_id) < (b.paid_on, b.row_id)"
_COMPARED = f"""
SELECT a AS first, b AS second, {LIKENESS} AS likeness
FROM numbers AS a JOIN numbers AS b ON {_IN_ORDER}
"""

_FACTS = """
b.payment, b.id, a.payment AS other, a.id AS other_id, b.amount, b.currency, b.supplier, b.party,
b.payee, b.description, b.copy, b.fingerprint, b.paid_on, a.paid_on AS other_paid_on,
b.paid_on - a.paid_on AS days,
days >= 27 AND abs(day(a.paid_on) - day(b.paid_on)) <= 2 AND b.amount % 1 = 0 AS is_like_rent,
if(a.source = b.source, '', ', once in ' || a.source || ' and once in ' || b.source) AS sources
"""

# Why two payments may have like numbers, `first` and `second`, and still be two.
_INNOCENT = {
    "they are for different months or instalments": "a.period <> b.period",
    "their invoice numbers differ, and it is other numbers that are alike": """
        a.has_invoice AND b.has_invoice AND 'invoice' NOT IN (first.origin, second.origin)""",
    "their ids are the firm's own, and the numbers that they quote differ": """
        first.origin = 'id' AND NOT has_same_digits AND NOT list_has_any(a.quoted, b.quoted)""",
    "the number is only a detail of the text": """
        is_in_text AND (is_like_rent
            OR NOT list_has_all(list_append(b.quoted, first.digits), a.quoted)
            AND NOT list_has_all(list_append(a.quoted, second.digits), b.quoted))""",
    "they are lines of one invoice": """
        likeness = 'equal' AND days = 0 AND a.delivery = b.delivery AND a.payee = b.payee
        AND a.id IS NOT DISTINCT FROM b.id AND b.copy = 1""",
    "the numbers start again each year": f"""
        days > {NEAR_DAYS} AND (length <= 3 OR days >= 330 AND (days + 35) % 365 <= 70)
        OR year(a.paid_on) <> year(b.paid_on) AND length <= 2 AND days > 31""",
    "the numbers differ by the year in them": """
        NOT has_same_digits AND replace(first.digits, strftime(a.paid_on, '%y'), '')
            = replace(second.digits, strftime(b.paid_on, '%y'), '')""",
    "the number is only the row's place in its file": """
        length <= 2 AND length(first.compact) <= 3 AND a.delivery <> b.delivery""",
    "the series has so many numbers that two are alike by chance": f"""
        NOT has_same_digits AND (greatest(length(first.digits), length(second.digits)) < 4
            OR (b.equals - 2) * length * if(has_other_digit, 9, 1)
                > {MOST_CHANCE} * second.spread)""",
    "it is the supplier's next invoice or fine": """
        has_other_digit AND (step = 1 OR days = 0 AND abs(step) < 100
            OR step > 0 AND (is_like_rent OR step < 10 AND b.amount % 1 = 0))""",
}

_BY_NUMBER = f"""
alike AS (
    {_COMPARED} AND a.digits = b.digits
    UNION ALL
    {_COMPARED} AND a.digits <> b.digits AND b.paid_on - a.paid_on <= {NEAR_DAYS}
    WHERE a.equals <= {MOST_COMPARED} AND b.equals <= {MOST_COMPARED}
        AND (a.origin = 'id') = (b.origin = 'id')
),
by_number AS (
    SELECT {_FACTS}, first.digits = second.digits AS has_same_digits,
        least(length(first.digits), length(second.digits)) AS length,
        length(first.digits) = length(second.digits)
            AND list_sort(split(first.digits, '')) <> list_sort(split(second.digits, ''))
            AS has_other_digit,
        second.digits::DOUBLE - first.digits::DOUBLE AS step,
        first.origin = 'text' AND second.origin = 'text' AS is_in_text,
        CASE
            WHEN likeness IN ('equal', 'respaced') THEN 0.95 WHEN has_same_digits THEN 0.9
            WHEN has_other_digit AND abs(step) < 100 THEN 0.5 ELSE 0.7
        END - if(is_in_text OR length <= 2, 0.2, 0) AS confidence,
        'the same supplier and amount, and the invoice number is ' || likeness AS grounds
    FROM alike JOIN described AS a ON a.row_id = first.row_id
    JOIN described AS b ON b.row_id = second.row_id
    WHERE likeness IS NOT NULL
        AND ({" OR ".join(f"({it})" for it in _INNOCENT.values())}) IS NOT true
)
"""

# A card's statement seldom has the invoice number. Ids of one pattern are two invoices' numbers.
_ACROSS_SOURCES = rf"""
across_sources AS (
    SELECT {_FACTS}, if(b.amount % 1 = 0, 0.4, 0.6) AS confidence,
        'the same supplier and amount' AS grounds
    FROM described AS a JOIN described AS b ON {_IN_ORDER}
    WHERE a.equals = 2 AND b.equals = 2 AND a.source <> b.source AND days <= {CARD_DAYS}
        AND (a.quoted IS NULL OR b.quoted IS NULL)
        AND (is_like_rent OR a.period <> b.period
            OR regexp_replace(a.id, '\d', '0', 'g') = regexp_replace(b.id, '\d', '0', 'g')
        ) IS NOT true
)
"""

# A query for every pair, with its `confidence` and `grounds`.
PAIRS = f"""
WITH {_NUMBERS}, {_BY_NUMBER}, {_ACROSS_SOURCES}
FROM by_number UNION ALL BY NAME FROM across_sources
"""
