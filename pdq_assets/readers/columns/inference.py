"""Chooses the date and money columns from the headers, and from what the columns hold."""

from collections.abc import Callable, Container
from itertools import permutations, product

from pdq_assets.readers.columns.by_content import (
    follows,
    money_by_content,
    other_side,
    values_of,
)
from pdq_assets.readers.columns.candidates import Candidates, first_best, is_amount_or_blank
from pdq_assets.readers.columns.heading import Heading
from pdq_assets.readers.places import column_remedy
from pdq_assets.readers.result import UnreadableFile
from pdq_assets.readers.values.amounts import magnitude
from pdq_assets.readers.values.dates import looks_like_date, parse_date
from pdq_assets.readers.values.kinds import is_number
from pdq_assets.readers.words.headers import (
    LIKELY,
    PLAIN,
    fields_suggested,
    is_ruled_out,
    rank,
)
from pdq_assets.readers.words.marks import mark_of

_BANK_DATES = (80, 90)  # the ranks of booking and transaction dates


class Inference(Candidates):
    """Columns that are as likely as the chosen one, or less so, are left for the rows to judge."""

    def __init__(self, heading: Heading, chosen: dict[str, int]) -> None:
        super().__init__(heading, chosen)
        self.rivals: dict[str, tuple[int, ...]] = {}
        self.other_money: list[dict[str, int]] = []

    def choose_date(self) -> None:
        candidates = self.ranked("paid_on", lambda cell: parse_date(cell).is_date)
        # Under a header like "Paid", 45000 is more likely money than a day's serial number.
        for at in self.ranked("amount", is_number).keys() & candidates.keys():
            if not self.mostly(at, looks_like_date) and candidates[at] < PLAIN:
                del candidates[at]
        # A bank leaves a payment date empty for some kinds of entry, but never its own date.
        full = [at for at in candidates if candidates[at] in _BANK_DATES and self._is_full(at)]
        top = max(candidates.values(), default=0)
        if full or any(found == top and self._is_full(at) for at, found in candidates.items()):
            candidates = {at: found for at, found in candidates.items() if self._is_full(at)}
        if candidates:
            self._take_best("paid_on", candidates, lambda cell: parse_date(cell)[:3])
            return
        dated = [at for at in self.free() if self.mostly(at, looks_like_date)]
        if dated and not self._named_plainly("paid_on"):
            if any(map(self.heading.is_named, dated)):
                self.rivals["paid_on"] = tuple(dated[1:])
            self._take_by_content({"paid_on": dated[0]})
        else:
            self._take_despite_content("paid_on", "date")

    def choose_money(self) -> None:
        amounts = self.ranked("amount", is_amount_or_blank)
        # A column of zeros, as for a currency that was not used, rivals no other.
        used = {at: amounts[at] for at in amounts if any(map(_size, self.heading.values(at)))}
        amounts = {
            at: found for at, found in amounts.items() if at in used or found not in used.values()
        }
        # Nor does one that is mostly empty, as for the amounts in a foreign currency.
        filled = [at for at in used if len(self.heading.values(at)) == len(self.heading.payments)]
        for at in used:
            is_sparse = len(self.heading.values(at)) <= len(self.heading.payments) / 2
            if is_sparse and any(amounts[full] == amounts[at] for full in filled):
                amounts[at] -= 1
        pair = self._pair()
        is_signed = any(self.has_negatives(at) and amounts[at] >= PLAIN for at in amounts)
        is_plain = any(found >= PLAIN for found in amounts.values())
        is_pair_sound = any(map(self.heading.values, pair.values())) and not (
            is_plain and any(rank(f, self.heading.headers[at]) < PLAIN for f, at in pair.items())
        )
        if pair and (not amounts or (is_pair_sound and not is_signed)):
            self.chosen |= pair
            self.other_money += [{"amount": at} for at in amounts]
        elif all(map(self._names_a_side, amounts)) and self._take_known_side():
            return
        elif amounts:
            self.other_money += [pair] if pair else []
            self._take_best("amount", amounts, _size)
            self.other_money += [{"amount": at} for at in self._moving_a_balance(amounts)]
        elif self._named_plainly("amount"):
            self._take_despite_content("amount", "amount")
        elif found := money_by_content(self.heading, self._could_be_money()):
            self._take_by_content(found)
        else:
            self._take_despite_content("amount", "amount")

    def choose_other_side(self, field: str) -> None:
        if candidates := self.ranked(field, is_amount_or_blank, may_be_empty=True):
            self._take_best(field, candidates, _size)
        elif (at := other_side(self.heading, self.chosen, self._could_be_money())) is not None:
            self._take_by_content({field: at})

    def _moving_a_balance(self, named: Container[int]) -> list[int]:
        """The columns by which a running balance moves.

        One step may agree by chance, so a column that is not `named` as an amount needs two.
        """
        balances = [values_of(self.heading, at) for at in self.ranked("balance", is_number)]
        return [
            at
            for at in (self._could_be_money() if balances else ())
            if at in named or len(values_of(self.heading, at)) > 2
            if any(follows(each, values_of(self.heading, at)) for each in balances)
        ]

    def _take_known_side(self) -> bool:
        """Takes a pair of which only one header is known."""
        for field, other in permutations(("debit", "credit")):
            known = first_best(self.ranked(field, is_number))
            if known is None:
                continue
            at = other_side(self.heading, {field: known}, self._could_be_money())
            if at is not None:
                self.chosen[field] = known
                self._take_by_content({other: at})
                return True
        return False

    def _names_a_side(self, at: int) -> bool:
        return bool(fields_suggested(self.heading.headers[at]) & {"debit", "credit"})

    def _is_full(self, at: int) -> bool:
        rows = self.heading.payments
        return all(cells[at].strip() or any(map(mark_of, cells)) for cells in rows)

    def _named_plainly(self, field: str) -> bool:
        return any(
            rank(field, self.heading.headers[at]) >= PLAIN and self.heading.values(at)
            for at in self.free()
        )

    def _take_best(
        self, field: str, candidates: dict[int, int], meaning: Callable[[str], object]
    ) -> None:
        best = [at for at, found in candidates.items() if found == max(candidates.values())]
        lesser = [
            at
            for at in candidates
            if at not in best
            and any(meaning(row[at]) != meaning(row[best[0]]) for row in self.heading.payments)
        ]
        self.chosen[field] = best[0]
        self.rivals[field] = tuple(best[1:])
        if field == "amount":
            likeliest = sorted(candidates, key=lambda at: -candidates[at])
            self.other_money += [{field: at} for at in likeliest[1:]]
        if lesser:
            self.notes.append(
                f"{field} is taken from {self.names(best[:1])}, not {self.names(lesser)}; "
                f"--column {field}=HEADER changes that"
            )

    def _take_by_content(self, found: dict[str, int]) -> None:
        self.chosen |= found
        for field, at in found.items():
            self.notes.append(
                f"no header names {field}, so it is taken from {self.names([at])}, "
                f"by what that holds; --column {field}=HEADER changes that"
            )

    def _take_despite_content(self, field: str, what: str) -> None:
        """A well-named column with the wrong content gives bad rows, each with its cause."""
        ranks = {at: rank(field, self.heading.headers[at]) for at in self.free()}
        found = first_best({at: each for at, each in ranks.items() if each >= LIKELY})
        if found is None:
            shown = self.names(range(min(len(self.heading.headers), 20)))
            hint = " If the cells are not split right, pass --separator." * (len(ranks) < 2)
            raise UnreadableFile(
                f"no column looks like the {what} of a payment; the columns are {shown}",
                remedy=column_remedy(field) + hint,
            )
        self.chosen[field] = found

    def _pair(self) -> dict[str, int]:
        debits = self.ranked("debit", is_amount_or_blank, may_be_empty=True)
        credits = self.ranked("credit", is_amount_or_blank, may_be_empty=True)
        # In Russian statements the two accounts of an entry go by the same names.
        sides = [
            {at: found for at, found in side.items() if not self.mostly(at, _is_too_long)}
            for side in (debits, credits)
        ]
        sides = [self._fullest_first(side) for side in sides]
        debit, credit = map(first_best, sides)
        if debit is None or credit is None or debit == credit:
            return {}
        if self._is_double_entry(debit, credit):
            return {}
        trial = Inference(self.heading, {})
        trial._take_best("debit", sides[0], _size)
        trial._take_best("credit", sides[1], _size)
        self.rivals |= trial.rivals
        others = product(*(side.keys() - trial.chosen.values() for side in sides))
        self.other_money += [{"debit": out, "credit": into} for out, into in others if out != into]
        return trial.chosen

    def _fullest_first(self, ranks: dict[int, int]) -> dict[int, int]:
        """A column that leaves out rows which an equal has, such as a gross one, is less likely."""
        rows = {
            at: {row for row, cells in enumerate(self.heading.payments) if _size(cells[at])}
            for at in ranks
        }
        return {
            at: found - any(rows[at] < rows[other] for other in ranks if ranks[other] == found)
            for at, found in ranks.items()
        }

    def _is_double_entry(self, debit: int, credit: int) -> bool:
        """Whether both columns are filled in every row, and so hold ledger accounts."""
        rows = self.heading.payments
        return bool(rows) and all(_size(cells[debit]) and _size(cells[credit]) for cells in rows)

    def _could_be_money(self) -> list[int]:
        headers = self.heading.headers
        return [
            at
            for at in self.free()
            if not is_ruled_out("amount", headers[at])
            and fields_suggested(headers[at]) <= {"debit", "credit", "direction"}
            and self.mostly(at, is_number)
            and not self.mostly(at, looks_like_date)
        ]


def _is_too_long(cell: str) -> bool:
    return cell.strip().isdigit() and len(cell.strip()) > 15


def _size(cell: str) -> object:
    return magnitude(cell, None) or None
