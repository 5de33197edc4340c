"""Dagster lists a step's assets afresh at each output, in time that grows with the square of their
number. For 1,000 sources that takes minutes."""

import dagster as dg


def list_outputs_once(context: dg.OpExecutionContext) -> None:
    step = context.get_step_execution_context()
    keys = step.get_output_asset_keys()
    step.get_output_asset_keys = lambda: keys  # type: ignore[method-assign]
