"""Whether a run would find anything to do. Cheap: it imports neither Dagster nor dbt."""

from collections.abc import Collection, Mapping, Sequence

from pdq_assets.history.conventions import conventions_of, written_conventions
from pdq_assets.history.deliveries import Delivery, deliveries
from pdq_assets.history.events import (
    CheckRan,
    ContractAdopted,
    Decision,
    DecisionUndone,
    FileRetried,
    MonthClosed,
    Published,
    RunFinished,
    RunRequested,
    RunStarted,
    WarehouseRequest,
)
from pdq_assets.history.journal import digest, happened, latest, replay
from pdq_assets.history.runs import YAML_CHECKS, latest_checks
from pdq_assets.history.unpublished import needs_publishing
from pdq_assets.model.methods import current_method, is_method_outdated
from pdq_assets.project.folder import Project
from pdq_assets.project.own_dbt import OwnDbt
from pdq_assets.readers.version import READER_VERSION
from pdq_assets.stages.actuality.adoption import rules_are_edited
from pdq_assets.stages.landing.arrivals import waiting
from pdq_assets.stages.landing.contracts import review_contracts
from pdq_assets.stages.landing.intake import standing_faults
from pdq_assets.stages.landing.overdue import overdue_sources
from pdq_assets.warehouse.marts.dbt_project import marts_digest
from pdq_assets.warehouse.modelling.adoption import models_are_edited
from pdq_resources.errors import PdqError

# Dagster gives a sensor a minute, and a driver may spend longer than that on its own retries.
LISTING_SECONDS = 20


def setup_digest(project: Project, own: OwnDbt | None = None) -> str:
    """`own` is what a run built, which the folder may no longer hold."""
    own = OwnDbt.read(project.root) if own is None else own
    return digest(project.settings.model_dump(), marts_digest(project), READER_VERSION, own.digest)


def pending_files(project: Project, sources: Collection[str]) -> str | None:
    """A signature of these sources' waiting files, faults and new delays, if they have any."""
    current = review_contracts(project).current
    contracts = {name: current[name] for name in sources if name in current}
    known = deliveries(project)
    return _pending_files(project, contracts, known) or _new_delays(project, contracts, known)


def pending_decisions(project: Project) -> str | None:
    """The newest decision, close or request that no finished run has seen, else figures none
    loaded, else a counting method that none has published by."""
    finished = latest(project, RunFinished)
    started, ended = (finished.event.started, finished.seq) if finished else (0, 0)
    asked = (Decision, DecisionUndone, FileRetried, MonthClosed, RunRequested)
    unseen = replay(project, *asked, after=started, last=1)
    newest = unseen or replay(project, Published, after=ended, last=1)
    if newest:
        return str(newest[0].seq)
    return f"method {current_method().version}" if is_method_outdated(project) else None


def has_work(project: Project) -> bool:
    finished = latest(project, RunFinished)
    if finished is None or happened(project, RunStarted, WarehouseRequest, after=finished.seq):
        return True
    review = review_contracts(project)
    return bool(
        review.edited
        or review.refusals
        or rules_are_edited(project)
        or models_are_edited(project)
        or pending_decisions(project)
        or pending_files(project, review.current)
        or finished.event.setup != setup_digest(project)
        or not project.warehouse.exists()
        # A refusal is news only while the file is still wrong, and a broken check is tried again.
        or any(
            outcome.state == "failed" or (outcome.check in YAML_CHECKS and outcome.result == "fail")
            for outcome in latest_checks(project)
        )
        or standing_faults(project)
        or any(_query_has_changes(project, adopted) for adopted in review.current.values())
    )


def may_move_figures(project: Project) -> bool:
    """A guess at whether a run will need dbt. A wrong one costs only time."""
    return bool(
        latest(project, RunFinished) is None
        or pending_decisions(project)
        or unpublished_work(project)
        or any(kept.contract.query for kept in review_contracts(project).current.values())
    )


def unpublished_work(project: Project) -> list[str]:
    """What would move the figures at the next run, in words."""
    review = review_contracts(project)
    published = latest(project, Published)
    after = published.seq if published else 0
    kinds = {
        "files in the inbox": _pending_files(project, review.current, deliveries(project)),
        "edited contracts": review.edited or review.refusals,
        "edited rules": rules_are_edited(project),
        "edited settings": conventions_of(project, published) != written_conventions(project),
        "a newer counting method": is_method_outdated(project),
        "the work of an unfinished run": needs_publishing(project, after=after),
    }
    return [kind for kind, found in kinds.items() if found]


def _pending_files(
    project: Project, contracts: Mapping[str, ContractAdopted], known: Sequence[Delivery]
) -> str | None:
    faults = standing_faults(project)
    found: list[object] = []
    for source, adopted in contracts.items():
        try:
            listed = project.inbox(source, adopted.contract).glance(LISTING_SECONDS)
        except PdqError:
            found.append((source, "fault"))  # a run tries harder, and reports it
            continue
        found += waiting(listed, [d for d in known if d.source == source])
        if source in faults and not adopted.contract.query:
            found.append((source, "reachable again"))
    return digest(found) if found else None


def _new_delays(
    project: Project, contracts: Mapping[str, ContractAdopted], known: Sequence[Delivery]
) -> str | None:
    """A source falls overdue without anything happening, and that alone calls for one run."""
    late = [overdue.source for overdue in overdue_sources(project, contracts, known)]
    checked = latest(project, CheckRan, subject="overdue")
    rows, sample = (checked.event.failing_rows, checked.event.sample) if checked else (0, ())
    is_reported = rows == len(late) and all(row["source"] in late for row in sample)
    return None if is_reported else digest(late)


def _query_has_changes(project: Project, adopted: ContractAdopted) -> bool:
    if adopted.contract.query is None:
        return False
    from pdq_assets.stages.landing.extracts.stage import has_changes

    try:
        return has_changes(project, adopted, adopted.contract.query)
    except PdqError:
        return True
