"""Reads one landed file through its contract, and says whether it is staged or parked."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from pdq_assets.history.deliveries import Delivery
from pdq_assets.history.events import (
    FileParked,
    FileStaged,
    StatedBalance,
    StatedPeriod,
    StatedTotal,
    Total,
)
from pdq_assets.project.contract import Contract
from pdq_assets.project.folder import Project, contract_file
from pdq_assets.project.headers import header_key
from pdq_assets.project.layout import PAYMENT_FIELDS, Layout
from pdq_assets.project.remedies import Option, Remedy, options_in
from pdq_assets.readers.columns.respelling import FamiliarLayout
from pdq_assets.readers.places import column_remedy
from pdq_assets.readers.read import read_file
from pdq_assets.readers.result import ColumnsLost, Reading, Totals, UnreadableFile
from pdq_assets.stages.staging.documents import Shape
from pdq_assets.stages.staging.drift import lost_column_note
from pdq_assets.stages.staging.structured import read_structured
from pdq_assets.stages.staging.type_overflow import type_overflow
from pdq_resources.errors import PdqError
from pdq_resources.sql import connect, parquet

PROBLEMS_LISTED = 20
FILES_TRIED = 3


@dataclass(frozen=True)
class Read:
    """The event lacks its object, and whatever depends on the source's other files."""

    event: FileStaged | FileParked
    rows: Path | None
    renamed_headers: tuple[str, ...] = ()  # those that the event's drift already speaks of


def read_delivery(
    project: Project,
    delivery: Delivery,
    raw: Path,
    contract: Contract,
    read_with: str,
    rows: Path,
    usual: Callable[[], tuple[str, ...]],
) -> Read:
    """`usual` gives the source's other headers. It is asked only if the file has lost a column."""

    def parked(*errors: PdqError, reading: Reading | None = None) -> FileParked:
        return FileParked(
            delivery=delivery.number,
            read_with=read_with,
            reason=" ".join(map(str, errors)),
            offers=options_in(*(error.remedy for error in errors)),
            other_headers=reading.other_headers if reading else None,
        )

    def read(layout: Layout) -> tuple[Reading, Shape | None]:
        return read_structured(
            raw, delivery.name, layout, rows, role=contract.role, declared=contract.declared_types
        )

    def familiar(columns: Mapping[str, tuple[str, ...]]) -> Layout:
        # A sensitive column must not come to fill a field that is not masked.
        others = (*usual(), *(h for h in contract.sensitive if h not in PAYMENT_FIELDS))
        return FamiliarLayout.model_construct(columns=columns, format=contract.format, usual=others)

    def parked_without(lost: ColumnsLost) -> FileParked:
        """With whatever else would stop it once its columns are what they seem to be."""
        likely = {c.field: (c.likely_header,) if c.likely_header else () for c in lost.columns}
        try:
            reading, _ = read(familiar(contract.columns | likely))
        except UnreadableFile as error:
            return parked(lost, error) if all(likely.values()) else parked(lost)
        return parked(lost, *_objections(delivery, contract, reading, rows), reading=reading)

    contract = _with_earlier_headers(contract, delivery)
    try:
        found = None
        with suppress(ColumnsLost):
            found = read(contract)
        if found is None or found[0].lost_columns:
            found = read(familiar(contract.columns))
    except ColumnsLost as lost:
        return Read(parked_without(lost), None)
    except UnreadableFile as error:
        return Read(parked(error), None)
    reading, shape = found
    overflow = type_overflow(project, delivery.source, delivery.name, contract, shape)
    if objections := [*_objections(delivery, contract, reading, rows), *filter(None, [overflow])]:
        return Read(parked(*objections, reading=reading), rows)
    staged = FileStaged(
        delivery=delivery.number,
        read_with=read_with,
        object="",
        rows=reading.rows,
        held_rows=reading.bad_rows,
        negative_rows=reading.negative_rows,
        positive_rows=reading.positive_rows,
        totals=_stored(reading.totals),
        unmoved_totals=_stored(reading.unmoved_totals),
        balances=tuple(StatedBalance(**asdict(balance)) for balance in reading.balances),
        periods=tuple(StatedPeriod(opened_on=a, closed_on=b) for a, b in reading.periods),
        stated_totals=tuple(StatedTotal(**asdict(total)) for total in reading.control_totals),
        other_headers=reading.other_headers,
        headers_used=_headers_used(contract, reading),
        lost=tuple(lost.field for lost in reading.lost_columns if not lost.is_respelt),
        drift=tuple(lost_column_note(delivery.source, lost) for lost in reading.lost_columns),
        notes=tuple(f"{note[0].upper()}{note[1:]}." for note in reading.notes),
        shape=shape,
    )
    renamed = (lost.likely_header for lost in reading.lost_columns)
    return Read(staged, rows, tuple(filter(None, renamed)))


