"""Settles how every two neighbouring files stand, or parks the one that landed later."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from pdq_assets.history.deliveries import FileNames
from pdq_assets.project.folder import contract_file
from pdq_assets.stages.payments.listings import Listing, Listings
from pdq_assets.stages.payments.recency import Recency
from pdq_assets.stages.payments.relation import COINCIDENCE, Evidence, Kind, Verdict, judge

_WHEN_UNCLEAR: dict[str, Kind] = {"new": "new", "overlaps": "overlaps", "replaces": "corrects"}


@dataclass
class Ruling:
    # For each file that is taken, how it stands to each neighbour that is.
    kinds: dict[int, dict[int, Kind]] = field(default_factory=dict)
    related: list[tuple[Kind, Evidence]] = field(default_factory=list)
    parked: dict[int, str] = field(default_factory=dict)  # and why
    # A file, one of another source, and how many equal rows are taken to be so by chance.
    coincidences: list[tuple[int, int, int]] = field(default_factory=list)


class FileComparer:
    def __init__(self, listings: Listings, names: FileNames) -> None:
        self._listings, self._files, self._names = listings, listings.files, names
        self._sites: dict[str, set[str]] = defaultdict(set)
        self._recency = Recency(listings)
        self._ruling = Ruling()

    def rule(self) -> Ruling:
        self._learn_from_answers()
        for number, listing in sorted(self._files.items()):
            earlier = sorted(listing.neighbours & self._ruling.kinds.keys())
            evidence = {other: self._evidence(other, number) for other in earlier}
            verdicts = {other: self._verdict(listing, evidence[other]) for other in earlier}
            kinds: dict[int, Kind] = {
                n: verdict.kind for n, verdict in verdicts.items() if verdict.kind != "unclear"
            }
            doubts = []
            for other in sorted(verdicts.keys() - kinds.keys()):
                if self._inherits_correction(listing, other):
                    kinds[other] = "corrects"
                elif not self._is_explained(listing, other, kinds):
                    doubts.append(other)
            if doubts:
                other = max(doubts, key=lambda n: (evidence[n].shared, n))
                self._ruling.parked[number] = self._question(listing, other, verdicts[other])
                continue
            self._ruling.kinds[number] = kinds
            for other, kind in kinds.items():
                self._ruling.kinds[other][number] = kind
                if kind != "new":
                    self._ruling.related.append((kind, evidence[other]))
                elif verdicts[other] is COINCIDENCE:
                    self._ruling.coincidences.append((number, other, evidence[other].shared))
        return self._ruling

    def _evidence(self, earlier: int, later: int) -> Evidence:
        pair, (one, other) = (earlier, later), (self._files[earlier], self._files[later])
        stamps = one.stamps | other.stamps
        differences = self._listings.differences.get(pair, Counter())
        return Evidence(
            *self._recency.in_order(one, other),
            {column: rows for column, rows in differences.items() if column not in stamps},
            self._listings.lookalikes[pair],
            self._sites[other.file.source],
        )

    def _verdict(self, later: Listing, evidence: Evidence) -> Verdict:
        """What a person has said comes before what the files show."""
        older, newer = evidence.older.file, evidence.newer.file
        if older.number in newer.replaces:
            return Verdict("replaces")
        verdict, said = judge(evidence), later.file.declared
        is_one_source = older.source == newer.source
        if said == "overlaps" and (verdict.kind != "new" or verdict is COINCIDENCE):
            return Verdict("overlaps")
        if said == "new" and older.sha256 != newer.sha256:
            lacks_rows = verdict.kind == "corrects" and evidence.in_period(evidence.missing)
            if verdict.kind == "unclear" or lacks_rows or not is_one_source:
                return Verdict("new")
        usual = _WHEN_UNCLEAR.get(later.contract.when_unclear)
        if verdict.kind == "unclear" and usual:
            return Verdict(usual if is_one_source or usual != "corrects" else "overlaps")
        return verdict

    def _learn_from_answers(self) -> None:
        """A column that one answer was about is not asked about again in that source."""
        for listing, evidence, column in list(self._answered_columns()):
            source = listing.file.source
            if listing.file.declared == "new":
                self._sites[source].add(column)
            elif not evidence.is_site(column) and not column.startswith(":"):
                for each in self._files.values():
                    each.stamps |= {column} if each.file.source == source else set()

    def _answered_columns(self) -> Iterator[tuple[Listing, Evidence, str]]:
        for number, listing in self._files.items():
            asked = listing.file.replaces or listing.neighbours if listing.file.declared else ()
            for other in (n for n in asked if n < number and n in self._files):
                evidence = self._evidence(other, number)
                for column in judge(evidence).columns:
                    yield listing, evidence, column

    def _inherits_correction(self, listing: Listing, other: int) -> bool:
        """Whether this file replaces one that corrected `other`, and so corrects `other` too."""
        return any(
            kind == "corrects"
            and evidence.older.file.number == other
            and evidence.newer.file.number in listing.file.replaces
            and evidence.in_period(evidence.missing)
            for kind, evidence in (self._ruling.related if listing.file.replaces else ())
        )

    def _is_explained(self, listing: Listing, other: int, kinds: dict[int, Kind]) -> bool:
        """Every row that the two share is in a third file, whose relation to both is known."""
        thirds = {n for n, kind in kinds.items() if kind != "new"}
        shares = listing.shares.keys() & self._files[other].shares.keys()
        return bool(shares) and all(
            thirds.intersection(self._listings.holders[share]) for share in shares
        )

    def _question(self, listing: Listing, earlier: int, verdict: Verdict) -> str:
        file, names = listing.file, self._names
        add = f"pdq add {shlex.quote(file.name)} --source {file.source}"
        once = " One answer holds for all files that differ so." if verdict.columns else ""
        return (
            f"{file.name}: {verdict.facts} {names.of(earlier)}, so it may be a correction, an"
            f" overlap or new data. Say which: `{add} --overlaps` counts the rows that both have"
            f" once, and all the rest; `{add} --replaces {names.argument(earlier)}` counts it in"
            f" that file's place; `{add} --new` counts every row of both.{once} `when_unclear` in"
            f" {contract_file(file.source)} answers for all its files. If it is none of these,"
            " withdraw it."
        )
