"""Judges how two files stand to each other, by what they list."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal, NamedTuple

from pdq_assets.project.wording import counted
from pdq_assets.readers.formats.references import NOTIFICATION
from pdq_assets.readers.result import UNMOVED
from pdq_assets.stages.payments.column_words import names_balance, names_revisable, names_site
from pdq_assets.stages.payments.listings import Listing, Tally, rows_by_day
from pdq_assets.stages.payments.period import STRAY_SHARE, DayRange, compared_period, full_period
from pdq_assets.stages.payments.recency import is_named_as_correction
from pdq_assets.stages.payments.worksheet import ACCOUNT, CATEGORY, MARK

# new: equal rows are different payments. overlaps: they are the same, and the rest all count.
# corrects: also, the newer file has the last word on the dates that both cover.
# replaces: no row counts unless the newer file has it.
Kind = Literal["new", "overlaps", "corrects", "replaces", "unclear"]

FEWEST_BOOK_ROWS = 3
# Without ids, fewer equal rows in two sources may be chance, as with two accounts' fees.
FEWEST_ACROSS_SOURCES = 3
CHANCE_SHARE = 0.25


class Verdict(NamedTuple):
    kind: Kind
    facts: str = ""  # of an unclear pair, as words to be followed by the earlier file's name
    columns: Collection[str] = ()  # those that it is unclear because of


COINCIDENCE = Verdict("new", "by chance")


@dataclass(frozen=True)
class Evidence:
    older: Listing
    newer: Listing
    differences: Mapping[str, int]  # in how many of their equal rows each column differs
    lookalikes: int  # rows that are not equal, yet may be the same payments
    sites: Collection[str]  # the columns that people's answers have shown to tell books apart

    @cached_property
    def shared(self) -> int:
        return (self.older.shares & self.newer.shares).total()

    @property
    def smaller_file(self) -> int:
        return min(self.older.shares.total(), self.newer.shares.total())

    @property
    def has_ids(self) -> bool:
        return "id" in self.older.filled and "id" in self.newer.filled

    @property
    def same_name(self) -> bool:
        return self.older.file.name.casefold() == self.newer.file.name.casefold()

    @cached_property
    def unrepeated(self) -> list[Tally]:
        """An export of one account or site says nothing of another's rows."""
        books: Counter[int] = Counter()
        for tally in self.older.tallies:
            books[tally.book] += tally.rows
        covered = {tally.book for tally in self.newer.tallies}
        others = {book for book in books.keys() - covered if books[book] >= FEWEST_BOOK_ROWS}
        passed_over = () if covered.isdisjoint(books) else others
        return [
            tally
            for tally in self.older.tallies
            if tally.share not in self.newer.shares and tally.book not in passed_over
        ]

    @cached_property
    def repeated(self) -> Counter[date]:
        return rows_by_day(
            [tally for tally in self.older.tallies if tally.share in self.newer.shares]
        )

    @cached_property
    def missing(self) -> Counter[date]:
        """It is no news that a pending or cancelled row has gone."""
        return rows_by_day([tally for tally in self.unrepeated if tally.mark not in UNMOVED])

    @cached_property
    def rows(self) -> Counter[date]:
        return self.repeated + self.missing

    @cached_property
    def period(self) -> DayRange:
        """Where a row that the newer file lacks counts as left out."""
        if not (self.rows and self.newer.days):
            return DayRange(1, 0)
        theirs, ours = full_period(self.rows), full_period(self.newer.days)
        beyond = sum(rows for day, rows in self.rows.items() if day not in ours)
        few_beyond = beyond <= max(1, STRAY_SHARE * self.rows.total())
        if self.same_name and ours.last <= theirs.last and few_beyond:
            return theirs  # issued again, perhaps without the only rows of its first or last day
        return compared_period(self.rows, self.newer.days)

    def in_period(self, rows: Mapping[date, int]) -> int:
        return sum(count for day, count in rows.items() if day in self.period)

    @property
    def may_be_cut_short(self) -> bool:
        """An export taken earlier on the same last day looks like a correction of that day."""
        span = full_period(self.rows)
        lacking = [day for day in self.missing if day in self.period]
        only_last_day = lacking == [max(self.rows)] and span.first < span.last
        adds_rows = self.newer.shares.keys() - self.older.shares.keys()
        is_same_span = span == full_period(self.newer.days)
        return only_last_day and is_same_span and not adds_rows and not self.same_name

    @property
    def has_own_balances(self) -> bool:
        """The running balance differs in every equal row, as with two accounts' monthly fees."""
        differing = (name for name, rows in self.differences.items() if rows == self.shared)
        is_bank = self.newer.contract.kind == "statement"
        return is_bank and any(names_balance(self.older.header(name)) for name in differing)

    @property
    def is_excerpt(self) -> bool:
        """A bank's balances still build on the rows that the newer file leaves out."""
        older, newer = self.older, self.newer
        balances = {key for key, header in older.headers.items() if names_balance(header)}
        return (
            newer.contract.kind == "statement"
            and not is_named_as_correction(newer)
            and self.shared == newer.shares.total()
            and not balances.isdisjoint(newer.headers)
            and balances.isdisjoint(self.differences)
        )

    def is_site(self, column: str) -> bool:
        return column == ACCOUNT or column in self.sites or names_site(self.older.header(column))

    def splits_files(self, column: str) -> bool:
        """Each file has one value throughout, and neither is the other's spelt more fully."""
        one, other = sorted(
            (each.constants.get(column, "").casefold() for each in (self.older, self.newer)),
            key=len,
        )
        return bool(one) and one != other and not other.startswith(f"{one} ")


