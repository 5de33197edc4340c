"""Spares dbt work that changes nothing in what it builds. Runs in dbt's process."""

import sys
from importlib import import_module
from types import SimpleNamespace
from typing import Any

_MATERIALIZATIONS = ("materialization_table_", "materialization_view_", "materialization_test_")


def skip_validation() -> None:
    """Call it before dbt is imported, and only for pdq's own project, which the tests validate.

    dbt derives a JSON schema from each of its classes, which takes a second. An empty one admits
    everything.
    """
    builder: Any = SimpleNamespace(
        JSONSchemaBuilder=None, build_json_schema=lambda *_, **__: SimpleNamespace(to_dict=dict)
    )
    sys.modules["mashumaro.jsonschema.builder"] = builder


def skip_repeated_work() -> None:
    from dbt_common.behavior_flags import BehaviorFlagRendered
    from dbt_common.clients.jinja import MacroFuzzEnvironment

    parse, trees = MacroFuzzEnvironment.parse, dict[str, Any]()

    def parse_once(environment: Any, source: str) -> Any:
        """dbt reads each of its 500 macros for its name, and again for its calls."""
        if source not in trees:
            trees[source] = parse(environment, source)
        return trees[source]

    patches: Any = (
        (MacroFuzzEnvironment, "parse", parse_once),
        # It would read the source of the whole stack for each flag, to word a warning.
        (BehaviorFlagRendered, "_default_source", staticmethod(lambda: "dbt")),
    )
    for patch in patches:
        setattr(*patch)


def warm_up(manifest: Any) -> None:
    """Does now what a build would begin with: imports, and compiling the macros that it calls."""
    from dbt_common.clients.jinja import template_cache

    for module in ("dbt.task.build", "dbt_common.clients.agate_helper"):
        import_module(module)
    macros = manifest.macros
    called = {name for node in manifest.nodes.values() for name in node.depends_on.macros}
    for kind in _MATERIALIZATIONS:
        named = {macro.name: name for name, macro in macros.items() if macro.name.startswith(kind)}
        called.add(named.get(kind + manifest.metadata.adapter_type) or named[f"{kind}default"])
    called |= {each for name in called for each in macros[name].depends_on.macros}
    for name in called:
        template_cache.get_node_template(macros[name])
