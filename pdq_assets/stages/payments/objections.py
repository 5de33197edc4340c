"""Why a file that reads well may still not be counted, given the source's files before it."""

import difflib
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from pdq_assets.history.deliveries import Delivery
from pdq_assets.history.events import FileStaged
from pdq_assets.project.contract import Contract
from pdq_assets.project.headers import header_key
from pdq_assets.project.remedies import Option, Remedy, listing

FEWEST_ROWS = 3  # fewer may well be a day that had only refunds
OUTNUMBERING = 2

ColumnsRead = Sequence[tuple[str, Collection[str]]]  # each rule's name, and the names that it reads
_Staged = Sequence[tuple[Delivery, FileStaged]]


def objections(
    files: Sequence[Delivery], contract: Contract, columns_read: ColumnsRead
) -> dict[int, Remedy]:
    """For each file that is parked, all the reasons."""
    files = [file for file in files if file.in_force and contract.holds_payments]
    staged = [(file, file.staged) for file in files if file.staged]
    found = defaultdict(list)
    for file, reason in (*_sign_flips(staged, contract), *_lost_to_rules(files, columns_read)):
        found[file.number].append(Remedy(f"{file.name}: ", reason))
    return {number: listing(" ", reasons) for number, reasons in found.items()}


def _lost_to_rules(
    files: Sequence[Delivery], columns_read: ColumnsRead
) -> Iterator[tuple[Delivery, str]]:
    """A rule would silently stop matching in a file that lacks a column which it reads."""
    rules = {frozenset(map(header_key, names)): rule for rule, names in reversed(columns_read)}
    headers: dict[str, str] = {}
    beside: dict[str, set[str]] = defaultdict(set)  # the columns that each was in a file with
    accepted: set[frozenset[str]] = set()
    for delivery in files if rules else ():
        reading = delivery.staged or (None if delivery.is_extract else delivery.reading)
        if not reading or reading.other_headers is None:
            continue
        respelt = _respelt(delivery, reading.other_headers, headers.values())
        own = {header_key(h): h for h in (*reading.other_headers, *respelt.values())}
        fields = {header_key(f): f for f in (delivery.staged.lost if delivery.staged else ())}
        layout = frozenset((*own, *(f"no {field}" for field in fields)))
        lacking = headers.keys() - own.keys() | fields.keys() if layout not in accepted else set()
        waived = set(map(header_key, delivery.options.without))
        lost = {
            key: rule
            for names, rule in rules.items()
            for key in sorted(names & lacking if names.isdisjoint(waived) else ())
            if key in fields or not names & own.keys() - beside[key]  # it may read the new name too
        }
        for key, rule in lost.items():
            new = [h for name, h in own.items() if name not in headers and h not in respelt]
            yield (
                delivery,
                _how_to_mend(delivery, (headers | fields)[key], key in fields, rule, new),
            )
        if delivery.staged and not lost and layout not in accepted:
            accepted.add(layout)
            headers = own | headers
            for key in own:
                beside[key].update(own)


def _respelt(file: Delivery, own: Sequence[str], earlier: Collection[str]) -> Mapping[str, str]:
    """Its headers that are earlier ones. A parked file's are told by their spelling alone."""
    if file.staged:
        return file.staged.respelt
    # The readers bring in pandas, which a run with no parked file can do without.
    from pdq_assets.readers.columns.respelling import is_respelling

    return {now: was for now in own for was in earlier if is_respelling(was, now)}


def _how_to_mend(delivery: Delivery, lost: str, is_field: bool, rule: str, new: list[str]) -> str:
    [likely] = difflib.get_close_matches(lost, new, n=1, cutoff=0) or ["NEW HEADER"]
    column = Option("column", likely, lost)
    renamed = (
        Remedy("pass `", column if new else str(column), "`")
        if is_field
        else f'have the rule read that too, as in `coalesce("{lost}", "{likely}")`'
    )
    return Remedy(
        f'it has no column "{lost}", which the rule {rule} reads. If that is now "{likely}", ',
        *(renamed, ". If it has none, say so with ", _add(delivery, Option("without", lost)), "."),
    )


def _sign_flips(staged: _Staged, contract: Contract) -> Iterator[tuple[Delivery, str]]:
    """A ledger's signs may be reversed if most are the opposite of those in its earlier files.

    Statements are not tested, as their money in is excluded anyway; nor extracts of changed rows.
    """
    leans: dict[int, int] = {}
    positive = negative = 0  # among the files that show what is usual
    for delivery, file in staged if contract.kind == "ledger" else ():
        if delivery.is_extract or delivery.options.spending:
            continue
        lean = _lean(file.positive_rows, file.negative_rows)
        if lean * _lean(positive, negative) >= 0:
            positive, negative = positive + file.positive_rows, negative + file.negative_rows
        # A person may have said that it is new data, or that it replaces files that lean its way.
        elif not delivery.declared or any(leans.get(n) != lean for n in delivery.replaces):
            yield delivery, _how_to_settle(delivery, file, lean, contract)
            continue
        leans[delivery.number] = lean


def _lean(positive: int, negative: int) -> int:
    """1 or -1 where one sign plainly prevails, else 0."""
    if max(positive, negative) < FEWEST_ROWS:
        return 0
    return (positive > OUTNUMBERING * negative) - (negative > OUTNUMBERING * positive)


def _how_to_settle(delivery: Delivery, file: FileStaged, lean: int, contract: Contract) -> str:
    sign, usual = ("positive", "negative")[::lean]
    turned = "negative" if contract.sign > 0 else "positive"
    return Remedy(
        f"{max(file.positive_rows, file.negative_rows):,} of its {file.rows:,} amounts are {sign},"
        f" but earlier files' are mostly {usual}, so its signs may be the other way round. If they"
        " are, say so with ",
        _add(delivery, Option("spending", turned)),
        f"; if they are right, with {_add(delivery, '--new')}.",
    )


def _add(file: Delivery, option: Option | str) -> Remedy:
    return Remedy(f"`pdq add {shlex.quote(file.name)} --source {file.source} ", option, "`")
