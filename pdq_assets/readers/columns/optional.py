"""Chooses the columns that a payment can do without, once its date and money are known."""

import re
from collections.abc import Callable, Container, Iterable

from pdq_assets.readers.columns.by_content import follows, net_amounts, values_of
from pdq_assets.readers.columns.candidates import Candidates, first_best, is_amount_or_blank
from pdq_assets.readers.columns.heading import MONEY_FIELDS
from pdq_assets.readers.values.amounts import shape_of, signed_value
from pdq_assets.readers.values.kinds import is_number, is_wording
from pdq_assets.readers.words.currencies import CODES, currency_in_header, is_currency
from pdq_assets.readers.words.folding import any_word, words
from pdq_assets.readers.words.header_words import FOREIGN, TAX_AND_FEES
from pdq_assets.readers.words.headers import (
    LIKELY,
    fields_suggested,
    is_ruled_out,
    rank,
)
from pdq_assets.readers.words.marks import side_of

_FOREIGN = any_word(FOREIGN)
_OF_A_FEE = any_word(TAX_AND_FEES)
_KIND = any_word("*type, *typ, *art, kind, tipo, тип, вид")
_IBAN = re.compile(r"[A-Z]{2}\d\d[A-Z]{0,4}\d{10,26}")
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]")  # Thai, Japanese and Chinese
_ANY_REFERENCE = 75  # the rank of a header such as "Reference" or "Number"
_MOSTLY_FLAGS = 0.7
_CHANCE_ROWS = 3  # in so few rows, any column may follow the amounts by chance
_FLAG_PAIRS = ({"d", "c"}, {"d", "k"}, {"s", "h"}, {"д", "к"}, {""})
_PLAIN_DEBITS = {"debit", "dr", "dbit", "debet", "debito", "дебет", "списание", "af", "soll"}
_BESIDE_DIRECTION = {"description", "debit", "credit", "kind"}


