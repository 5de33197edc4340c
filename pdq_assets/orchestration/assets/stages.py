"""A stage as an asset. One in blocks has a step to plan, one for each block, and one to finish."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import dagster as dg

from pdq_assets.internals.dagster_outputs import list_outputs_once
from pdq_assets.orchestration.assets.names import IO_MANAGER, QUEUE_TAG, Names, materialized, shown
from pdq_assets.orchestration.faults import withholding_values
from pdq_assets.orchestration.pipeline import Stage
from pdq_assets.orchestration.summaries import StageSummary
from pdq_assets.project import sharing
from pdq_assets.project.folder import Project
from pdq_assets.project.sharing import Workers
from pdq_assets.stages.blocks import InBlocks


def stage_asset(names: Names, stage: Stage, workers: Workers | None) -> dg.AssetsDefinition:
    spec = names.spec(stage.asset, stage.reads, stage.group, stage.description, stage.kinds)
    tags = queue_tags(workers, stage.queue)
    if isinstance(stage.run, InBlocks):
        return in_blocks(names, stage.asset, stage.run, [spec], lambda p: [stage.summary(p)], tags)

    @names.asset(spec, op_tags=tags)
    def whole(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
        project = names.project(context)
        with withholding_values(project):
            stage.run(project)
            summary = stage.summary(project)
        return materialized(summary.version, summary.metadata)

    return whole


def queue_tags(workers: Workers | None, stage: sharing.Stage | None) -> dict[str, str]:
    return {QUEUE_TAG: workers.queue_of(stage)} if workers and stage else {}


def in_blocks(
    names: Names,
    name: str,
    blocks: InBlocks,
    specs: Sequence[dg.AssetSpec],
    summaries: Callable[[Project], Iterable[StageSummary]],
    tags: dict[str, str],
) -> dg.AssetsDefinition:
    """`summaries` gives one for each of the assets, which are made together."""
    io_manager = names.resource(IO_MANAGER)
    read = dict.fromkeys(dep.asset_key for spec in specs for dep in spec.deps)
    inputs = {key: f"after_{at}" for at, key in enumerate(read)}
    outputs = {f"result_{at}": spec for at, spec in enumerate(specs)}

    def step(part: str) -> dict[str, Any]:
        return {**names.step(f"{name}/{part}"), "tags": tags}

    @dg.op(
        ins={name: dg.In(dg.Nothing) for name in inputs.values()},
        out=dg.DynamicOut(io_manager_key=io_manager),
        **step("plan"),
    )
    def plan(context: dg.OpExecutionContext) -> Iterator[dg.DynamicOutput[Any]]:
        with withholding_values(project := names.project(context)):
            planned = blocks.plan(project)
        for number, block in enumerate(planned):
            yield dg.DynamicOutput([number, block], mapping_key=str(number))

    @dg.op(out=dg.Out(io_manager_key=io_manager), **step("block"))
    def work(context: dg.OpExecutionContext, numbered: Any) -> Any:
        number, block = numbered
        with withholding_values(project := names.project(context)):
            return [number, blocks.work(project, block)]

    @dg.op(out={name: dg.Out(dg.Nothing, is_required=False) for name in outputs}, **step("finish"))
    def finish(context: dg.OpExecutionContext, numbered: list[Any]) -> Iterator[dg.Output[None]]:
        project, selected = names.project(context), context.selected_asset_keys
        with withholding_values(project):
            blocks.finish(project, [outcome for _, outcome in sorted(numbered)])
            made = list(summaries(project))
        list_outputs_once(context)
        for (output, spec), summary in zip(outputs.items(), made, strict=True):
            if spec.key in selected:
                metadata = shown(summary.metadata | {"blocks": len(numbered)})
                version = dg.DataVersion(summary.version)
                yield dg.Output(None, output, metadata, data_version=version)

    @dg.graph(
        name=names.of(name),
        ins=dict.fromkeys(inputs.values(), dg.GraphIn()),
        out=dict.fromkeys(outputs, dg.GraphOut()),
    )
    def steps(**after: Any) -> Any:
        made = finish(plan(**after).map(work).collect())
        return dict(zip(outputs, made, strict=True)) if len(specs) > 1 else made

    by_key = {spec.key: spec for spec in specs}
    return dg.AssetsDefinition.from_graph(
        steps,
        keys_by_input_name={name: key for key, name in inputs.items()},
        keys_by_output_name={name: spec.key for name, spec in outputs.items()},
        internal_asset_deps={n: {dep.asset_key for dep in s.deps} for n, s in outputs.items()},
        can_subset=len(specs) > 1,
    ).map_asset_specs(lambda bare: by_key[bare.key])
