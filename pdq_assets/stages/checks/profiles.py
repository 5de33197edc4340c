"""Counts each file's empty and distinct values, and finds its ranges, column by column."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from pdq_assets.history.deliveries import Delivery, deliveries
from pdq_assets.history.events import FilesProfiled
from pdq_assets.history.journal import digest, record_all, replay
from pdq_assets.history.sensitive import guarded_contracts
from pdq_assets.project.contract import Contract
from pdq_assets.project.fields import FIELDS
from pdq_assets.project.folder import Project
from pdq_assets.project.layout import PAYMENT_FIELDS
from pdq_assets.readers.result import OTHER_PREFIX
from pdq_assets.stages.landing.contracts import review_contracts
from pdq_assets.stages.payments.staged_rows import staged_files_sql
from pdq_resources.sql import (
    MONEY,
    Connection,
    among,
    connect,
    count,
    identifier,
    literal,
    literals,
    parquet,
    stream,
)

# One query profiles so many cells: several small files, or some columns of a large one.
CELLS_AT_ONCE = 2_000_000
FILES_AT_ONCE = 1_000
SHOWN_CHARACTERS = 60

_PROFILE = """
    CREATE TABLE profile (
        delivery BIGINT, position INTEGER, "column" VARCHAR, rows BIGINT, nulls BIGINT,
        "distinct" BIGINT, lowest VARCHAR, highest VARCHAR, shortest BIGINT, longest BIGINT
    )
