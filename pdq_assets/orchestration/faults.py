"""Words what went wrong in a run's steps."""

from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from pdq_assets.history.sensitive import masking_policy
from pdq_assets.internals.dagster_core import SerializableErrorInfo
from pdq_assets.orchestration.assets.names import Names
from pdq_assets.orchestration.fault_log import record_fault
from pdq_assets.project.folder import Project
from pdq_assets.project.masking import WITHHELD
from pdq_resources.errors import PdqError

# Errors that say all there is to say without their trace.
_PLAIN_ERRORS = ("PdqError", "PassingFault", "OSError", "PermissionError", "IOException")


def in_words(what: str, error: SerializableErrorInfo | None) -> str:
    if error is None:
        return f"{what} failed."
    if "Interrupt" in str(error.cls_name):
        return "The run was interrupted."
    for each in (error, error.cause):
        if each and each.cls_name in _PLAIN_ERRORS:
            return each.message.partition(": ")[2].strip()
    return f"{what} failed. {(error.cause or error).to_string()}"  # its first line says why


@contextmanager
def withholding_values(project: Project) -> Iterator[None]:
    """An error that pdq did not foresee may quote any cell, and Dagster stores it."""
    try:
        yield
    except (PdqError, OSError):
        raise
    except Exception as error:
        if masking_policy(project).hides_any(None):
            link: BaseException | None = error
            while link:
                link.args, link = (WITHHELD,), link.__cause__ or link.__context__
        raise


def record_step_faults(
    project: Project, names: Names, instance: dg.DagsterInstance, run: str
) -> None:
    """Not those of checks, which have records of their own."""
    for entry in instance.all_logs(run, of_type=dg.DagsterEventType.STEP_FAILURE):
        event = entry.get_dagster_event()
        if not str(event.step_key).startswith(names.of("check_")):
            fault = in_words(f"The step {event.step_key}", event.step_failure_data.error)
            record_fault(project, run, fault)
