"""Compares the texts of candidate pairs, giving comparison levels and Bayes factors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdq_assets.columnar.arrays import Columns, Floats, Ints, Mask, look_up, pack, unpack
from pdq_assets.columnar.groups import group_max, group_rank, group_sum
from pdq_assets.stages.linking.features.mentions import DESCRIPTION, OWN_DATE
from pdq_assets.stages.linking.features.records import Records
from pdq_assets.stages.linking.features.references import SharedNumbers
from pdq_assets.stages.linking.features.similarity import ALIKE, SAME, UNKNOWN
from pdq_assets.stages.linking.parameters import LAG_EDGES, REFERENCE_EDGES, SIZE_BANDS, Parameters
from pdq_assets.stages.linking.scoring.parties import Parties
from pdq_assets.stages.linking.scoring.priors import NONE, PriorModel
from pdq_assets.stages.linking.scoring.sequences import Sequences
from pdq_assets.stages.linking.scoring.u_probabilities import UProbabilities

FEWEST_ORPHANS = 0.01
MOST_NAMING = 0.95
CITED_RATIO = 8  # from this Bayes factor, a shared number counts as citing the order


@dataclass
class Pairs(Columns):
    """Candidate links, sorted by payout and order."""

    order: Ints
    payout: Ints
    payee_level: Ints
    text_level: Ints
    words: Floats  # the log Bayes factor of payees and descriptions together
    order_mention: Ints  # of the shared number with the highest Bayes factor; -1 without one
    payout_mention: Ints
    agreement: Ints
    quote: Floats  # that number's Bayes factor; 0 without one
    chance: Floats  # its u-probability
    by_person: Mask

    @property
    def cited(self) -> Mask:
        return (self.quote >= CITED_RATIO) | self.by_person

    @property
    def key(self) -> Ints:
        return pack(self.payout, self.order)


class Comparer:
    """Applies the parameters to the records: priors for each row, and comparisons of pairs."""

    def __init__(self, records: Records, u: UProbabilities, model: Parameters) -> None:
        self.records, self.u, self.model = records, u, model
        references = records.references
        on_order = references.row < records.orders
        # By mention: its m-probability. An unseen context backs off to its shape, then its field.
        self.linking = np.where(
            on_order, model.usually_quoted[references.field], model.usually_quoting
        ).astype(np.float32)
        for side, table in ((on_order, model.quoted), (~on_order, model.quoting)):
            by_shape = table.get(references.context_shape, np.nan)
            known = table.get(references.context_hash, by_shape)[references.context[side]]
            self.linking[side] = np.where(np.isnan(known), self.linking[side], known)
        usable = references.is_rare & (references.field != OWN_DATE)
        best = group_max(references.row[usable], self.linking[usable], len(records), 0)
        # By row: the highest m-probability among its numbers, as a level.
        self.reference_level = np.searchsorted(REFERENCE_EDGES, best).astype(np.int8)
        main = usable & (self.linking == best[references.row]) & (self.linking > REFERENCE_EDGES[0])
        self.main_context = np.full(len(records), -1, np.int32)
        np.maximum.at(self.main_context, references.row[main], references.context[main])
        self.main_context[references.row[main & (references.field != DESCRIPTION)]] = -1
        # A payout's number that nearly always cites an order penalises links that do not match it.
        naming = usable & ~on_order & (self.linking > 0.5)
        self.penalty = -np.log1p(-np.minimum(self.linking, MOST_NAMING)) * naming
        self.all_penalty = group_sum(references.row, self.penalty, len(records)).astype(np.float32)
        self.max_penalty = group_max(references.row, self.penalty, len(records), 0)
        self.sequences = Sequences(references, usable & (self.linking > 0.3), self.linking)
        self.parties = Parties(records, model)
        self.prior_model = PriorModel(records, self.reference_level)
        self.log_prior = self.prior_model.log_ratios(model)
        size = np.log10(np.abs(records.amount[: records.orders]).clip(1) / records.unit)
        self.size_band = (size * 2).clip(0, SIZE_BANDS - 1).astype(np.int8)
        self.elapsed = _elapsed(records, model)
        unpaid = model.unpaid[self.size_band]
        unpaid += (1 - unpaid) * (1 - self.elapsed) / 2
        orphan = model.orphans * np.exp(self.log_prior[records.orders :, NONE])
        # By row: the log weight of having no partner.
        self.alone = np.log(np.append(unpaid, orphan.clip(FEWEST_ORPHANS)))

    def compare(self, keys: Ints, mistyped: SharedNumbers) -> Pairs:
        """Compares the pairs with these keys, which are sorted and distinct."""
        payout, order = unpack(keys)
        records, row = self.records, self.records.references.row
        pair, quotes = records.references.quotes(
            order, payout, records.money[order] == records.money[payout]
        )
        typo, found = look_up(keys, pack(row[mistyped.payout_mention], row[mistyped.order_mention]))
        pair, quotes = np.append(pair, typo[found]), SharedNumbers.stack([quotes, mistyped[found]])
        ratio = self._quote_ratio(quotes)
        best = group_rank(pair, ratio) == 0

        def of_best(values: NDArray[Any], otherwise: int) -> NDArray[Any]:
            column = np.full(len(order), otherwise, values.dtype)
            column[pair[best]] = values[best]
            return column

        payee_level = records.similarity.payee_levels(order, payout)
        text_level = records.similarity.text_levels(order, payout)
        alike = is_alike(payee_level)
        text = self.model.text_ratios[alike.astype(np.int8), text_level]
        text /= np.where(text_level == SAME, self.u.words_share(order, payout, alike), 1)
        payee = self.model.payee_ratios[payee_level]
        payee /= np.where(alike, self.u.payee_share(order, payout), 1)
        return Pairs(
            order=order,
            payout=payout,
            payee_level=payee_level,
            text_level=text_level,
            words=np.log(self.parties.ratio(order, payout, payee) * text).astype(np.float32),
            order_mention=of_best(quotes.order_mention, -1),
            payout_mention=of_best(quotes.payout_mention, -1),
            agreement=of_best(quotes.agreement, -1),
            quote=of_best(ratio, 0),
            chance=of_best(quotes.chance, 1),
            by_person=look_up(records.linked, pack(order, payout))[1],
        )

    def unquoted(self, pairs: Pairs, *, in_batch: bool) -> Floats:
        """The Bayes factor of sharing no number."""
        by_case = self.model.unquoted[int(in_batch)].astype(np.float32)
        return np.asarray(by_case[self.unquoted_case(pairs)])

    def unquoted_case(self, pairs: Pairs) -> Ints:
        """Each pair's column in `Parameters.unquoted`."""
        levels, ours = len(REFERENCE_EDGES) + 1, self.main_context[pairs.order]
        clash = (ours >= 0) & (ours == self.main_context[pairs.payout])
        case = self.reference_level[pairs.order] * levels + self.reference_level[pairs.payout]
        return np.where(clash, levels**2, case)

    def _quote_ratio(self, quotes: SharedNumbers) -> Floats:
        carried = self.linking[quotes.order_mention] * self.model.agreements[quotes.agreement]
        placed = self.linking[quotes.payout_mention] / self.model.usually_quoting
        return np.asarray(carried * placed / quotes.chance, np.float32)


def _elapsed(records: Records, model: Parameters) -> Floats:
    """By order: the chance that its payout falls on a day that the payouts so far cover."""
    first, last = (
        day - records.day[: records.orders] for day in records.frequencies.payout_days[[0, -1]]
    )
    so_far = np.append(0, np.cumsum(model.lags[0]))
    return np.asarray(np.interp(last + 1, LAG_EDGES, so_far) - np.interp(first, LAG_EDGES, so_far))


def is_alike(payee_level: Ints) -> Mask:
    return np.asarray((payee_level >= ALIKE) & (payee_level != UNKNOWN))
