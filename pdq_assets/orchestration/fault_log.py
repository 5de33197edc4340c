"""Keeps a run's faults in the log, for the console and for alerts. It needs no Dagster."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pdq_assets.history.events import RunFailed
from pdq_assets.history.journal import record
from pdq_assets.project.folder import Project
from pdq_assets.queries.catalogue.secrets import without_secrets
from pdq_resources.errors import PdqError


def record_fault(project: Project, run: str, fault: str) -> None:
    record(project, RunFailed(run=run, fault=without_secrets(project, fault)))


@contextmanager
def recording_faults(project: Project, run: str) -> Iterator[None]:
    """For those that no step meets, such as a store or a broker that refuses the run its start."""
    try:
        yield
    except (PdqError, OSError) as error:
        with suppress(PdqError, OSError):  # the log may be what failed
            record(project, RunFailed(run=run, refusal=without_secrets(project, str(error))))
        raise
