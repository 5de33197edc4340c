"""Takes the candidate runs whose sums chance would not give, and links their orders."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import ceil
from typing import Any

import numpy as np
import pyarrow as pa

from pdq_assets.columnar.arrays import Floats, Ints, expand_ranges
from pdq_assets.stages.linking.runs.candidates import (
    CENT,
    FEWEST_ORDERS,
    IS_SURE,
    MOST_CHANCE,
    find_candidates,
)
from pdq_assets.stages.linking.runs.held_back import explain_gap
from pdq_assets.stages.linking.wording import DAYS, RUN
from pdq_resources.sql import Connection, records

# Where runs are common, a sum is less likely an accident. This many double the chance allowed.
USUAL_RUNS = 5
MOST_CARRIED, CARRIED_DAYS = 10, 45

_BY_A_RUN = "payout IN (SELECT payout FROM run_links)"
OF_A_RUN = f"""({_BY_A_RUN} OR "order" IN (SELECT "order" FROM run_links))"""

_SHARED = """CASE WHEN trait = 0 THEN if(period = 'millennium', 'all open', 'of one ' || period)
    ELSE 'with the same ' || header || if(period = 'millennium', '', ' and ' || period) END"""


def find_runs(connection: Connection, links: str, changed: str) -> bool:
    """Whether there are runs that `links` lack. If so, creates `run_links`."""
    if not find_candidates(connection, links, changed):
        return False
    [(known,)] = connection.execute(
        f"SELECT count(DISTINCT payout) FROM {links} WHERE contains(reason, '{RUN}')"
    ).fetchall()
    found = list(_Search(connection).runs(known))
    if not found:
        return False
    connection.register("run_members", pa.concat_tables(found))
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE run_links AS
        SELECT payment AS "order", payout, amount, is_certain AS accepted,
            if(is_named, 'reference', 'amount') AS linked_by,
            least(round(confidence, 3), 0.999) AS confidence,
            concat_ws('; ', 'one of ' || size || ' orders in a {RUN}, ' || {_SHARED}
                    || ', that add up to the payout' || if(has_fee, ' less a fee', ''),
                nullif(held, 0) || ' held back', if(is_named, 'the payout names the run', NULL),
                {DAYS}, if(is_certain, NULL, 'but this may be one that was held back')) AS reason
        FROM (
            SELECT * EXCLUDE (c.days), c.paid_on - o.paid_on AS days FROM run_members
            JOIN run_orders o USING (row)
            JOIN run_candidates c USING (payout_row, "group", is_named)
            LEFT JOIN trait_names USING (trait)
            ANTI JOIN link_decisions d ON d."order" = o.payment AND d.payout = c.payout
        )
    """)
    connection.unregister("run_members")
    return True


def with_runs(links: str) -> str:
    """`run_links` in the place of weaker ones. An order that another payout surely settles keeps
    that link too: it was paid twice."""
    return f"""(
        FROM {links} WHERE linked_by = 'person' OR NOT {OF_A_RUN}
            OR (accepted AND {IS_SURE} AND NOT {_BY_A_RUN})
        UNION ALL BY NAME FROM run_links
    )"""


@dataclass
class _Run:
    row: Ints
    inside: Floats  # by order: the share of the explanations that have it in the run
    held: int
    tries: int
    confidence: float
    has_fee: bool = False


