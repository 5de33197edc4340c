"""Which sign a file gives to spending: as its format says, or else as its rows suggest."""

from collections.abc import Mapping, Sequence
from typing import Literal

from pdq_assets.readers.columns.accounts import own_account
from pdq_assets.readers.payments_pass import PaymentsPass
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

_MORE_THAN_REFUNDS = 0.25  # as a share of the rows
_MOSTLY_DEPOSITS = 0.3  # as a share of the positive rows


def signing_format(each: PaymentsPass) -> str | None:
    positions = each.plan.positions
    if statement := each.plan.table.statement:
        return f"it is in the bank format {statement.format_name}"
    if "amount" not in positions:
        return "it has debit and credit columns"
    if "direction" in positions or each.money.is_signed_by_marks():
        return "it marks each amount as a debit or a credit"
    return None


def statement_signs(passes: list[PaymentsPass]) -> str | None:
    negatives = sum(each.negatives for each in passes)
    rows = sum(sums.rows for each in passes for sums in each.totals.moved.values())
    if negatives > rows / 2 or (not rows and _are_all_negative(passes)):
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


def _are_all_negative(passes: list[PaymentsPass]) -> bool:
    """Pending rows too, which may be all that a first export has."""
    plans = (each.plan for each in passes)
    cells = [cell for plan in plans for cell in plan.heading.values(plan.positions["amount"])]
    return bool(cells) and all(shape_of(cell).negative for cell in cells)


def _balance_rises(passes: list[PaymentsPass]) -> bool:
    ends = [(one.opening, one.closing) for each in passes for one in each.totals.balances()]
    return any(first is not None and last is not None and last > first for first, last in ends)


def _writes_plus_signs(each: PaymentsPass) -> bool:
    amounts = each.plan.heading.values(each.plan.positions["amount"])
    return any(cell.lstrip().startswith("+") for cell in amounts)


def is_card_bill(passes: list[PaymentsPass]) -> bool:
    """A credit card's statement counts what is owed, so its purchases are positive."""
    negatives, rows = sum(p.negatives for p in passes), sum(p.rows for p in passes)
    repayments = _share_saying(CARD_REPAID, passes, negative=True)
    # A quiet month may hold nothing but its repayment.
    if repayments == 1 or (repayments and negatives <= rows / 2):
        return not _share_saying(CARD_REPAID, passes, negative=False)
    return 0 < negatives <= rows * _MORE_THAN_REFUNDS and _mention(CARD, passes)


def sign_of_purchases(passes: list[PaymentsPass]) -> Literal["positive", "negative"] | None:
    """On a card, rows of the other sign read as repayments and refunds, and may be the many."""
    if not all(each.plan.mapping.is_inferred for each in passes):
        return None
    for listing, least_lead in ((CARD_REPAID, 1 / 3), (CARD_CREDITS, 1 / 2)):
        positive, negative = (
            _share_saying(listing, passes, negative=sign, fields=("payee", "description"))
            for sign in (False, True)
        )
        if abs(positive - negative) > least_lead:
            return "negative" if positive > negative else "positive"
    return None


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
