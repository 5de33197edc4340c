"""The steps that need every link of the project in sight, however its rows were divided."""

from pdq_assets.stages.linking.exchange import RateFinder, at_exchange_rates
from pdq_assets.stages.linking.runs.search import OF_A_RUN, find_runs, with_runs
from pdq_assets.stages.linking.scope import TOUCHED, find_touched
from pdq_resources.sql import Connection


def complete_links(
    connection: Connection, find_rate: RateFinder, *, afresh: bool
) -> tuple[str, str]:
    """A subquery for the links to record, and a condition for those that they replace."""
    scope = changed = "true"
    if not afresh:
        find_touched(connection)
        scope, changed = TOUCHED, "node IN (FROM touched)"
    with_kept = f"(FROM {{}} UNION ALL BY NAME FROM recorded_links WHERE NOT {scope})".format
    new = f"(FROM new_links WHERE {scope})"
    new = at_exchange_rates(connection, new, with_kept(new), scope, find_rate)
    if find_runs(connection, with_kept(new), changed):
        scope = scope if afresh else f"({scope} OR {OF_A_RUN})"
        new = f"(FROM {with_runs(with_kept(new))} WHERE {scope})"
    connection.execute("DROP TABLE IF EXISTS nodes")
    return new, scope
