"""`pdq up`."""

import click

from pdq_assets.cli.common import current_project

PORT = click.IntRange(1, 65535)
DAGSTER_PORT = 3000


@click.command()
@click.option("--dagster-port", type=PORT, help="For the Dagster UI.  [default: 3000]")
@click.option("--port", type=PORT, help="The same, if --dagster-port is not given.")
def up(dagster_port: int | None, port: int | None) -> None:
    """Serve the Dagster UI and the sensors, until interrupted."""
    from pdq_assets.graph.serve import serve

    serve(current_project(), dagster_port or port or DAGSTER_PORT)
