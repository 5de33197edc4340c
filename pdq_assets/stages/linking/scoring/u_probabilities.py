"""u-probabilities: how often unrelated rows agree on a date, an amount, a payee or a text."""

import numpy as np

from pdq_assets.columnar.arrays import Floats, Ints, Mask, look_up
from pdq_assets.columnar.groups import factorise, occurrences
from pdq_assets.columnar.hashing import mix
from pdq_assets.stages.linking.features.records import Records

BUSY_DAYS = 15
PLACES = 20
FORMS = PLACES * PLACES


class UProbabilities:
    def __init__(self, records: Records) -> None:
        frequencies = self.frequencies = records.frequencies
        around = frequencies.payouts_within(records.day, BUSY_DAYS).clip(1) / (2 * BUSY_DAYS + 1)
        self.payouts_per_day = around.astype(np.float32)
        that_day = frequencies.payouts_within(records.day, 0)
        self.payouts_that_day = (that_day - 1).clip(0).astype(np.float32)
        self.rows = len(records)
        self._forms = np.bincount(_form(records.amount), minlength=FORMS)
        self._amounts, self._counts = np.unique(np.abs(records.amount), return_counts=True)
        # By row: the chance that an unrelated payout has just its amount.
        seen = frequencies.same_amount / (frequencies.rows + 20)
        self.amount_chance = (seen + self._unseen(records.amount)).astype(np.float32)
        self.size_density = _size_density(records)
        side = records.is_order.astype(np.int8)
        self.same_payee = occurrences(mix(records.payee, side)).astype(np.float32)
        # Rent is the same every month, so its amount says no more than its payee does.
        same_both = occurrences(mix(records.payee, side, records.money))
        of_payee = (same_both - 1) / (frequencies.same_payee + 4)
        self.amount_chance_for_payee = of_payee.astype(np.float32)
        self.same_words = occurrences(mix(records.words, side)).astype(np.float32)
        self.same_text = occurrences(mix(records.payee, records.words, side)).astype(np.float32)

    def chance_of(self, amount: Ints) -> Floats:
        """The chance that a row has just this amount, of either sign."""
        position, found = look_up(self._amounts, np.abs(amount))
        return np.asarray(self._counts[position] * found / (self.rows + 20) + self._unseen(amount))

    def words_share(self, order: Ints, payout: Ints, same_payee: Mask) -> Floats:
        """The share of other rows, or of the payee's, that are worded as either is."""
        payees_rows = self.same_payee[order] + self.same_payee[payout]
        of_payee = (self.same_text[order] + self.same_text[payout] - 1) / payees_rows
        of_all = (self.same_words[order] + self.same_words[payout] - 1) / (self.rows + 2)
        return np.where(same_payee, of_payee, of_all)

    def payee_share(self, order: Ints, payout: Ints) -> Floats:
        """The share of other rows that name either's payee."""
        ours, theirs = self.frequencies.same_payee[order], self.frequencies.same_payee[payout]
        return np.asarray((ours + theirs - 1.8) / (self.frequencies.rows + 2))

    def _unseen(self, amount: Ints) -> Floats:
        """An amount never seen before is as likely as any other that is as large and as round."""
        form = _form(amount)
        alike = (self._forms[form] + 1) / (self.rows + 10)
        return np.asarray(alike / (18 * 10.0 ** (form % PLACES - 1)))


def is_round(amount: Ints) -> Mask:
    """Of at most two digits before its last zeros, such as 75 or 1,200."""
    return np.asarray(_form(amount) % PLACES <= 2)


def _form(amount: Ints) -> Ints:
    """How many digits an amount has, and how many of them come before its last zeros."""
    size = np.abs(amount).clip(1)
    digits = np.log10(size).astype(np.int64) + 1
    zeros = np.zeros(len(size), np.int8)
    for place in range(1, PLACES - 1):
        zeros += size % 10**place == 0
    return np.asarray(digits * PLACES + (digits - zeros).clip(1))


def _size_density(records: Records) -> Floats:
    """The density of rows about this size, per unit of the amount's logarithm."""
    step = factorise(mix(np.log(np.abs(records.amount).clip(1)).astype(np.int64), records.currency))
    return np.asarray((np.bincount(step)[step] + 2) / (len(records) + 20), np.float32)
