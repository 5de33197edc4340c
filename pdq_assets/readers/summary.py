"""Sums up the passes over a file's tables as a Reading."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Literal, TypeVar

from pdq_assets.project.layout import COLUMN_KEYS, Layout
from pdq_assets.project.remedies import Option, Remedy
from pdq_assets.readers.columns.accounts import own_account
from pdq_assets.readers.formats.statement import Ledger
from pdq_assets.readers.payments_pass import PaymentsPass
from pdq_assets.readers.places import joined, quoted
from pdq_assets.readers.plan import Plan
from pdq_assets.readers.result import Reading, Totals
from pdq_assets.readers.rows.controls import Sums
from pdq_assets.readers.stated_periods import stated_periods
from pdq_assets.readers.text_pass import TextPass
from pdq_assets.readers.values.amounts import shape_of
from pdq_assets.readers.words.folding import any_word, words
from pdq_assets.readers.words.header_words import BANK, CARD, SUPPLIER
from pdq_assets.readers.words.headers import any_mentions
from pdq_assets.readers.words.receipts import (
    CARD_CREDITS,
    CARD_REPAID,
    MAY_BE_CARD_REPAID,
    MAY_BE_PAID_IN,
    PAID_IN,
)
from pdq_resources.errors import PdqError

T = TypeVar("T")

_MORE_THAN_REFUNDS = 0.25  # as a share of the rows
_MOSTLY_DEPOSITS = 0.3  # as a share of the positive rows
_OTHER_UNITS = any_word("cents, pence, minor, 000, 000s, thousands, тыс, тис, коп*, tkr, teur")


def other_headers(plans: Iterable[Plan]) -> tuple[str, ...]:
    headers: dict[str, str] = {}
    for plan in plans:
        for header in plan.others:
            headers.setdefault(header.casefold(), header)
    return tuple(headers.values())


def summarise(name: str, layout: Layout, passes: Sequence[TextPass], notes: list[str]) -> Reading:
    plans = [each.plan for each in passes]
    paying = [each for each in passes if isinstance(each, PaymentsPass)]
    ledgers = [plan.table.statement for plan in plans if isinstance(plan.table.statement, Ledger)]
    by_format = None if ledgers else next(filter(None, map(_signing_format, paying)), None)
    # Only a contract's draft needs a guess at the sign, which takes a look at every word.
    guesses = not ledgers and any(plan.mapping.is_inferred for plan in plans)
    evidence = by_format or (_statement_signs(paying) if guesses else None)
    for each in passes:
        notes = [*notes, *(joined(each.plan.part, note) for note in _notes(each))]
    used = _layout(layout, paying)
    return Reading(
        rows=sum(each.rows for each in passes),
        bad_rows=sum(each.bad_rows for each in passes),
        first_problem=_first_problem(name, passes),
        layout=used,
        headers=_distinct(
            header
            for plan in plans
            for at, header in enumerate(plan.heading.headers)
            if header in plan.others or at in plan.positions.values()
        ),
        other_headers=other_headers(plans),
        lost_columns=_distinct(lost for plan in plans for lost in plan.mapping.lost),
        control_totals=tuple(total for each in paying for total in each.totals.control_totals()),
        statement_evidence=evidence,
        spending="negative"
        if by_format or (evidence and not _is_card_bill(paying))
        else "positive",
        spending_if_card=None if by_format or ledgers else _sign_of_purchases(paying),
        signed_by_format=by_format is not None,
        spending_columns=ledgers[0].spending_columns if ledgers else (),
        notes=_distinct(notes),
        totals=_totals(each.totals.moved for each in paying),
        unmoved_totals=_totals(each.totals.unmoved for each in paying),
        balances=tuple(balance for each in paying for balance in each.totals.balances()),
        periods=_distinct(
            p for each in paying for p in stated_periods(each.plan, used.format.dates)
        ),
        negative_rows=sum(each.negatives for each in paying),
        positive_rows=sum(each.positives for each in paying),
        discrepancy=_discrepancy(name, paying),
    )


def _totals(tables: Iterable[dict[str | None, Sums]]) -> Totals:
    parts = defaultdict(list)
    for totals in tables:
        for currency, sums in totals.items():
            if sums.rows:
                parts[currency].append(sums)
    return tuple(
        (code, sum(s.rows for s in parts[code]), sum((s.net for s in parts[code]), Decimal(0)))
        for code in sorted(parts, key=lambda code: (code is None, code))
    )


def _distinct(items: Iterable[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(items))


def _agreed(items: Iterable[T | None]) -> T | None:
    distinct = _distinct(item for item in items if item is not None)
    return distinct[0] if len(distinct) == 1 else None


def _first_problem(name: str, passes: Sequence[TextPass]) -> PdqError | None:
    for each in passes:
        if each.first_problem:
            number, problem = each.first_problem
            remedy = problem.remedy
            if each.bad_rows == each.rows > 1 and each.plan.positions and "--column" not in remedy:
                remedy = Remedy("If it is the wrong column, pass --column FIELD=HEADER. ", remedy)
            place = joined(name, each.plan.place(number))
            return PdqError(problem.cause, place=place, remedy=remedy)
    return None


def _discrepancy(name: str, passes: list[PaymentsPass]) -> PdqError | None:
    for each in passes:
        if each.totals.unexplained():
            remedy = "Export it again: rows may be missing or changed."
            if each.totals.balance_fit.failed:
                remedy = Remedy(
                    'If another column holds the money, pass --column "amount=HEADER" or '
                    '--column "fee=HEADER". To go without the balance, pass ',
                    Option("column", "", "balance"),
                    ".",
                )
            cause = "its rows do not reproduce its own totals or balances"
            return PdqError(cause, place=joined(name, each.plan.part), remedy=remedy)
    return None


def _layout(given: Layout, passes: list[PaymentsPass]) -> Layout:
    columns = dict(given.columns)
    for field in COLUMN_KEYS:
        used = _distinct(
            each.plan.heading.headers[each.plan.positions[field]]
            for each in passes
            if field in each.plan.positions
        )
        if used and field not in columns:
            columns[field] = used
    for each in passes:
        fee, has_fees = each.plan.mapping.fee, each.watch.rows_with_fee
        if fee and fee.has_net_column and not has_fees and "amount" not in given.columns:
            # The gross amount was as good as the net here, but a later file may have fees.
            columns.setdefault("fee", (each.plan.heading.headers[fee.at],))
    sides = {word: side for each in passes for word, side in each.plan.mapping.sides.items()}
    proven = {
        "marks": sides | given.format.marks,
        "dates": _agreed(each.dates.proven_order() for each in passes),
        "decimal": _agreed(each.money.evidence.proven_mark() for each in passes),
    }
    return Layout(
        columns={field: columns[field] for field in COLUMN_KEYS if field in columns},
        format=given.format.model_copy(update={k: fact for k, fact in proven.items() if fact}),
    )


def _signing_format(each: PaymentsPass) -> str | None:
    positions = each.plan.positions
    if statement := each.plan.table.statement:
        return f"it is in the bank format {statement.format_name}"
    if "amount" not in positions:
        return "it has debit and credit columns"
    if "direction" in positions or each.money.is_signed_by_marks():
        return "it marks each amount as a debit or a credit"
    return None


def _statement_signs(passes: list[PaymentsPass]) -> str | None:
    negatives = sum(each.negatives for each in passes)
    rows = sum(sums.rows for each in passes for sums in each.totals.moved.values())
    if negatives > rows / 2:
        return "most of its amounts are negative"
    has_balance = any("balance" in each.plan.positions for each in passes)
    if has_balance and (negatives or not rows):
        return "it has a running balance"
    if negatives and any(each.totals.controls.has_opening for each in passes):
        return "it has an opening balance"
    if negatives > rows * _MORE_THAN_REFUNDS and _mention(BANK, passes):
        return "it has a bank's columns, and amounts of both signs"
    is_ledger = _mention(SUPPLIER, passes)
    if negatives > max(1, rows / 3) and not is_ledger and all(p.totals.net < 0 for p in passes):
        return "its negative amounts outweigh the others"
    if negatives and any(map(_writes_plus_signs, passes)):
        return "it writes a sign before money in as well as money out"
    if not is_ledger and _share_saying(CARD_REPAID, passes, negative=True):
        return "a negative amount reads as a card's repayment"
    repaid = f"{CARD_REPAID}, {MAY_BE_CARD_REPAID}"
    if negatives > rows / 3 and _share_saying(repaid, passes, negative=False):
        return "a positive amount reads as a card's repayment"
    is_banks = has_balance or _mention(BANK, passes)
    paid_in = f"{PAID_IN}, {MAY_BE_PAID_IN}" if is_banks else PAID_IN
    if _share_saying(paid_in, passes, negative=False) >= _MOSTLY_DEPOSITS:
        return "its positive amounts read as money in"
    if is_banks and not is_ledger and _share_saying(PAID_IN, passes, negative=False):
        return "it has a bank's columns, and a positive amount reads as money in"
    is_of_account = any(own_account(each.plan.heading) for each in passes)
    if is_of_account and not (is_ledger or _mention(CARD, passes)) and _balance_rises(passes):
        return "it gives its account's number, and its amounts add to the balance"
    return None


def _balance_rises(passes: list[PaymentsPass]) -> bool:
    ends = [(one.opening, one.closing) for each in passes for one in each.totals.balances()]
    return any(first is not None and last is not None and last > first for first, last in ends)


def _writes_plus_signs(each: PaymentsPass) -> bool:
    amounts = each.plan.heading.values(each.plan.positions["amount"])
    return any(cell.lstrip().startswith("+") for cell in amounts)


def _is_card_bill(passes: list[PaymentsPass]) -> bool:
    """A credit card's statement counts what is owed, so its purchases are positive."""
    negatives, rows = sum(p.negatives for p in passes), sum(p.rows for p in passes)
    repayments = _share_saying(CARD_REPAID, passes, negative=True)
    # A quiet month may hold nothing but its repayment.
    if repayments == 1 or (repayments and negatives <= rows / 2):
        return not _share_saying(CARD_REPAID, passes, negative=False)
    return 0 < negatives <= rows * _MORE_THAN_REFUNDS and _mention(CARD, passes)


