"""Gives each staged row its payment.

What counts follows from the files in force and what people have said of them, and from nothing
that was worked out before. A change to one file has all the files tied to it worked out afresh.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from pdq_assets.history.adopted import adopted_contracts
from pdq_assets.history.batches import ROWS, record_batch, table_sql
from pdq_assets.history.deliveries import Delivery, FileNames, by_source, deliveries
from pdq_assets.history.events import Comparison, ContractAdopted
from pdq_assets.history.journal import digest
from pdq_assets.project.folder import Project, messages
from pdq_assets.project.progress import track
from pdq_assets.stages.landing.batching import cut
from pdq_assets.stages.payments import screening, standing, superseding
from pdq_assets.stages.payments.comparing import FileComparer, Ruling
from pdq_assets.stages.payments.groups import find_groups, with_groups
from pdq_assets.stages.payments.keys import give_keys
from pdq_assets.stages.payments.listings import Listing, list_files
from pdq_assets.stages.payments.objections import ColumnsRead, objections
from pdq_assets.stages.payments.staged_rows import staged_rows_sql, with_copies
from pdq_assets.stages.payments.versions import find_versions
from pdq_resources.sql import Connection, among, connect

# New files are recorded so many at a time, which bounds the memory.
FILES_AT_ONCE = 500
ROWS_AT_ONCE = 2_500_000

_COUNTING_SETTINGS = {"role", "spending", "kind", "key", "twins", "when_unclear"}


def identify_payments(project: Project, columns_read: ColumnsRead = ()) -> None:
    through, contracts = project.log.head(), adopted_contracts(project)
    known = {delivery.number: delivery for delivery in deliveries(project, until=through)}
    sources = by_source(known.values())
    alone: dict[int, Comparison] = {}
    for source, files in sources.items():
        alone |= _unless_compared(contracts[source], files, columns_read)
    recorded = {number: file.comparison for number, file in known.items() if file.comparison}
    books = _Books(project, contracts, known, alone, recorded, through)
    for files in track(list(books.slices()), "Identifying payments, batches"):
        with connect() as connection:
            books.take(connection, files)
    for source, files in sources.items():
        if contracts[source].contract.holds_payments and superseding.can_supersede(files):
            superseding.supersede(project, source, through)


def _unless_compared(
    adopted: ContractAdopted, files: Sequence[Delivery], columns_read: ColumnsRead
) -> dict[int, Comparison]:
    """Each file's outcome if it overlaps no other: `new`, for one that is to count."""
    contract, found = adopted.contract, {}
    settings = digest(contract.model_dump(include=_COUNTING_SETTINGS), adopted.default_currency)
    reasons = objections(files, contract, columns_read)
    for file in files:
        if reason := reasons.get(file.number):
            found[file.number] = Comparison(
                basis=digest(reason), outcome="unclear", reason=reason, offers=reason.options
            )
        elif contract.holds_payments and file.in_force and file.staged:
            said = file.declared, file.replaces, file.options.currency, file.options.spending
            basis = digest(settings, file.staged.object, file.staged.respelt, said)
            found[file.number] = Comparison(basis=basis, outcome="new")
        elif file.comparison:
            basis = "withdrawn" if file.withdrawal else "unread"
            found[file.number] = Comparison(basis=basis, outcome="absent")
    return found


