"""The contracts in force, and each source's landed and staged files.

All sources share the same steps, since Dagster's cost for each grows with their number.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import partial

import dagster as dg

from pdq_assets.history.deliveries import Delivery, by_source, deliveries
from pdq_assets.history.events import ContractAdopted
from pdq_assets.history.journal import digest
from pdq_assets.history.sensitive import masking_policy
from pdq_assets.internals.dagster_outputs import list_outputs_once
from pdq_assets.orchestration.assets.names import Names, materialized
from pdq_assets.orchestration.assets.stages import in_blocks, queue_tags
from pdq_assets.orchestration.pipeline import LANDED, STAGED, landed_asset, staged_asset
from pdq_assets.orchestration.summaries import (
    COLUMNS,
    ROW_COUNT,
    Metadata,
    staged_summaries,
    version_after,
)
from pdq_assets.project.sharing import Workers
from pdq_assets.stages.landing.contracts import adopt_contracts
from pdq_assets.stages.landing.intake import land_sources
from pdq_assets.stages.staging.stage import staging
from pdq_sensors.changes import started_by_sensor
from pdq_sensors.schedules import scheduled_source

# Whoever starts a run by hand has finished copying, or nearly.
QUIET_SECONDS_BY_HAND = 1


def contracts_asset(names: Names) -> dg.AssetsDefinition:
    about = "The contract in force for each source. Edits in `sources/` are adopted here."

    @names.asset(names.spec("contracts", [], "landing", about, ["yaml"]))
    def contracts(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
        project = names.project(context)
        review = adopt_contracts(project)
        texts = {name: dg.MetadataValue.text(kept.text) for name, kept in review.current.items()}
        version = version_after(project, ContractAdopted)
        return materialized(version, {ROW_COUNT: len(texts), **texts})

    return contracts


def landed_files(names: Names, sources: Collection[str]) -> dg.AssetsDefinition:
    about = "Every file that has arrived for {}, kept byte for byte under its hash.".format
    specs = {s: names.spec(landed_asset(s), ["contracts"], "landing", about(s)) for s in sources}

    @dg.multi_asset(specs=list(specs.values()), can_subset=True, **names.step(LANDED))
    def landed(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult[None]]:
        project, by_sensor = names.project(context), started_by_sensor(context.run)
        keys, scheduled = context.selected_asset_keys, scheduled_source(context.run)
        selected = [source for source, spec in specs.items() if spec.key in keys]
        faults = land_sources(
            project,
            selected,
            project.settings.settle_seconds if by_sensor else QUIET_SECONDS_BY_HAND,
            is_query_due=lambda source: not by_sensor or source == scheduled,
        )
        known, policy = by_source(deliveries(project)), masking_policy(project)
        list_outputs_once(context.op_execution_context)
        for source in selected:
            version = digest([(delivery.number, delivery.in_force) for delivery in known[source]])
            metadata = _landed_metadata(known[source])
            if source in faults:  # a database may quote a row
                metadata["fault"] = policy.message(source, faults[source])
                context.log.error(metadata["fault"])
            yield materialized(version, metadata, asset_key=specs[source].key)

    return landed


def _landed_metadata(known: Sequence[Delivery]) -> Metadata:
    return {
        ROW_COUNT: len(known),
        COLUMNS: {"delivery": "BIGINT", "file": "VARCHAR", "bytes": "BIGINT", "sha256": "VARCHAR"},
        "bytes": sum(delivery.landed.size for delivery in known),
        **Counter(delivery.state for delivery in known),
        "newest": ", ".join(delivery.name for delivery in known[-5:]),
    }


def staged_files(
    names: Names, sources: Collection[str], workers: Workers | None
) -> dg.AssetsDefinition:
    about = "The rows of {}'s files, typed by its contract and signed as written.".format
    specs = [
        names.spec(staged_asset(s), [landed_asset(s)], "staging", about(s), ["parquet"])
        for s in sources
    ]
    summaries = partial(staged_summaries, sources)
    return in_blocks(names, STAGED, staging, specs, summaries, queue_tags(workers, "staging"))
