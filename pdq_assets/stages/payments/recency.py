"""Which of two files was exported later. They may have landed in any order."""

import heapq
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import date
from pathlib import PurePath
from typing import Any

from pdq_assets.readers.words.folding import any_word, words
from pdq_assets.stages.landing.named_time import named_time
from pdq_assets.stages.payments.listings import Listing, Listings, time_in
from pdq_assets.stages.payments.period import STRAY_SHARE

# A file that ends fewer days than this before another may be a correction without the last rows.
LEAST_REACH_DAYS = 3

_CORRECTED = any_word(
    """corr, correct*, revised, rev, amended, fixed, updated, reissue*, restated, korr*, berichtig*,
    corrig*, correg*, corrett*, rectifi*, rettific*, gecorrigeerd, herzien, rättad, poprawion*,
    исправ*, корр*, уточн*, виправ*"""
)
_FINAL = any_word("final*, latest, new, neu, endgültig, définitif, definitiv*, definitief, итог*")
_EARLY = any_word(
    """draft, prelim*, provisional, old, original, superseded, entwurf, vorläufig, alt, brouillon,
    provisoire, ancien, bozza, provvisorio, borrador, concept, voorlopig, oud, черновик, старый"""
)
_VERSION = re.compile(r"(?:(?<![^\W_])(?:v|rev|version)[ _.-]?|\()(\d{1,2})(?!\d)", re.IGNORECASE)


class Recency:
    def __init__(self, listings: Listings) -> None:
        self._listings = listings
        self._originals: dict[int, Listing] = {}
        self._reissues: set[int] = set()
        for number, listing in listings.files.items():
            earlier = [listings.files[n] for n in sorted(listing.neighbours) if n < number]
            original = next((e for e in earlier if self._is_copy(e, listing)), None)
            self._originals[number] = self._originals[original.file.number] if original else listing
            if not original and any(self._is_reissue(other, listing) for other in earlier):
                self._reissues.add(number)

    def in_order(self, one: Listing, other: Listing) -> tuple[Listing, Listing]:
        """The older, then the newer. The first sign that tells them apart decides."""
        return (one, other) if next(filter(None, self._signs(one, other))) < 0 else (other, one)

    def _signs(self, one: Listing, other: Listing) -> Iterator[int]:
        """Each is negative if `one` is the older, and 0 if it cannot tell."""
        landed = one.file.number - other.file.number
        yield (other.file.number in one.file.replaces) - (one.file.number in other.file.replaces)
        if one.file.is_extract or other.file.is_extract:
            yield landed
        yield _by(_stamped_at, one, other)
        is_series = _series(one) == _series(other)
        yield is_series and _by(lambda each: named_time(each.file.name), one, other)
        # An old export that is sent again, though saved afresh, is as old as it was.
        one, other = (self._originals[each.file.number] for each in (one, other))
        landed = one.file.number - other.file.number or landed
        last = one if landed > 0 else other
        revised = _by(_revision, one, other)
        reach = 0 if one.contract.key else _reach(one, other)
        yield 0 if reach and revised * landed < 0 else revised
        yield 0 if last.file.number in self._reissues else reach
        yield _progress(one, other)
        yield is_series and last.file.number not in self._reissues and _by_serial(one, other)
        yield landed

    def _is_copy(self, earlier: Listing, later: Listing) -> bool:
        differing = self._listings.differences.get((earlier.file.number, later.file.number), ())
        return earlier.shares == later.shares and later.stamps.issuperset(differing)

    def _is_reissue(self, earlier: Listing, later: Listing) -> bool:
        """A period that is exported again may be newer than files that reach further."""
        return (
            bool(earlier.days and later.days)
            and 2 * (earlier.shares & later.shares).total() > earlier.shares.total()
            and earlier.period == later.period
            and self.in_order(earlier, later)[0] is earlier
        )


def is_named_as_correction(listing: Listing) -> bool:
    return _revision(listing) >= 1


def ranked(older: Mapping[int, Collection[int]]) -> list[int]:
    """The files, each after those older than it, and else in the order they landed."""
    waits = {number: set(before) for number, before in older.items()}
    newer: dict[int, list[int]] = {number: [] for number in waits}
    for number, before in waits.items():
        for each in before:
            newer[each].append(number)
    ready, order = sorted(number for number in waits if not waits[number]), []
    while waits:
        number = heapq.heappop(ready) if ready else min(waits)  # the comparisons may form a cycle
        order.append(number)
        del waits[number]
        for each in waits.keys() & newer[number]:
            waits[each].remove(number)
            if not waits[each]:
                heapq.heappush(ready, each)
    return order


def _by(measure: Callable[[Listing], Any], one: Listing, other: Listing) -> int:
    own, others = measure(one), measure(other)
    return 0 if own is None or others is None else int(own > others) - int(own < others)


def _stamped_at(listing: Listing) -> str | None:
    times = (time_in(listing.constants.get(column, "")) for column in listing.stamps)
    return max(filter(None, times), default=None)


def _series(listing: Listing) -> str:
    return re.sub(r"\d+", "0", listing.file.name.casefold())


def _revision(listing: Listing) -> float:
    name = PurePath(listing.file.name).stem
    version = max((int(number) for number in _VERSION.findall(name)), default=0)
    said = words(re.sub(r"\d", " ", name))
    weights = ((_CORRECTED, 100), (_FINAL, 0.5), (_EARLY, -0.5))
    return version + sum(weight for wording, weight in weights if wording.search(said))


def _by_serial(one: Listing, other: Listing) -> int:
    """Names that differ in one small number. A longer one may be a date, or chosen by chance."""
    numbers = zip(*(re.findall(r"\d+", each.file.name) for each in (one, other)), strict=True)
    differing = [(own, others) for own, others in numbers if own != others]
    if len(differing) != 1 or max(map(len, differing[0])) > 3:
        return 0
    return int(differing[0][0]) - int(differing[0][1])


def _reach(one: Listing, other: Listing) -> int:
    """The export whose dates end later is the newer, unless the other is only an excerpt of it."""
    if not (one.days and other.days):
        return 0
    ends = one.period.last - other.period.last
    short, long = (one, other) if ends < 0 else (other, one)
    last = max(short.days)
    beyond = sum(rows for day, rows in long.days.items() if day > last)
    share = STRAY_SHARE * long.days.total() if short.file.name == long.file.name else 0
    starts = long.period.first - short.period.first
    if abs(ends) < LEAST_REACH_DAYS or beyond <= max(1, share) or starts < -LEAST_REACH_DAYS:
        return 0
    # From one start, a short file with rows of its own may as well correct the long one.
    may_correct = starts <= LEAST_REACH_DAYS and short.shares.keys() - long.shares.keys()
    return 0 if may_correct and _series(one) != _series(other) else ends


def _progress(one: Listing, other: Listing) -> int:
    """Rows go from pending to booked, and from booked to cancelled."""
    both = one.shares & other.shares
    last = min(max(each.days, default=date.max) for each in (one, other))

    def first_pending(listing: Listing) -> date:
        days = (t.day for t in listing.tallies if t.mark == "pending" and t.day)
        return min((day for day in days if day <= last), default=date.max)

    def cancelled(listing: Listing) -> int:
        return sum(t.rows for t in listing.tallies if t.mark == "cancelled" and t.share in both)

    return _by(first_pending, one, other) or _by(cancelled, one, other)
