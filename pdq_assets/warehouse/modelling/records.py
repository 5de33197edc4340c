"""Turns staged files into the rows of a published table, ready to be bulk-loaded."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC
from functools import lru_cache
from pathlib import Path

from pdq_assets.history.deliveries import Delivery, other_headers
from pdq_assets.project.folder import Project
from pdq_assets.readers.result import OTHER_PREFIX
from pdq_assets.stages.payments.staged_rows import ROWS_PER_DELIVERY, staged_files_sql
from pdq_assets.stages.staging.kinds import DOCUMENT
from pdq_assets.stages.staging.spelling import standard, typed_headers
from pdq_assets.warehouse.modelling import technical
from pdq_assets.warehouse.modelling.levels import PAYLOAD, SourceLayers
from pdq_resources.sql import connect, identifier, literal, literals


def write_records(
    project: Project, source: SourceLayers, files: Sequence[Delivery], output: Path
) -> None:
    groups: dict[str, list[tuple[Delivery, Path]]] = defaultdict(list)
    for delivery in files:
        if staged := delivery.staged:
            is_table = staged.shape is None
            document = _row_as_json(source, staged.other_headers) if is_table else DOCUMENT
            groups[document].append((delivery, project.store.path(staged.object)))
    rows = " UNION ALL ".join(_select(document, group) for document, group in groups.items())
    whole = f"SELECT *, md5({PAYLOAD}) AS {technical.CHECKSUM.name} FROM ({rows})"

    @lru_cache(maxsize=65_536)
    def spelt(text: str, kind: str) -> str:
        return standard(text, kind, source.contract.format) or ""

    with connect() as connection:
        connection.create_function("spelt", spelt.__call__, ["VARCHAR", "VARCHAR"], "VARCHAR")
        connection.execute(f"COPY ({whole}) TO {literal(output)} (FORMAT parquet)")
        connection.remove_function("spelt")


def _row_as_json(source: SourceLayers, headers: Sequence[str]) -> str:
    """Every value is text, so no platform reads an amount as a binary fraction."""
    members = {name: name for name in source.seen.own_fields}
    typed = typed_headers(headers, source.contract.declared_types)
    for header, name in source.seen.fields_of(headers).items():
        value = identifier(OTHER_PREFIX + header)
        members[name] = f"spelt({value}, {literal(typed[header])})" if header in typed else value
    # PostgreSQL's jsonb cannot hold a zero byte.
    pairs = (f"{literal(n)}, replace({v}::VARCHAR, chr(0), chr(65533))" for n, v in members.items())
    return f"json_object({', '.join(pairs)})::VARCHAR"


def _select(document: str, group: Sequence[tuple[Delivery, Path]]) -> str:
    files = [delivery for delivery, _ in group]
    times = (d.landed_at.astimezone(UTC).replace(tzinfo=None).isoformat() for d in files)
    others = (OTHER_PREFIX + header for header in other_headers(files))
    staged = staged_files_sql(
        [path for _, path in group], [DOCUMENT] if document == DOCUMENT else others
    )
    return f"""
        SELECT
            {document} AS {PAYLOAD},
            files.delivery * {ROWS_PER_DELIVERY} + ordinal AS {technical.ROW_ID.name},
            files.delivery AS {technical.FILE_KEY.name},
            files.name AS {technical.FILE_NAME.name},
            files.landed_at AS {technical.LOADED_AT.name}
        FROM (SELECT *, file_index AS position FROM {staged} WHERE problem IS NULL)
        JOIN (
            SELECT unnest(range({len(files)})) AS position,
                unnest({[delivery.number for delivery in files]})::BIGINT AS delivery,
                unnest({literals(delivery.name for delivery in files)}) AS name,
                unnest({literals(times)})::TIMESTAMP AS landed_at
        ) AS files USING (position)
    """
