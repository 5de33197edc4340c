"""The rows to be linked, as arrays: first the orders and then the payouts, each by date."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

import numpy as np

from pdq_assets.columnar.arrays import Columns, Hashes, Ints, Mask, pack
from pdq_assets.columnar.groups import exact_sum, factorise, occurrences, places_in_runs
from pdq_assets.columnar.hashing import mix
from pdq_assets.columnar.tokens import tokenise
from pdq_assets.stages.linking.features.mentions import (
    ACCOUNT,
    DESCRIPTION,
    ID,
    MentionKeys,
    Mentions,
    date_mentions,
    find_mentions,
)
from pdq_assets.stages.linking.features.references import References
from pdq_assets.stages.linking.features.similarity import Stems, TextSimilarity, find_stems
from pdq_resources.sql import Connection

T = TypeVar("T", bound=Columns)

CHARACTERS_PER_READ = 1_000_000
MAX_TEXT_LENGTH = 1_000_000
MOST_WORDS = 60  # of a description are compared. Its numbers count wherever they stand.
_DAY = "(paid_on - DATE '0001-01-01')::INTEGER"


@dataclass
class Frequencies:
    """Counts over the whole project, of which the records may be only a part."""

    rows: int
    payout_days: Ints  # sorted and distinct
    payouts_before: Ints  # each of those days; and last, all of them
    same_amount: Ints  # by row: other rows with its amount, less one for its own match
    same_payee: Ints  # by row: those of its side with its payee

    def payouts_within(self, day: Ints, reach: int) -> Ints:
        first = np.searchsorted(self.payout_days, day - reach)
        end = np.searchsorted(self.payout_days, day + reach, "right")
        return self.payouts_before[end] - self.payouts_before[first]


@dataclass
class Records:
    orders: int
    day: Ints  # days since the year 1
    amount: Ints  # in whole units of the finest decimal place that fits
    unit: int  # how many of those make 1
    currency: Ints
    payee: Hashes  # 0 when there is none
    words: Hashes  # of the description, without its numbers
    twin: Hashes  # of every compared field but the id: equal for duplicates
    similarity: TextSimilarity
    references: References
    frequencies: Frequencies
    linked: Ints  # people's links, as sorted pack(order, payout)
    unlinked: Ints

    def __len__(self) -> int:
        return len(self.day)

    @property
    def payouts(self) -> int:
        return len(self) - self.orders

    @cached_property
    def is_order(self) -> Mask:
        return np.arange(len(self)) < self.orders

    @cached_property
    def money(self) -> Ints:
        """Equal for rows of the same amount and currency."""
        return factorise(mix(self.amount, self.currency))


def read_records(connection: Connection, rows: str) -> Records:
    """Reads `rows`, which come from `with_frequencies`, and numbers them in `link_rows`."""
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE link_rows AS
        SELECT (row_number() OVER (ORDER BY is_payout, paid_on, payment) - 1)::INTEGER AS row, *
        FROM {rows};
        CREATE OR REPLACE TEMP TABLE decided_rows AS
        SELECT DISTINCT o.row AS order_row, p.row AS payout_row, linked FROM link_decisions d
        JOIN link_rows o ON o.payment = d."order" AND NOT o.is_payout
        JOIN link_rows p ON p.payment = d.payout AND p.is_payout
    """)
    [(orders, largest)] = connection.execute(
        "SELECT count(*) FILTER (NOT is_payout), coalesce(max(abs(amount)), 0) FROM link_rows"
    ).fetchall()
    unit = 10**8 if largest < 10**8 else 10**4
    query = f"""
        SELECT {_DAY},
            -- An absurd amount, whose sums could overflow, is linked by its text alone.
            (CASE WHEN abs(amount) < {10**17 // unit} THEN amount ELSE 0 END * {unit})::BIGINT,
            (dense_rank() OVER (ORDER BY currency))::SMALLINT,
            least(coalesce(strlen(description), 0), {MAX_TEXT_LENGTH}) + 20
        FROM link_rows ORDER BY row
    """
    day, amount, currency, length = _arrays(connection, query)
    texts = _Texts(len(day))
    ends = np.flatnonzero(np.diff(np.cumsum(length) // CHARACTERS_PER_READ)) + 1
    for first, end in pairwise([0, *ends.tolist(), len(day)]):
        texts.read(connection, slice(first, end))
    texts.add_mentions(*date_mentions(day[:orders], 0))
    similarity = TextSimilarity(
        _drain(texts.payees), _drain(texts.descriptions), len(day), orders, texts.words
    )
    same_payee = occurrences(mix(texts.payee, np.arange(len(day)) < orders))
    frequencies = _frequencies(connection, same_payee)
    return Records(
        orders=orders,
        day=day,
        amount=amount,
        unit=unit,
        currency=currency,
        payee=texts.payee,
        words=texts.words,
        twin=mix(texts.payee, texts.words, texts.numbers, day, amount, currency),
        similarity=similarity,
        references=References(
            _drain(texts.mentions),
            _drain(texts.keys),
            day,
            texts.payee,
            similarity.name,
            orders,
            amount < 0,
            frequencies.same_payee,
        ),
        frequencies=frequencies,
        linked=_decided(connection, linked=True),
        unlinked=_decided(connection, linked=False),
    )


def _frequencies(connection: Connection, same_payee_here: Ints) -> Frequencies:
    days = f"SELECT {_DAY}, rows, payouts FROM day_counts ORDER BY 1"
    day, rows, payouts = _arrays(connection, days)
    counts = "SELECT same_amount::INTEGER, coalesce(same_payee, 1)::INTEGER FROM link_rows"
    before = np.append(0, np.cumsum(payouts[payouts > 0]))
    same_amount, same_payee = _arrays(connection, f"{counts} ORDER BY row")
    same_payee = np.maximum(same_payee, same_payee_here)
    return Frequencies(int(rows.sum()), day[payouts > 0], before, same_amount, same_payee)


def _arrays(connection: Connection, query: str) -> list[Ints]:
    return [np.asarray(column) for column in connection.execute(query).fetchnumpy().values()]


def _drain(parts: list[T]) -> T:
    stacked = type(parts[0]).stack(parts)
    parts.clear()
    return stacked


class _Texts:
    """What is kept of the texts, which are read a slice at a time to bound memory."""

    def __init__(self, rows: int) -> None:
        self.payee, self.words, self.numbers = (np.zeros(rows, np.uint64) for _ in range(3))
        self.payees: list[Stems] = []
        self.descriptions: list[Stems] = []
        self.mentions: list[Mentions] = []
        self.keys: list[MentionKeys] = []

    def read(self, connection: Connection, part: slice) -> None:
        columns = connection.execute(f"""
            SELECT left(coalesce(COLUMNS(*)::VARCHAR, ''), {MAX_TEXT_LENGTH}) FROM (
                SELECT id, payee, description, account FROM link_rows
                WHERE row >= {part.start} AND row < {part.stop} ORDER BY row
            )
        """).fetchnumpy()
        id_, payee, description, account = (tokenise(c.tolist()) for c in columns.values())
        rows = part.stop - part.start
        words, numbers = description[~description.is_number], description[description.is_number]
        self.payee[part] = exact_sum(payee.text, mix(payee.value), rows)
        self.words[part] = exact_sum(words.text, mix(words.value), rows)
        self.numbers[part] = exact_sum(numbers.text, mix(numbers.value), rows)
        self.payees.append(find_stems(payee, part.start))
        self.descriptions.append(
            find_stems(words[places_in_runs(words.text) < MOST_WORDS], part.start)
        )
        for field, tokens in ((DESCRIPTION, description), (ID, id_), (ACCOUNT, account)):
            self.add_mentions(*find_mentions(tokens, part.start, field))

    def add_mentions(self, mentions: Mentions, keys: MentionKeys) -> None:
        keys.mention = keys.mention + sum(map(len, self.mentions))
        self.mentions.append(mentions)
        self.keys.append(keys)


def _decided(connection: Connection, *, linked: bool) -> Ints:
    query = f"SELECT order_row, payout_row FROM decided_rows WHERE linked = {linked} ORDER BY ALL"
    order, payout = _arrays(connection, query)
    return pack(order, payout)