class _Search:
    def __init__(self, connection: Connection) -> None:
        def arrays(query: str) -> list[Any]:
            return [np.asarray(each) for each in connection.execute(query).fetchnumpy().values()]

        # Exact sums first. The others go by date, since a run may pay what the last held back.
        self.candidates = records(
            connection,
            """SELECT payout_row, "group", is_named, is_exact, paid, grain, chance, rivals,
                if(may_have_fee, gap, NULL) AS fee, quotes_gap
            FROM run_candidates ORDER BY is_exact DESC, is_named DESC, if(is_exact, NULL, paid_on),
                chance * rivals, abs(days), paid_on, payout, "group" """,
        )
        self.units, self.is_open, self.is_unsure, self.day, self.currency = arrays("""
            SELECT units, is_open, is_unsure, paid_on - DATE '0001-01-01', hash(currency)
            FROM run_orders ORDER BY row
        """)
        self.group, self.member = arrays("""
            SELECT "group", row FROM members SEMI JOIN run_candidates USING ("group") ORDER BY ALL
        """)
        self.trait_row, self.trait = arrays("SELECT row, trait FROM traits ORDER BY ALL")
        self.is_free = np.ones(len(self.units), bool)

    def runs(self, known: int) -> Iterator[pa.Table]:
        taken: set[int] = set()
        for run in self.candidates:
            if run["payout_row"] in taken:
                continue
            allowed = MOST_CHANCE * min(1, (1 + (known + len(taken)) / USUAL_RUNS) / run["rivals"])
            group = np.uint64(run["group"])
            rows = self.member[
                self.group.searchsorted(group) : self.group.searchsorted(group, "right")
            ]
            rows = rows[self.is_free[rows]]
            most_tries = allowed / run["chance"]
            ways = self._explanations(run, rows, most_tries) if len(rows) else []
            # Holding back all but an order or two would explain any sum that an order has.
            ways = (way for way in ways if round(way.inside.sum()) >= FEWEST_ORDERS)
            if best := min(ways, key=lambda way: way.tries, default=None):
                self.is_free[best.row] = False
                taken.add(run["payout_row"])
                yield _members(run, best)

    def _explanations(self, run: dict[str, Any], rows: Ints, most_tries: float) -> Iterator[_Run]:
        """From the open orders; then with those whose links are unsure, or with earlier ones."""
        is_open, carried = self.is_open[rows], self._carried(rows[0])
        or_unsure = is_open | self.is_unsure[rows]
        starts = [is_open] if (or_unsure == is_open).all() else [is_open, or_unsure]
        first, end = self.trait_row.searchsorted([rows, rows + 1])
        owner, at = expand_ranges(first, end)
        for inside, added in product(starts, [rows[:0], carried] if len(carried) else [carried]):
            gap = run["paid"] - int(self.units[rows][inside].sum())
            if not gap and most_tries >= 1:
                yield _Run(rows[inside], np.ones(inside.sum()), 0, 1, 1 - run["chance"])
                return
            if run["is_exact"]:  # chance could give it, or another run has taken its orders
                return
            if gap == run["fee"]:
                # Any smaller fee would have done as well, unless the payout quotes this one.
                tries = 1 if run["quotes_gap"] else ceil(gap / max(run["grain"], CENT))
                if tries <= most_tries:
                    confidence = 1 - run["chance"] * tries
                    yield _Run(rows[inside], np.ones(inside.sum()), 0, tries, confidence, True)
            tried, was_in = np.append(rows, added), np.append(inside, np.zeros(len(added), bool))
            change = np.where(was_in, -self.units[tried], self.units[tried])
            traits, most = (owner, self.trait[at] + inside[owner]), int(inside.sum()) // 3
            if found := explain_gap(change, gap, traits, int(run["grain"]), most, most_tries):
                share = np.abs(was_in - found.share)
                wrong = run["chance"] * found.tries + found.by_chance * found.share.sum() / len(
                    rows
                )
                held = round(found.share[was_in].sum())
                yield _Run(tried[share > 0], share[share > 0], held, found.tries, 1 - wrong)

    def _carried(self, first: int) -> Ints:
        """The last few orders that were still open before this one."""
        row = np.arange(self.day.searchsorted(self.day[first] - CARRIED_DAYS), first)
        waits = self.is_free[row] & self.is_open[row] & (self.currency[row] == self.currency[first])
        return np.asarray(row[waits][-MOST_CARRIED:])


def _members(candidate: dict[str, Any], run: _Run) -> pa.Table:
    is_certain = run.inside == 1
    alike = {
        "payout_row": candidate["payout_row"],
        "group": np.uint64(candidate["group"]),
        "is_named": candidate["is_named"],
        "held": run.held,
        "has_fee": run.has_fee,
        "size": round(run.inside.sum()),
    }
    each = {
        "row": run.row.astype(np.int32),
        "is_certain": is_certain,
        "confidence": run.confidence * np.where(is_certain, 1, run.inside.clip(0.2, 0.5)),
    }
    return pa.table({name: np.full(len(run.row), value) for name, value in alike.items()} | each)