"""
_TYPED_FIELDS = [each.name for each in FIELDS if each.type != "text"]


def profile_files(project: Project) -> int:
    """Profiles what has no profile under its present contract, and gives the number of files."""
    contracts, done = guarded_contracts(project), _profiled(project)
    due: dict[str, dict[int, str]] = defaultdict(dict)
    files = []
    for file, basis in _bases(deliveries(project), contracts):
        if (file.number, basis) not in done:
            due[file.source][file.number] = basis
            files.append(file)
    if not files:
        return 0
    with connect() as connection, project.scratch() as scratch:
        connection.execute(_PROFILE)
        for group in _groups(project, connection, files, contracts):
            at_once = max(1, CELLS_AT_ONCE // max(1, group.rows))
            for start in range(0, len(group.columns), at_once):
                _profile(connection, group.paths, group.columns[start : start + at_once])
        connection.execute(f"COPY profile TO {literal(scratch / 'profile')} (FORMAT parquet)")
        name = project.store.put(scratch / "profile", "profiles")
    record_all(project, (FilesProfiled(source=s, object=name, bases=due[s]) for s in due))
    return len(files)


def profile_rows(project: Project, files: Sequence[Delivery]) -> Iterator[tuple[Any, ...]]:
    """A profile made before a column was marked sensitive is never among them."""
    done, numbers = _profiled(project), defaultdict(list)
    written = {name: kept.contract for name, kept in review_contracts(project).current.items()}
    for file, basis in _bases(files, guarded_contracts(project, written)):
        if name := done.get((file.number, basis)):
            numbers[name].append(file.number)
    if not numbers:
        return
    parts = " UNION ALL ".join(
        f"FROM {parquet([project.store.path(name)])} WHERE {among('delivery', among_them)}"
        for name, among_them in numbers.items()
    )
    with connect() as connection:
        query = f"SELECT * EXCLUDE (position) FROM ({parts}) ORDER BY delivery, position"
        yield from stream(connection, query)[1]


def _profiled(project: Project) -> dict[tuple[int, str], str]:
    events = (entry.event for entry in replay(project, FilesProfiled))
    return {made: event.object for event in events for made in event.bases.items()}


def _bases(
    known: Sequence[Delivery], contracts: Mapping[str, Contract]
) -> Iterator[tuple[Delivery, str]]:
    """A parked file has a profile too, if any of its rows could be read."""
    settings = {
        source: digest(contract.profile, contract.sensitive, contract.columns)
        for source, contract in contracts.items()
        if contract.profile
    }
    for file in known:
        if file.source in settings and file.reading and file.reading.object:
            yield file, digest(settings[file.source], file.reading.object)


class _Column(NamedTuple):
    position: int
    name: str
    shows_range: bool
    shows_lengths: bool


@dataclass
class _Files:
    """Files with the same columns."""

    columns: Sequence[_Column]
    paths: dict[int, Path] = field(default_factory=dict)  # by delivery
    rows: int = 0


def _groups(
    project: Project,
    connection: Connection,
    due: Sequence[Delivery],
    contracts: Mapping[str, Contract],
) -> Iterator[_Files]:
    @cache
    def columns_of(source: str, others: tuple[str, ...]) -> tuple[_Column, ...]:
        return tuple(_columns(contracts[source], others))

    filling: dict[tuple[_Column, ...], _Files] = {}
    for delivery in due:
        path = project.store.path(str(delivery.reading and delivery.reading.object))
        if staged := delivery.staged:
            others, rows = tuple(OTHER_PREFIX + h for h in staged.other_headers), staged.rows
        else:
            described = connection.execute(f"DESCRIBE FROM {parquet([path])}").fetchall()
            others = tuple(name for name, *_ in described if name.startswith(OTHER_PREFIX))
            rows = count(connection, parquet([path]))
        columns = columns_of(delivery.source, others)
        files = filling.setdefault(columns, _Files(columns))
        files.paths[delivery.number] = path
        files.rows += rows
        if files.rows * len(columns) >= CELLS_AT_ONCE / 2 or len(files.paths) == FILES_AT_ONCE:
            yield filling.pop(columns)
    yield from filling.values()


def _columns(contract: Contract, others: Sequence[str]) -> Iterator[_Column]:
    for position, name in enumerate([*PAYMENT_FIELDS, *others]):
        if contract.holds_payments or name not in PAYMENT_FIELDS:
            is_typed = name in _TYPED_FIELDS
            is_open = not contract.is_sensitive(name.removeprefix(OTHER_PREFIX))
            shows_range = is_open and (is_typed or contract.profile == "values")
            yield _Column(position, name, shows_range, is_open and not is_typed)


def _profile(connection: Connection, paths: Mapping[int, Path], columns: Sequence[_Column]) -> None:
    """The columns are stacked, since an aggregate for each would take its own megabytes."""

    def stacked(cell: str, kind: str, applies: Callable[[_Column], bool]) -> str:
        if not any(map(applies, columns)):
            return f"NULL::{kind}"
        cells = (cell.format(identifier(c.name)) if applies(c) else "NULL" for c in columns)
        return f"unnest([{', '.join(cells)}]::{kind}[])"

    names = [column.name for column in columns]
    staged = staged_files_sql([*paths.values()], (n for n in names if n not in PAYMENT_FIELDS))
    text = stacked("{}::VARCHAR", "VARCHAR", lambda c: c.shows_range and c.name != "amount")
    connection.execute(f"""
        INSERT INTO profile
        SELECT {list(paths)}[file + 1], {[c.position for c in columns]}[place],
            {literals(names)}[place], count(*), count(*) - count(digest), count(DISTINCT digest),
            left(coalesce(min(amount)::VARCHAR, min(text)), {SHOWN_CHARACTERS}),
            left(coalesce(max(amount)::VARCHAR, max(text)), {SHOWN_CHARACTERS}),
            min(length), max(length)
        FROM (
            SELECT file_index::BIGINT AS file, unnest(range(1, {len(columns) + 1})) AS place,
                {stacked("nullif(hash({}), hash(NULL))", "UBIGINT", bool)} AS digest,
                {stacked("{}", MONEY, lambda c: c.shows_range and c.name == "amount")} AS amount,
                {stacked("length({})", "BIGINT", lambda c: c.shows_lengths)} AS length,
                {text} AS text
            FROM {staged}
        )
        GROUP BY file, place
    """)
