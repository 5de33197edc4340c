"""Checks the totals and balances that a table states against its payments."""

from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

import pyarrow.compute as pc

from pdq_assets.columnar.arrays import Mask
from pdq_assets.columnar.strings import chosen
from pdq_assets.readers.money import Money
from pdq_assets.readers.result import ControlTotal
from pdq_assets.readers.words.labels import Label

# Real footers are sometimes a few pence out.
NEARLY = Decimal("0.05")
# A total reaches back over this many subtotals, or else to the start.
_RECENT_TOTALS = 50


class Sums(NamedTuple):
    rows: int = 0
    net: Decimal = Decimal(0)
    debits: Decimal = Decimal(0)

    def since(self, earlier: "Sums") -> "Sums":
        return Sums(self.rows - earlier.rows, self.net - earlier.net, self.debits - earlier.debits)

    def figures(self) -> tuple[Decimal, ...]:
        """What a total of these rows could state: the net, the debits or the credits."""
        sides = (self.debits, self.net - self.debits)
        return (self.net, *(side for side in sides if side))


class RunningSums:
    """The sums of all payments before a row of the current batch."""

    def __init__(self) -> None:
        self._at_start = self._sums = Sums()
        self._cursor = 0

    def start_batch(self, money: Money, counted: Mask) -> None:
        """`counted` is shared: the caller may take a row out of it before asking past that row."""
        self._money, self._counted = money, counted
        self._at_start, self._cursor = self._sums, 0

    def before(self, index: int) -> Sums:
        if index < self._cursor:
            self._sums, self._cursor = self._at_start, 0
        counted = self._counted[self._cursor : index]
        if counted.any():
            spans = [v[self._cursor : index] for v in (self._money.amounts, self._money.debits)]
            net, debits = (pc.sum(chosen(span, counted)).as_py() for span in spans)
            rows, earlier = int(counted.sum()), self._sums
            self._sums = Sums(earlier.rows + rows, earlier.net + net, earlier.debits + debits)
        self._cursor = index
        return self._sums


@dataclass(frozen=True)
class _Stated:
    kind: Label
    name: str
    value: Decimal
    before: Sums


class Fit(NamedTuple):
    """How many of a table's stated totals and steps of its balance a reading reproduces."""

    held: int
    failed: int


class ControlTotals:
    def __init__(self) -> None:
        self._stated: list[_Stated] = []
        self._checkpoints = [Sums()]  # the sums at the start, and at each total since
        self.has_opening = False

    def state(self, kind: Label, name: str, value: Decimal, before: Sums) -> None:
        self._stated.append(_Stated(kind, name, value, before))
        self.has_opening |= kind is Label.OPENING
        if before != self._checkpoints[-1]:
            self._checkpoints.append(before)

    def is_sum(self, value: Decimal, before: Sums, fewest_rows: int) -> bool:
        """Whether the value is the total of at least so many of the rows just above it."""
        spans = (before.since(point) for point in (Sums(), *self._checkpoints[-_RECENT_TOTALS:]))
        return any(
            abs(abs(figure) - abs(value)) <= NEARLY
            for span in spans
            if span.rows >= fewest_rows
            for figure in span.figures()
        )

    def is_balance(self, value: Decimal, before: Sums) -> bool:
        openings = [each for each in self._stated if each.kind is Label.OPENING][-1:]
        return any(each.value + before.since(each.before).net == value for each in openings)

    def results(self, whole: Sums, fees: Decimal) -> list[ControlTotal]:
        checkpoints = [*self._checkpoints, whole]
        positions = {point: at for at, point in enumerate(self._checkpoints)}
        totals = [
            _total(stated, checkpoints, positions[stated.before])
            for stated in self._stated
            if stated.kind is Label.TOTAL
        ]
        return totals + self._balances(whole.net + fees)

    def ends(self) -> tuple[Decimal | None, Decimal | None]:
        """The opening and the closing balance, where the table states just one of each kind."""
        opening, closing = (
            [each.value for each in self._stated if each.kind is kind]
            for kind in (Label.OPENING, Label.CLOSING)
        )
        return opening[0] if len(opening) == 1 else None, closing[0] if len(closing) == 1 else None

    def _balances(self, moved: Decimal) -> list[ControlTotal]:
        ends = [each for each in self._stated if each.kind in (Label.OPENING, Label.CLOSING)]
        if len(ends) == 2 and ends[0].kind is not ends[1].kind:  # wherever the two stand
            opening, closing = ends if ends[0].kind is Label.OPENING else reversed(ends)
            return [_balance(closing.name, closing.value, opening.value, moved)]
        return [
            _balance(last.name, last.value, first.value, last.before.since(first.before).net)
            for first, last in pairwise(ends)
            if (first.kind, last.kind) == (Label.OPENING, Label.CLOSING)
            and last.before != first.before
        ]


def _total(stated: _Stated, checkpoints: list[Sums], at: int) -> ControlTotal:
    """Beside the nearest sum that it could mean: of rows above it, below it, or all of them."""
    spans = [
        stated.before.since(point)
        for point in (Sums(), *checkpoints[max(0, at - _RECENT_TOTALS) : at])
    ]
    spans += [checkpoints[at + 1].since(stated.before), checkpoints[-1]]
    figures = [figure for span in spans if span.rows for figure in span.figures()] or [Decimal(0)]
    if not stated.value:  # such as the credits of a month that had none
        figures.append(Decimal(0))
    nearest = min(figures, key=lambda figure: abs(abs(figure) - abs(stated.value)))
    return ControlTotal(stated.name, stated.value, nearest.copy_sign(stated.value))


def _balance(name: str, stated: Decimal, opening: Decimal, moved: Decimal) -> ControlTotal:
    # A card's balance is what is owed, and moves the other way.
    return ControlTotal(name, stated, stated if opening - moved == stated else opening + moved)
