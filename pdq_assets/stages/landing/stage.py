"""Copies new files from the sources' inboxes into the object store, and records each."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from pdq_assets.history.adopted import adopted_contracts
from pdq_assets.history.deliveries import Delivery, by_source, deliveries
from pdq_assets.history.events import (
    FileEvent,
    FileLanded,
    FileParked,
    FileSeen,
    FileSuperseded,
    Sighting,
)
from pdq_assets.history.journal import record_all
from pdq_assets.project.folder import Project, messages
from pdq_assets.project.progress import track
from pdq_assets.stages.landing.arrivals import (
    added_whole,
    in_order_sent,
    landing_times,
    latest_by_path,
    name_of,
    waiting,
)
from pdq_assets.stages.landing.batching import in_batches
from pdq_assets.stages.landing.duplicates import Originals
from pdq_resources.errors import PdqError
from pdq_resources.faults import RETRIES, PassingFault, retrying
from pdq_resources.inbox import Arrival, Inbox

# So many in a row is an outage, and waiting it out file by file could take days.
FAULTS_IN_A_ROW = 3

_STILL_WRITTEN = "%s is still being written; the next run takes it."


@dataclass
class Fetched:
    source: str
    inbox: str  # its identity
    arrival: Arrival
    object: str | None = None
    fault: str = ""


def land_files(
    project: Project, sources: Iterable[str], quiet_seconds: float = 0
) -> dict[str, str]:
    """Gives the fault of each source that had one, which holds up no other.

    A file that changed in the last `quiet_seconds` must stay still that long to be taken.
    """
    contracts, everything = adopted_contracts(project), deliveries(project)
    known, fetched, faults = by_source(everything), [], {}
    for source in filter(contracts.__contains__, sources):
        try:
            inbox = project.inbox(source, contracts[source].contract)
            arrivals = _settled(project, source, inbox, known[source], quiet_seconds)
            for batch in _fetch_all(project, source, inbox, arrivals):
                fetched += batch
        except PdqError as error:
            faults[source] = str(error)
    if fetched:
        originals = Originals(everything, contracts, project.sources_in_folder())
        record_all(project, _events(fetched, everything, originals))
    return faults


def _settled(
    project: Project, source: str, inbox: Inbox, known: Sequence[Delivery], quiet_seconds: float
) -> list[Arrival]:
    """The waiting files, once they have been still for long enough."""
    arrivals = in_order_sent(project, source, waiting(inbox.arrivals(), known))
    if not (arrivals and quiet_seconds):
        return arrivals
    added, wait = added_whole(project, source, known), 0.0
    settle_seconds = max(quiet_seconds, project.settings.settle_seconds)
    for arrival in arrivals:  # pdq cannot see every program that writes one
        still_for = max(0, time.time() - (arrival.written_at or 0))
        if still_for < settle_seconds and arrival.path not in added:
            needed = settle_seconds if inbox.ends_mid_line(arrival) else quiet_seconds
            wait = max(wait, needed - still_for)
    if not wait:
        return arrivals
    time.sleep(wait)
    # A writer may have finished meanwhile, or begun.
    open_now = {arrival.path for arrival in inbox.arrivals() if arrival.is_open}
    return [replace(arrival, is_open=arrival.path in open_now) for arrival in arrivals]


def _fetch_all(
    project: Project, source: str, inbox: Inbox, arrivals: Sequence[Arrival]
) -> Iterator[list[Fetched]]:
    """In batches. A fault of the object store is raised, as is an outage of the inbox."""
    faults, untried = 0, len(arrivals)
    batches = list(in_batches(arrivals, lambda arrival: arrival.size))
    for batch in track(batches, f"Landing {source}, batches"):
        fetched: list[Fetched] = []
        found = partial(Fetched, source, inbox.identity())
        with project.scratch() as scratch:
            copies: dict[int, Path] = {}
            for arrival in batch:
                untried -= 1
                copy = scratch / str(untried)
                try:
                    if not arrival.is_open and retrying(partial(inbox.fetch, arrival, copy)):
                        copies[len(fetched)], faults = copy, 0
                        fetched.append(found(arrival))
                    else:
                        messages.warning(_STILL_WRITTEN, arrival.path)
                except PassingFault as fault:
                    cause = ": ".join(filter(None, (fault.place, fault.cause)))
                    fetched.append(found(arrival, fault=cause))
                    if (faults := faults + 1) == FAULTS_IN_A_ROW:
                        break
            names = project.store.put_all(list(copies.values()), "raw")
        for at, name in zip(copies, names, strict=True):
            fetched[at].object = name
        yield fetched
        if faults == FAULTS_IN_A_ROW and untried:
            raise PdqError(
                f"{FAULTS_IN_A_ROW} files in a row could not be landed,"
                f" so {untried:,} more were not tried",
                place=inbox.storage.url,
                remedy="Clear the fault, then run `pdq retry` and `pdq run`.",
            )


def _events(
    fetched: Sequence[Fetched], everything: Sequence[Delivery], originals: Originals
) -> list[FileEvent]:
    events: list[FileEvent] = []
    earlier_at = {source: latest_by_path(own) for source, own in by_source(everything).items()}
    number = len(everything) + 1
    for item, at in zip(fetched, landing_times(everything, len(fetched)), strict=True):
        source, inbox, arrival = item.source, item.inbox, item.arrival
        earlier = earlier_at.get(source, {}).get(arrival.path)
        sighting = Sighting(
            path=arrival.path, version=arrival.version, modified_at=arrival.modified_at, inbox=inbox
        )
        if earlier and _only_touched(earlier, item.object, sighting):
            events.append(FileSeen(delivery=earlier.number, sighting=sighting))
            continue
        name = name_of(arrival.path)
        original, moved = (
            originals.claim(source, item.object, arrival, number) if item.object else (None, False)
        )
        events.append(
            FileLanded(
                delivery=number,
                source=source,
                name=name,
                size=arrival.size,
                at=at,
                sighting=sighting,
                object=item.object,
                duplicate_of=original,
                moved=moved,
            )
        )
        if item.object is None:
            fault = PdqError(
                f"it could not be landed in {RETRIES + 1} tries ({item.fault})",
                place=name,
                remedy="Clear the fault, then run `pdq retry`.",
            )
            events.append(FileParked(delivery=number, read_with="", reason=str(fault)))
        if earlier and earlier.landed.object is None:
            events.append(FileSuperseded(delivery=earlier.number, by=number))
        number += 1
    return events


def _only_touched(earlier: Delivery, name: str | None, now: Sighting) -> bool:
    """A chmod, or a copy of the whole project, changes a file's times but is no new delivery."""
    before = earlier.sighting
    if before is None or name is None or earlier.landed.object != name:
        return False
    return before.modified_at == now.modified_at or before.inbox != now.inbox