def _sign_of_purchases(passes: list[PaymentsPass]) -> Literal["positive", "negative"] | None:
    """On a card, rows of the other sign read as repayments and refunds, and may be the many."""
    if not all(each.plan.mapping.is_inferred for each in passes):
        return None
    positive, negative = (
        _share_saying(CARD_CREDITS, passes, negative=sign, fields=("payee", "description"))
        for sign in (False, True)
    )
    if abs(positive - negative) <= 1 / 2:
        return None
    return "negative" if positive > negative else "positive"


def _share_saying(
    listing: str, passes: list[PaymentsPass], *, negative: bool, fields: Sequence[str] = ()
) -> float:
    """Among the sample rows of one sign, in these fields or else in any column."""

    def text(cells: Sequence[str], at: Mapping[str, int]) -> str:
        return words(" ".join([cells[at[f]] for f in fields if f in at] if fields else cells))

    says = [
        any_word(listing).search(text(cells, each.plan.positions)) is not None
        for each in passes
        for cells in each.plan.heading.payments
        if shape_of(cells[each.plan.positions["amount"]]).negative == negative
    ]
    return sum(says) / len(says) if says else 0


def _mention(listing: str, passes: list[PaymentsPass]) -> bool:
    return any(any_mentions(listing, each.plan.heading.written) for each in passes)


