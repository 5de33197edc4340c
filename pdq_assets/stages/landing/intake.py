"""Lands all that the sources have. One that cannot be reached does not hold up the others."""

from collections.abc import Callable, Collection

from pdq_assets.history.adopted import adopted_contracts
from pdq_assets.history.events import LandingTried
from pdq_assets.history.journal import record_all, replay
from pdq_assets.project.folder import Project
from pdq_assets.stages.landing.stage import land_files
from pdq_resources.errors import PdqError


def standing_faults(project: Project, until: int | None = None) -> dict[str, str]:
    """For each source whose last landing failed, why."""
    tries = replay(project, LandingTried, until=until)
    newest = {entry.event.source: entry.event.fault for entry in tries}
    return {source: fault for source, fault in newest.items() if fault}


def land_sources(
    project: Project,
    sources: Collection[str],
    quiet_seconds: float = 0,
    *,
    is_query_due: Callable[[str], bool] = lambda _: True,
) -> dict[str, str]:
    """Gives the faults, by source. Each is recorded, and fails a check until it clears."""
    contracts, before = adopted_contracts(project), standing_faults(project)
    faults = land_files(project, sources, quiet_seconds)
    for source in sources:
        if source in faults or source not in contracts or not contracts[source].contract.query:
            continue
        from pdq_assets.stages.landing.extracts.stage import land_extract

        try:
            if is_query_due(source):
                land_extract(project, source)
            elif source in before:
                faults[source] = before[source]
        except PdqError as error:
            faults[source] = str(error)
    changed = (source for source in sources if faults.get(source) != before.get(source))
    record_all(project, (LandingTried(source=s, fault=faults.get(s, "")) for s in changed))
    return faults
