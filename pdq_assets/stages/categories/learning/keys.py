"""Payments as their amounts and hashed categorical keys, for target encoding."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import ceil
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pdq_assets.columnar.arrays import Array
from pdq_assets.columnar.groups import places_in_runs
from pdq_assets.columnar.hashing import chain_hash
from pdq_assets.stages.categories.learning.version import COLUMN
from pdq_assets.stages.categories.learning.words import Words, split_words
from pdq_resources.threads import on_cores

# What all the threads work on at a time. In a larger chunk, more texts and words repeat.
ROUND_ROWS = 100_000
ROUND_BYTES = 20_000_000
FEWEST_CHUNK_ROWS = 1_500
MOST_THREADS = 4
TEXT_FIELDS = ("payee", "description", "account", "payout_text")
SIZES_PER_LOG_UNIT = 1.5  # amounts of one size are within about a factor of two
LARGEST_AMOUNT = 1e15

Fields = dict[str, Words]
Result = TypeVar("Result")


@dataclass(frozen=True)
class PaymentKeys:
    amount: Array
    keys: dict[str, Array]  # 0 is a missing value, and matches nothing

    def __len__(self) -> int:
        return len(self.amount)

    def take(self, chosen: Array | slice) -> "PaymentKeys":
        keys = {name: key[chosen] for name, key in self.keys.items()}
        return PaymentKeys(self.amount[chosen], keys)

    @classmethod
    def join(cls, parts: Sequence["PaymentKeys"]) -> "PaymentKeys":
        keys = {name: np.concatenate([part.keys[name] for part in parts]) for name in parts[0].keys}
        return cls(np.concatenate([part.amount for part in parts]), keys)


def in_chunks(
    work: Callable[[pa.Table], Result], payments: pa.Table, most_rows: int = ROUND_ROWS
) -> list[Result]:
    """In rounds of one chunk for each core. No payment's result may depend on its chunk."""
    rounds = max(ceil(len(payments) / most_rows), ceil(payments.nbytes / ROUND_BYTES), 1)
    threads = min(MOST_THREADS, os.cpu_count() or 1, len(payments) // FEWEST_CHUNK_ROWS + 1)
    size = max(1, ceil(len(payments) / (rounds * threads)))
    chunks = (payments.slice(start, size) for start in range(0, len(payments), size))
    return on_cores(work, chunks, MOST_THREADS)


def split_fields(payments: pa.Table) -> Fields:
    """The other columns are read together, as one more text."""
    cells = [payments[name].fill_null("") for name in column_names(payments.column_names)]
    blank = pa.chunked_array([pa.repeat("", len(payments))])
    texts = {name: payments[name] for name in TEXT_FIELDS}
    texts["columns"] = pc.binary_join_element_wise(blank, *cells, " ")
    return {name: split_words(text) for name, text in texts.items()}


def column_names(names: Iterable[str], ending: str = "") -> list[str]:
    """Those that stand for one of the files' other columns, without the `ending` that they have."""
    return [n.removesuffix(ending) for n in names if n.startswith(COLUMN) and n.endswith(ending)]


def keys_of(payments: pa.Table, fields: Fields) -> PaymentKeys:
    amount = np.nan_to_num(payments["amount"].cast(pa.float64()).to_numpy())
    amount = amount.clip(-LARGEST_AMOUNT, LARGEST_AMOUNT)
    magnitude = np.ceil(np.log1p(np.abs(amount)) * SIZES_PER_LOG_UNIT)
    size = chain_hash((np.sign(amount) * magnitude).astype(np.int64), 0)
    supplier = split_words(pc.coalesce(payments["supplier"], payments["payee"]))
    payee, account = supplier.fingerprints(), fields["account"].fingerprints()
    described = _without_numbers(fields["description"])
    paid = _without_numbers(fields["payout_text"])
    wording = np.where(described != 0, described, paid)
    keys = {
        "text": chain_hash(
            chain_hash(fields["payee"].fingerprints(), account + fields["columns"].fingerprints()),
            chain_hash(fields["description"].fingerprints(), paid),
        ),
        "payee": payee,  # under all the supplier's spellings
        # A chain's branches differ only after their first word.
        "payee_stem": supplier.fingerprints(places_in_runs(supplier.text) == 0),
        "wording": wording,
        "account": account,
        "size": size,
        "payee_wording": _both(payee, wording),
        "payee_account": _both(payee, account),
        "payee_amount": _both(payee, chain_hash(np.abs(amount * 100).round(), 0)),
        "payee_size": _both(payee, size),
        "any": np.ones(len(amount), np.uint64),
    }
    for name in column_names(payments.column_names):
        keys[name] = split_words(payments[name]).fingerprints()
    return PaymentKeys(amount, keys)


def _without_numbers(words: Words) -> Array:
    return words.fingerprints(~words.is_number[words.word])


def _both(first: Array, second: Array) -> Array:
    return np.where((first != 0) & (second != 0), chain_hash(first, second), 0)