class OptionalFields(Candidates):
    def choose(self, fields: Iterable[str], named: Container[str]) -> None:
        special = {
            "direction": self._direction,
            "balance": self._balance,
            "currency": self._currency,
            "id": self._id,
            "payee": self._payee,
            "description": self._description,
        }
        for field in fields:
            if field not in named and field not in self.chosen:
                found = special[field]() if field in special else self._by_name(field)
                self.chosen |= {} if found is None else {field: found}

    def is_unsigned(self) -> bool:
        at = self.chosen["amount"]
        is_marked = any(shape_of(cell).side for cell in self.heading.values(at))
        return not ("direction" in self.chosen or self.has_negatives(at) or is_marked)

    def _by_name(self, field: str, fits: Callable[[str], bool] = bool) -> int | None:
        ranks = self.ranked(field, fits) or self.ranked(field, fits, may_be_empty=True)
        # The column that varies is neither the account's owner nor a kind of entry.
        varies = field in ("payee", "description")
        variety = {at: len(set(self.heading.values(at))) * varies for at in ranks}
        least = max(variety.values(), default=0) / 2 if field == "description" else 0
        telling = [at for at in ranks if variety[at] >= least]
        return max(telling, key=lambda at: (ranks[at], variety[at]), default=None)

    def _payee(self) -> int | None:
        """A name is better than the number or the account that stands for it."""
        found = self._by_name("payee", lambda cell: not _is_mostly_digits(cell))
        return self._by_name("payee") if found is None else found

    def _id(self) -> int | None:
        """A bank's "Reference" is often whatever the payer typed."""
        found = self.ranked("id", _could_be_id)
        return first_best(
            {at: n for at, n in found.items() if n > _ANY_REFERENCE or self.mostly(at, _is_serial)}
        )

    def _description(self) -> int | None:
        found = self._by_name("description", lambda cell: not side_of(cell))
        if found is not None and self.heading.values(found):
            return found
        # Otherwise the wordiest column. Beside a payee, it must be a reference or have no header.
        has_payee = "payee" in self.chosen and self.heading.values(self.chosen["payee"])
        lengths = {
            at: sum(c.isalpha() for cell in set(self.heading.values(at)) for c in cell)
            for at in self.free()
            if (fields := fields_suggested(self.heading.headers[at])) <= {"id"}
            and (fields or not has_payee or not self.heading.written)
            and self.mostly(at, is_wording)
            and not all(map(_is_mostly_digits, self.heading.values(at)))
            and not (self.heading.is_named(at) and self._holds_codes(at, is_reference=bool(fields)))
        }
        return first_best(lengths) if lengths else found

    def _holds_codes(self, at: int, *, is_reference: bool) -> bool:
        """A reference of one word, such as "Rent", is text all the same."""
        return self.mostly(at, _could_be_id) and (not is_reference or self.mostly(at, _is_serial))

    def _balance(self) -> int | None:
        """The column that follows the amounts, whatever its name; else one named as a balance."""
        named = self.ranked("balance", is_amount_or_blank)
        numeric = [
            at
            for at in self.free()
            if self.mostly(at, is_number) and not is_ruled_out("balance", self.heading.headers[at])
        ]
        amounts = net_amounts(self.heading, self.chosen) if numeric else []
        running = {
            at: named.get(at, 0)
            for at in numeric
            if (at in named or len(amounts) > _CHANCE_ROWS)
            and follows(values := values_of(self.heading, at), amounts)
            and values != amounts  # a copy of the amounts steps by them from every zero
        }
        # Some banks repeat the balance of the day of the export in every row.
        days = len(set(self.heading.values(self.chosen["paid_on"])))
        moving = {
            at: n for at, n in named.items() if days < 3 or len(set(self.heading.values(at))) > 1
        }
        return first_best(running or moving)

    def _direction(self) -> int | None:
        if "amount" not in self.chosen:
            return None
        amount = self.chosen["amount"]
        for at in sorted(self.free(), key=lambda at: -rank("direction", self.heading.headers[at])):
            if self._is_direction(at):
                signs_agree = all(
                    shape_of(cells[amount]).negative == (side_of(cells[at]) < 0)
                    for cells in self.heading.payments
                    if side_of(cells[at]) and signed_value(cells[amount], None)
                )
                return None if signs_agree and self.has_negatives(amount) else at
        return None

    def _is_direction(self, at: int) -> bool:
        header, flags = self.heading.headers[at], self.heading.values(at)
        if rank("status", header) >= LIKELY:
            return False
        if rank("direction", header) >= LIKELY:
            return self.mostly(at, lambda flag: side_of(flag) != 0)
        if is_ruled_out("direction", header) or fields_suggested(header) - _BESIDE_DIRECTION:
            return False
        flags = [flag for flag in flags if side_of(flag)]
        sides = {side_of(flag) for flag in flags}
        if not flags or len(flags) < _MOSTLY_FLAGS * len(self.heading.payments):
            return False
        if self.has_negatives(self.chosen["amount"]):
            return False  # the amounts carry their own signs
        letters = {words(flag) for flag in flags}
        if len(sides) == 1 and (_KIND.search(words(header)) or not self.heading.is_named(at)):
            return letters <= _PLAIN_DEBITS
        return len(sides) == 2 and (letters in _FLAG_PAIRS or min(map(len, letters)) > 1)

    def _currency(self) -> int | None:
        """The currency column nearest the amount, leaving out that of a foreign amount."""
        amount = next(self.chosen[f] for f in MONEY_FIELDS if f in self.chosen)
        headers = self.heading.headers
        if currency_in_header(headers[amount]):
            return None
        candidates = list(self.ranked("currency", _is_currency_code)) or [
            at
            for at in self.free()
            if self.mostly(at, is_currency)
            and (not self.heading.is_named(at) or self._holds_one_currency(at))
        ]
        if not candidates and (unknown := list(self.ranked("currency", is_wording))):
            self.notes.append(f"{self.names(unknown)} holds no currency codes, and is not used")
        candidates = [at for at in candidates if self._is_currency_of(at, amount)]
        return max(
            candidates,
            key=lambda at: (self._shared_words(at, amount), -self._distance(at), at),
            default=None,
        )

    def _holds_one_currency(self, at: int) -> bool:
        cells = {row[at].strip() for row in self.heading.payments}
        return len(cells) == 1 and cells <= CODES - {"ALL"}

    def _is_currency_of(self, at: int, amount: int) -> bool:
        """Whether a currency column belongs to this amount, and not to a fee or a foreign one."""
        headers = self.heading.headers
        own, currency = words(headers[amount]), words(headers[at])
        rivals = self.ranked("amount", is_number, may_be_empty=True)
        if own.split()[1:] and own.split()[1:] == currency.split()[1:]:
            return True  # as with "Сумма операции" and "Валюта операции"
        if bool(_FOREIGN.search(own)) != bool(_FOREIGN.search(currency)):
            return False
        if _OF_A_FEE.search(currency) or any(
            self._shared_words(at, rival) > self._shared_words(at, amount) for rival in rivals
        ):
            return False
        currencies = self.ranked("currency", _is_currency_code, may_be_empty=True)
        if _FOREIGN.search(own) or any(_FOREIGN.search(words(headers[c])) for c in currencies):
            return True  # the foreign amount has a currency column of its own
        varies = len({cells[at].strip() for cells in self.heading.payments}) > 1
        return not any(
            abs(rival - at) == 1 < self._distance(at) or (varies and self._lacks_currency(rival))
            for rival in rivals
            if _FOREIGN.search(words(headers[rival]))
        )

    def _lacks_currency(self, foreign: int) -> bool:
        """A "local" amount may be the one in the firm's own currency, which needs no column."""
        cells = self.heading.values(foreign)
        is_local = "local" in words(self.heading.headers[foreign])
        return bool(cells) and not is_local and not any(shape_of(cell).currency for cell in cells)

    def _shared_words(self, first: int, second: int) -> int:
        """As in "Billing amount" and "Billing currency"."""
        own, other = (words(self.heading.headers[at]).split() for at in (first, second))
        return sum(word in other and rank("currency", word) < LIKELY for word in own)

    def _distance(self, at: int) -> int:
        return min(abs(at - self.chosen[f]) for f in MONEY_FIELDS if f in self.chosen)


def _could_be_id(cell: str) -> bool:
    return (len(cell.split()) == 1 and not _UNSPACED.search(cell)) or _is_mostly_digits(cell)


def _is_serial(cell: str) -> bool:
    """Unlike a type of entry, or the other party's account."""
    return any(map(str.isdigit, cell)) and not _IBAN.fullmatch(cell.strip())


def _is_mostly_digits(cell: str) -> bool:
    return sum(map(str.isdigit, cell)) > len(cell.strip()) / 2


def _is_currency_code(cell: str) -> bool:
    return is_currency(cell) or (len(cell.strip()) == 3 and cell.strip().isalpha())
