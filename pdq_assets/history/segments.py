"""Which files hold a table's batches. Runs of small batches are copied into one file, with the
event of each row, so that reading stays quick after thousands of runs."""

from collections.abc import Mapping, Sequence
from itertools import takewhile

from pdq_assets.history.events import BatchesMerged, BatchRecorded
from pdq_assets.history.journal import Entry, record, replay
from pdq_assets.project.folder import Project
from pdq_resources.sql import Connection, literal, parquet_with

SMALL_ROWS = 200_000
MERGE_ABOVE_FILES = 16

# Writers and readers hold whole row groups, so rows of long text must make shorter ones.
PARQUET_OPTIONS = (
    "FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, ROW_GROUP_SIZE_BYTES '64MB'"
)


def current_merges(project: Project, kind: str | None = None) -> list[Entry[BatchesMerged]]:
    """A merge takes over from an earlier one that starts at the same batch."""
    entries = replay(project, BatchesMerged, subject=kind)
    return list({entry.event.first: entry for entry in entries}.values())


def stored_rows_sql(
    project: Project, columns: Mapping[str, str], batches: Sequence[Entry[BatchRecorded]]
) -> str:
    """A subquery for these successive, non-empty batches' rows, each with its `event`."""
    merges, loose = _holders(project, batches)
    stored = {**columns, "revises": "BOOLEAN", "removed": "BOOLEAN"}
    parts = []
    if merges:
        paths = (project.store.path(merge.object) for merge in merges)
        files = parquet_with(stored | {"event": "BIGINT"}, paths)
        parts.append(f"FROM {files} WHERE event BETWEEN {batches[0].seq} AND {batches[-1].seq}")
    if loose:
        files = parquet_with(stored, (project.store.path(str(b.event.object)) for b in loose))
        events = [batch.seq for batch in loose]
        parts.append(f"SELECT *, {events}[file_index::BIGINT + 1]::BIGINT AS event FROM {files}")
    return f"({' UNION ALL '.join(parts)})"


def merge_small_batches(
    project: Project, connection: Connection, kind: type[BatchRecorded], columns: Mapping[str, str]
) -> None:
    batches = [entry for entry in replay(project, kind) if entry.event.object]
    merges, loose = _holders(project, batches)
    files = [(merge.first, merge.rows) for merge in merges]
    files += [(batch.seq, batch.event.rows) for batch in loose]
    small = list(takewhile(lambda file: file[1] < SMALL_ROWS, sorted(files, reverse=True)))
    if len(small) <= MERGE_ABOVE_FILES:
        return
    first = small[-1][0]
    rows = stored_rows_sql(project, columns, [batch for batch in batches if batch.seq >= first])
    with project.scratch() as scratch:
        merged = scratch / "merged.parquet"
        connection.execute(f"COPY {rows} TO {literal(merged)} ({PARQUET_OPTIONS})")
        name = project.store.put(merged, "merged")
    total = sum(count for _, count in small)
    record(
        project,
        BatchesMerged(kind=kind.TYPE, object=name, first=first, last=batches[-1].seq, rows=total),
    )


def _holders(
    project: Project, batches: Sequence[Entry[BatchRecorded]]
) -> tuple[list[BatchesMerged], list[Entry[BatchRecorded]]]:
    if not batches:
        return [], []
    merges = [
        entry.event
        for entry in current_merges(project, batches[0].event.TYPE)
        if entry.event.first <= batches[-1].seq and batches[0].seq <= entry.event.last
    ]
    loose = [b for b in batches if not any(m.first <= b.seq <= m.last for m in merges)]
    return merges, loose
