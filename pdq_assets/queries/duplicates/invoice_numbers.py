"""SQL for the numbers that may be a payment's invoice number, and for how two of them compare."""

from pdq_assets.model.numbers import digits_sql

_INVOICE = "invoice|inv|bill|rechnungs?|facture?a?|fattura|fatura|faktura|factuur|notafiscal|nf"
_INVOICE += "|счет|счёт|счета|счету|рахунок|рахунку"
_NUMBER = "no|nr|num|number|numbers|nummer|numero|номер|id|ref|reference|n"
_HEADER = (
    f"(?:supplier|vendor|their|{_NUMBER})?(?:de|da)?(?:{_INVOICE})(?:{_NUMBER})?"
    "|(?:their|supplier|vendor|creditor)ref(?:erence)?"
)
# What follows one of these is the same on many invoices.
_SHARED = "contract|customer|account|acc|policy|lease|unit|meter|po|order|law|vertrag|contrato"
_SHARED += "|kunde|kundennummer|договор|договору|закон"

_DATE = r"\b\d{1,2}[./-]\d{1,2}[./-](?:20)?\d\d\b|\b20\d\d-[01]\d-[0-3]\d\b|\b\d+[.,]\d\d\b"
_TOKEN = r"(?:\pL{1,4}[-/]?)?\d[\pL\d/-]*"
_LABEL = rf"(?:[\s.:#№-]|{_NUMBER})*"
_NOT_OWN = rf"(?:^|\PL)(?:{_SHARED})(?:[\s.:#№]|{_NUMBER})*{_TOKEN}"
# No Latin or Cyrillic letter. With `\PL` in its place, the search is ten times as slow.
_GAP = "[^a-zß-öø-ɏЀ-ӿ]"
_QUOTED = rf"(?:^|{_GAP})(?:{_INVOICE}|ref){_LABEL}{_TOKEN}|[#№] ?{_TOKEN}|{_TOKEN}"
_IS_LABELLED = rf"^{_GAP}?(?:{_INVOICE}|ref)|^.?[#№]"
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"

# A list of {number, origin} for a row of `payments`. The origin `invoice` means that a header or a
# word calls it an invoice number; `id` and `text` may be any number.
NUMBERS = rf"""
list_concat(
    [{{number: lower(id), origin: 'id'}}],
    [{{number: lower(cell.value), origin: 'invoice'}}
        FOR cell IN map_entries(other) IF regexp_full_match(cell.key, '{_HEADER}')],
    [{{
        number: regexp_extract(
            regexp_replace(quoted, '^{_GAP}?(?:{_INVOICE}|ref){_LABEL}', ''), '{_TOKEN}'),
        origin: if(regexp_matches(quoted, '{_IS_LABELLED}'), 'invoice', 'text')
    }} FOR quoted IN regexp_extract_all(
        regexp_replace(lower(description[:500]), '{_DATE}|{_NOT_OWN}', ' ', 'g'), '{_QUOTED}'
    )[:6]]
)
"""

# The month or instalment that a description or an id names, or null.
_ENDINGS = "uary|ruary|ch|il|e|y|ust|t|tember|ober|ember"
_STEPS = "part|install?ment|stage|month|week|quarter|q"
_PERIOD = rf"(?:^|\PL)(?:({_MONTHS})(?:{_ENDINGS})?(?:\PL|$)|(?:{_STEPS}) ?(\d\d?)\b)"
PERIOD = f"""
nullif(regexp_extract(lower(concat(description, ' ', id)), '{_PERIOD}', ['month', 'step']),
    {{month: '', step: ''}})
"""

# Of a `number`.
FORMS = rf"""
regexp_replace(number, '[^\pL\d]', '', 'g') AS compact,
{digits_sql("number")} AS digits,
regexp_extract(compact, '^\D*') AS prefix, regexp_extract(compact, '\D*$') AS suffix
"""


def _one_slip_apart(form: str) -> str:
    """The edit distance is slow, so it is asked only where the lengths and bytes allow one slip."""
    a, b = f"a.{form}", f"b.{form}"
    return f"""if(
        if(strlen({a}) = strlen({b}), hamming({a}, {b}) <= 2, abs(strlen({a}) - strlen({b})) = 1),
        damerau_levenshtein({a}, {b}) = 1, false)"""


# Of the forms of two numbers, `a` and `b`. 12A and 12B are two invoices, where 12 and 12A are one.
LIKENESS = f"""
CASE
    WHEN a.number = b.number THEN 'equal'
    WHEN a.compact = b.compact THEN 'respaced'
    WHEN a.digits = b.digits THEN CASE
        WHEN NOT (starts_with(a.suffix, b.suffix) OR starts_with(b.suffix, a.suffix)) THEN NULL
        WHEN ends_with(a.prefix, b.prefix) OR ends_with(b.prefix, a.prefix)
            THEN if(a.suffix = b.suffix, 'prefixed', 'suffixed')
        WHEN length(a.digits) >= 4 THEN 'prefixed otherwise'
    END
    WHEN least(length(a.digits), length(b.digits)) < 3 THEN NULL
    WHEN starts_with(a.digits, b.digits) OR starts_with(b.digits, a.digits) THEN 'suffixed'
    WHEN ends_with(a.digits, b.digits) OR ends_with(b.digits, a.digits) THEN 'prefixed'
    WHEN {_one_slip_apart("digits")} THEN 'mistyped'
    -- A slip among leading zeros.
    WHEN contains(a.compact || b.compact, '00') AND {_one_slip_apart("compact")} THEN 'mistyped'
END
"""
