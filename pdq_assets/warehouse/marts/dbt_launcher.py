"""The other end of `DbtProcess`: parses the project, then runs one command from its input."""

import gc
import json
import os
import sys
from typing import Any

from pdq_assets.internals import dbt_speed


def main() -> None:
    gc.disable()  # it lives for seconds, and holds no rows
    beside = os.environ.get("PDQ_DBT_BESIDE")  # the mart that a team's own models go beside
    if not beside:
        dbt_speed.skip_validation()
    from dbt.cli.main import dbtRunner

    from pdq_assets.internals.dbt_manifest import confine
    from pdq_assets.internals.dbt_tracing import trace_everything

    dbt_speed.skip_repeated_work()
    parsed = dbtRunner().invoke(sys.argv[1:])  # while the stages run
    if parsed.success and not beside:  # a team's broken macro must fail only its own model
        dbt_speed.warm_up(parsed.result)
    if not (asked := sys.stdin.read()):
        return
    command, environment, is_parsed = json.loads(asked)
    os.environ.clear()
    os.environ.update(environment)
    trace_everything()
    if not (is_parsed and parsed.success):
        parsed = dbtRunner().invoke(sys.argv[1:])
    manifest: Any = parsed.result
    if parsed.success and beside:
        confine(manifest, beside)
    done = dbtRunner(manifest).invoke(command) if parsed.success else parsed
    results = list(map(_described, getattr(done.result, "results", ())))
    fault = "" if done.success else str(done.exception or "dbt gave no reason.")
    print("\n" + json.dumps([results, fault, parsed.success]))


def _described(result: Any) -> dict[str, object]:
    """As a `NodeResult`."""
    node = result.node
    is_test = node.resource_type in ("test", "unit_test")
    return {
        "kind": "test" if is_test else node.resource_type,
        "name": node.name if is_test else node.alias,
        "status": result.status,
        "message": result.message or "",
        "failures": result.failures,
        "is_view": getattr(node.config, "materialized", None) == "view",
        "query": getattr(node, "compiled_code", None) or "",
    }


if __name__ == "__main__":
    main()
    gc.freeze()  # or leaving would look through all that it imported