def _notes(each: TextPass) -> Iterable[str]:
    yield from each.plan.table.notes
    yield from each.plan.mapping.notes
    if not isinstance(each, PaymentsPass):
        return
    for what, count in (+each.sorter.remarks).items() if each.sorter else ():
        yield f"{what}: {count:,}"
    yield from each.notation_notes
    yield from each.marker.notes()
    fee = each.plan.mapping.fee
    is_settled = each.totals.fit.held and not each.totals.fit.failed
    if fee and each.watch.rows_with_fee and not (fee.is_in_amount or is_settled):
        header = each.plan.heading.headers[fee.at]
        yield f'the fees in {quoted(header)} are not counted; --column "fee={header}" counts them'
    for at in each.plan.money_positions:
        if _OTHER_UNITS.search(words(header := each.plan.heading.headers[at])):
            yield f"{quoted(header)} may not be in whole units; its amounts are read as written"
    if each.dates.seems_half_converted():
        yield (
            "a spreadsheet seems to have swapped day and month in the dates that it could; they "
            "are read as they now stand, so export the file again without opening it"
        )
    if reversals := each.money.reversals():
        yield f"debits or credits with the opposite sign are read as reversals: {reversals:,}"
    if each.money.signs().credit_mark_negative:
        yield "amounts marked CR are read as negative, since the others have no mark"