@dataclass(frozen=True)
class _Books:
    project: Project
    contracts: Mapping[str, ContractAdopted]
    known: Mapping[int, Delivery]
    alone: Mapping[int, Comparison]
    recorded: dict[int, Comparison]
    through: int

    def slices(self) -> Iterator[list[Delivery]]:
        """The files that have changed. Those recorded before go together, and first."""
        again, new = [], []
        for number, comparison in sorted(self.alone.items()):
            if number not in self.recorded:
                new.append(self.known[number])
            elif self.recorded[number].basis != comparison.basis:
                again.append(self.known[number])
        parts = cut(new, lambda d: d.staged.rows if d.staged else 0, FILES_AT_ONCE, ROWS_AT_ONCE)
        if again or new:
            yield again + next(parts, [])
        yield from parts

    def take(self, connection: Connection, files: Sequence[Delivery]) -> None:
        changed = {file.number for file in files}
        # A file that is parked as unclear has no recorded rows for a new one to be found by.
        unclear = {n for n, c in self.recorded.items() if c.outcome == "unclear" and c.group}
        screened = self._readable(changed | unclear)
        connection.execute(f"CREATE VIEW all_rows AS FROM {table_sql(self.project, ROWS)}")
        contacts = screening.screen(connection, self._rows, screened, self.known, self.contracts)
        involved = self._involved(connection, changed, contacts)
        comparisons = {number: self.alone[number] for number in sorted(changed)}
        wanted = [
            standing.lone_rows_sql(with_copies(self._rows(self._readable(changed - involved))))
        ]
        if involved:
            comparisons |= self._work_out(connection, involved, changed)
            wanted.insert(0, standing.WANTED)
        news = {n: found for n, found in comparisons.items() if found != self.recorded.get(n)}
        sources = {self.known[number].source for number in changed | involved}
        record_batch(
            self.project,
            connection,
            ROWS,
            f"({' UNION ALL BY NAME '.join(wanted)})",
            scope=standing.SCOPE if involved else "false",
            through=self.through,
            source=min(sources) if len(sources) == 1 else "",
            comparisons=news,
        )
        for number, found in news.items():
            if found.outcome in ("overlap", "correction") and number in changed:
                messages.info("%s: %s", self.known[number].name, found.reason)
        self.recorded.update(news)

    def _involved(
        self, connection: Connection, changed: set[int], in_contact: set[int]
    ) -> set[int]:
        """The files that go on the worksheet."""
        involved = in_contact | screening.sharing_keys(connection, changed & self.recorded.keys())
        involved |= changed & self.recorded.keys()
        for number, file in self.known.items():
            if file.replaces and not changed.isdisjoint(named := {number, *file.replaces}):
                involved |= named
        involved &= changed | self.recorded.keys()
        ties = {number: found.group for number, found in self.recorded.items() if found.group}
        return with_groups(involved, ties, self.known, is_new=changed.isdisjoint(self.recorded))

    def _work_out(
        self, connection: Connection, involved: set[int], changed: set[int]
    ) -> dict[int, Comparison]:
        files = self._readable(involved)
        connection.execute(f"""
            CREATE VIEW recorded AS FROM all_rows WHERE {among("delivery", involved)};
            INSERT INTO twins SELECT row_id, copy FROM recorded
            WHERE copy > 1 AND delivery NOT IN (SELECT delivery FROM days WHERE is_compared);
            CREATE VIEW staged AS {with_copies(self._rows(files))}
        """)
        listings = list_files(
            connection, {f.number: Listing(f, self.contracts[f.source].contract) for f in files}
        )
        for pair in screening.namesakes({n: f.days for n, f in listings.files.items()}, self.known):
            listings.introduce(pair)
        for file in files:
            for number in file.replaces:
                listings.introduce((file.number, number))
        names = FileNames(self.known.values())
        ruling = FileComparer(listings, names).rule()
        find_versions(connection, listings, ruling)
        give_keys(self.project, connection, changed, self.through)
        withdrawn = [number for number in involved if self.known[number].withdrawal]
        standing.settle_standing(connection, changed=changed, withdrawn=withdrawn)
        groups = find_groups(connection, listings)
        found = {n: self.alone[n] for n in involved} | self._outcomes(connection, ruling, names)
        return {n: found[n].model_copy(update={"group": groups.get(n)}) for n in sorted(found)}

    def _outcomes(
        self, connection: Connection, ruling: Ruling, names: FileNames
    ) -> dict[int, Comparison]:
        repeats: Counter[int] = Counter()
        replaced: dict[int, Counter[int]] = defaultdict(Counter)
        for number, ended_by, rows in connection.execute("""
            SELECT delivery, ended_by, count(*) FROM settled
            WHERE standing IN ('overlap', 'correction') GROUP BY ALL ORDER BY ALL
        """).fetchall():
            (replaced[ended_by] if ended_by else repeats)[number] += rows
        effects: dict[int, list[str]] = {number: [] for number in ruling.kinds}
        for number, ended in replaced.items():
            for other, rows in ended.items():
                effects[number].append(f"replaces {rows:,} of the rows of {names.of(other)}")
                if other > number:
                    effects[other].append(
                        f"is older than {names.of(number)}, which replaces {rows:,} of its rows"
                    )
        for number, rows in repeats.items():
            effects[number].append(f"repeats earlier files in {rows:,} of its rows")
        for number, other, rows in ruling.coincidences:
            effects[number].append(
                f"has {rows:,} of its rows in common with {self.known[other].source}/"
                f"{names.of(other)}, which count in both unless it is added as an overlap;"
                " --overlaps does that"
            )
        found = {}
        for number, said in effects.items():
            outcome: Literal["overlap", "new"] = "overlap" if repeats[number] else "new"
            found[number] = Comparison(
                basis=self.alone[number].basis,
                outcome="correction" if number in replaced else outcome,
                reason=f"It {', and '.join(said)}." if said else "",
                corrects=tuple(replaced.get(number, ())),
            )
        for number, reason in ruling.parked.items():
            found[number] = Comparison(
                basis=self.alone[number].basis, outcome="unclear", reason=reason
            )
        return found

    def _readable(self, numbers: set[int]) -> list[Delivery]:
        return [self.known[n] for n in sorted(numbers) if self.alone[n].outcome == "new"]

    def _rows(self, files: Sequence[Delivery]) -> str:
        return staged_rows_sql(self.project, self.contracts, files)