def judge(evidence: Evidence) -> Verdict:
    older, newer = evidence.older, evidence.newer
    is_one_source = older.file.source == newer.file.source
    if older.file.sha256 == newer.file.sha256 or (is_one_source and newer.contract.key):
        return Verdict("overlaps")
    if not is_one_source and evidence.has_own_balances:
        return Verdict("new")
    by_rows = _by_rows(evidence)
    verdict = _by_columns(evidence, by_rows) or by_rows
    return verdict if is_one_source or verdict.columns else _across_sources(evidence, verdict)


def _by_rows(evidence: Evidence) -> Verdict:
    older, newer = evidence.older, evidence.newer
    # A notification has only some of a day's entries, and an intraday report only those so far.
    kinds = {older.message, newer.message}
    if None not in kinds and (len(kinds) > 1 or NOTIFICATION in kinds):
        return Verdict("overlaps")
    if evidence.shared == older.shares.total() or not (older.days and newer.days):
        return Verdict("corrects" if evidence.shared else "new")
    lacking = evidence.in_period(evidence.missing)
    if lacking and evidence.is_excerpt:
        return Verdict("overlaps")
    if not evidence.shared:
        span = full_period(newer.days)
        both_cover = sum(rows for day, rows in evidence.rows.items() if day in span)
        if 2 * evidence.lookalikes > (lacking or min(both_cover, evidence.smaller_file)):
            rows = counted(evidence.lookalikes, "row")
            return Verdict("unclear", f"it nearly, but not exactly, repeats {rows} of")
        same_dates = any(2 * evidence.in_period(d) > d.total() for d in (evidence.rows, newer.days))
        if lacking and evidence.same_name and same_dates:
            return Verdict("unclear", "it has the same name and dates as, but shares no row with,")
        return Verdict("new")
    recognised = evidence.in_period(evidence.repeated) + min(lacking, evidence.lookalikes)
    has_most = 2 * recognised > evidence.in_period(evidence.rows)
    if not lacking or (has_most and not evidence.may_be_cut_short):
        return Verdict("corrects")
    pending = {t.share for each in (older, newer) for t in each.tallies if t.mark == "pending"}
    if pending.issuperset(older.shares & newer.shares):
        return Verdict("overlaps")
    shared = counted(evidence.shared, "row")
    return Verdict("unclear", f"it shares {shared}, but not {lacking:,} on the same dates, with")


def _by_columns(evidence: Evidence, by_rows: Verdict) -> Verdict | None:
    """A column that differs in most of the equal rows marks another book, or another export."""
    older, newer, shared = evidence.older, evidence.newer, evidence.shared
    if any(evidence.is_site(name) and evidence.splits_files(name) for name in older.constants):
        is_whole = evidence.has_ids and shared == max(e.shares.total() for e in (older, newer))
        if not (is_whole or (is_named_as_correction(newer) and 2 * shared > evidence.smaller_file)):
            return Verdict("new")
    differing = [name for name, rows in evidence.differences.items() if 2 * rows > shared]
    telling = [name for name in differing if _tells_payments_apart(evidence, name)]
    is_unlike = by_rows.kind == "unclear"
    is_slight = is_unlike or not evidence.in_period(evidence.repeated)
    for name in differing:
        if is_slight and evidence.differences[name] == shared:
            is_balance = names_balance(older.header(name))
            may_be_stamp = evidence.splits_files(name) and not is_unlike
            is_chance = (name in telling or is_balance) and not (evidence.has_ids or may_be_stamp)
            if is_chance or (is_unlike and evidence.is_site(name)):
                return Verdict("new")
    if not telling:
        return None
    headers = " and ".join(f'"{older.header(name)}"' for name in sorted(telling))
    return Verdict("unclear", f"but for {headers}, it repeats {counted(shared, 'row')} of", telling)


def _tells_payments_apart(evidence: Evidence, column: str) -> bool:
    if column == CATEGORY:  # a site's name may have been read as the category
        return evidence.splits_files(column) and not evidence.has_ids and evidence.shared > 1
    return column != MARK and not names_revisable(evidence.older.header(column))


def _across_sources(evidence: Evidence, verdict: Verdict) -> Verdict:
    """One source never takes out another's rows unless a person says so."""
    shared = evidence.shared
    if verdict.kind in ("new", "overlaps"):
        return verdict
    is_whole = shared == max(each.shares.total() for each in (evidence.older, evidence.newer))
    is_few = shared < max(2, CHANCE_SHARE * evidence.smaller_file)
    is_plain = verdict.kind == "corrects" and not evidence.in_period(evidence.missing)
    if is_plain and (evidence.has_ids or shared >= FEWEST_ACROSS_SOURCES):
        return Verdict("overlaps")
    if is_few and not (evidence.has_ids or is_whole):
        return COINCIDENCE
    return Verdict("unclear", f"it repeats {counted(shared, 'row')} of another source's file,")
