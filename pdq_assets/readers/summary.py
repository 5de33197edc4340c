"""Sums up the passes over a file's tables as a Reading."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import TypeVar

from pdq_assets.project.layout import COLUMN_KEYS, Layout
from pdq_assets.project.remedies import Option, Remedy
from pdq_assets.readers.formats.statement import Ledger
from pdq_assets.readers.payments_pass import PaymentsPass
from pdq_assets.readers.places import joined, quoted
from pdq_assets.readers.plan import Plan
from pdq_assets.readers.result import Reading, Totals
from pdq_assets.readers.rows.controls import Sums
from pdq_assets.readers.spending_sign import (
    is_card_bill,
    sign_of_purchases,
    signing_format,
    statement_signs,
)
from pdq_assets.readers.stated_periods import stated_periods
from pdq_assets.readers.text_pass import TextPass
from pdq_assets.readers.words.folding import any_word, words
from pdq_resources.errors import PdqError

T = TypeVar("T")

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
    by_format = None if ledgers else next(filter(None, map(signing_format, paying)), None)
    # Only a contract's draft needs a guess at the sign, which takes a look at every word.
    guesses = not ledgers and any(plan.mapping.is_inferred for plan in plans)
    evidence = by_format or (statement_signs(paying) if guesses else None)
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
        spending="negative" if by_format or (evidence and not is_card_bill(paying)) else "positive",
        spending_if_card=sign_of_purchases(paying) if guesses and not by_format else None,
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