def usual_headers(
    project: Project, contract: Contract, files: Sequence[Delivery]
) -> tuple[str, ...]:
    """The other headers of the files that have every column which the contract names."""
    whole = [file.staged for file in files if file.staged and not file.staged.lost]
    if whole:
        return tuple({header for staged in whole for header in staged.other_headers})
    for file in files[:FILES_TRIED]:  # none is staged yet, as in a source's first run
        with project.scratch() as scratch, suppress(UnreadableFile):
            raw = project.store.path(str(file.landed.object))
            if not (reading := read_file(raw, file.name, contract, scratch / "rows")).lost_columns:
                return reading.other_headers
    return ()


def _stored(totals: Totals) -> tuple[Total, ...]:
    return tuple(Total(currency=code, rows=rows, amount=amount) for code, rows, amount in totals)


def _with_earlier_headers(contract: Contract, delivery: Delivery) -> Contract:
    """Naming a column's new header, or mistyping it, takes nothing from the files already read."""
    columns = dict(contract.columns)
    for field, header in delivery.headers_used.items():
        if columns.get(field) and header not in columns[field]:
            columns[field] += (header,)
    return contract.model_copy(update={"columns": columns})


def _headers_used(contract: Contract, reading: Reading) -> dict[str, str]:
    present = set(map(header_key, reading.headers))
    return {
        field: found[0]
        for field, headers in contract.columns.items()
        if (found := [header for header in headers if header_key(header) in present])
    } | {lost.field: str(lost.likely_header) for lost in reading.lost_columns if lost.is_respelt}


def _objections(
    delivery: Delivery, contract: Contract, reading: Reading, rows: Path
) -> Iterator[PdqError]:
    name, contract_name = delivery.name, contract_file(delivery.source)
    if (problem := reading.first_problem) and contract.bad_rows == "park":
        in_database = "Correct it in the database or the query; the next extract takes its place."
        remedy = in_database if delivery.is_extract else problem.remedy
        yield PdqError(problem.cause, place=problem.place, remedy=remedy)
        if reading.bad_rows > 1:
            yield _other_problems(rows, reading.bad_rows - 1)
    if not contract.holds_payments:
        return
    for column in _missing_key(contract, reading):
        yield PdqError(
            f'it has no column "{column}", which the key needs',
            place=name,
            remedy=f"Correct `key` or `columns` in {contract_name}.",
        )
    is_unlabelled = not delivery.options.currency and any(not code for code, *_ in reading.totals)
    for lost in reading.lost_columns:
        if lost.field == "currency" and not lost.is_respelt and is_unlabelled:
            yield PdqError(
                f'there is no column "{lost.header}", which should hold currency',
                place=name,
                remedy=Remedy(
                    column_remedy("currency", lost.likely_header),
                    " If it is all in one currency, pass --currency CODE.",
                ),
            )
    if reading.signed_by_format and contract.spending == "positive":
        yield PdqError(
            "it is a bank statement, where money out is negative, but the contract says that"
            " spending is positive",
            place=name,
            remedy=Remedy(
                *("Give the file a source of its own. Or pass ", Option("spending", "negative")),
                f", or set `spending: negative` in {contract_name}.",
            ),
        )


def _other_problems(rows: Path, number: int) -> PdqError:
    with connect() as connection:
        found = connection.execute(f"""
            SELECT concat_ws(', ', part, 'row ' || row) || ': ' || problem FROM {parquet([rows])}
            WHERE problem IS NOT NULL ORDER BY ordinal LIMIT {PROBLEMS_LISTED} OFFSET 1
        """).fetchall()
    more = [f"and {number - len(found):,} more"] if number > len(found) else []
    return PdqError(f"Also: {'; '.join([*(text.rstrip('.') for (text,) in found), *more])}")


def _missing_key(contract: Contract, reading: Reading) -> list[str]:
    lost = {column.field: column.header for column in reading.lost_columns if not column.is_respelt}
    others = set(map(header_key, reading.other_headers))
    return [
        lost.get(name, name)
        for name in contract.key_columns
        if (name in lost if name in PAYMENT_FIELDS else header_key(name) not in others)
    ]
