"""Frees the space that no past report needs. Events, raw files and batches are always kept."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from pdq_assets.history.events import (
    BatchesMerged,
    CheckRan,
    FileParked,
    FileStaged,
    ModelTrained,
    ObjectsFreed,
)
from pdq_assets.history.journal import person, record, replay
from pdq_assets.history.quotes import QUOTES
from pdq_assets.history.segments import current_merges
from pdq_assets.history.upkeep.inventory import expected_objects, upkeep_lock
from pdq_assets.history.upkeep.verifying import check_chain
from pdq_assets.project.folder import Project
from pdq_assets.project.store_mark import inherited_objects
from pdq_resources.errors import PdqError
from pdq_resources.object_store import objects_named_in


@dataclass(frozen=True)
class Freed:
    objects: int
    size: int


def compact(project: Project, dbt_folder: Path) -> Freed:
    """`dbt_folder` is the one in use; those beside it are for earlier versions of the marts."""
    # A run writes an object before its event, so no run may be going meanwhile.
    with upkeep_lock(project), project.run_lock():
        issued, records = project.log.highest_issued(), project.log.read()
        faults, _ = check_chain(records, issued)
        present = project.store.names()
        if faults or (present and not records):
            raise PdqError(
                "The event log is damaged or empty, so it cannot say which objects are needed",
                remedy="Nothing was deleted. See `pdq verify`, and restore a backup.",
            )
        outdated = _outdated_events(project)
        needed = {
            name for r in records if r.seq not in outdated for name in objects_named_in(r.payload)
        }
        # A raw file that no event names may be all that is left of a delivery. Quoted values are
        # part of their event, and a decision writes its own without waiting for any lock.
        needed |= {name for name in present if name.startswith(("raw/", f"{QUOTES}/"))}
        needed |= inherited_objects(project.store)
        unneeded = [name for name in present if name not in needed]
        if recorded := sorted(expected_objects(records).keys() - needed):
            record(project, ObjectsFreed(names=tuple(recorded)), person())
        for name in unneeded:
            project.store.delete(name)
        size = sum(present[name] for name in unneeded) + _clear_leftovers(project, dbt_folder)
        return Freed(len(unneeded), size)


def _outdated_events(project: Project) -> set[int]:
    """Readings, models, merged batches and checks' rows that later ones took over from."""
    readings = replay(project, FileStaged, FileParked)
    models = replay(project, ModelTrained)
    last_readings = {entry.event.delivery: entry.seq for entry in readings}
    last_models = {(entry.event.purpose, entry.event.adopted): entry.seq for entry in models}
    checks = replay(project, CheckRan)
    last_checks = {entry.event.check: entry.seq for entry in checks}
    last_merges = (entry.seq for entry in current_merges(project))
    every = {entry.seq for entry in (*readings, *models, *checks, *replay(project, BatchesMerged))}
    last = (*last_readings.values(), *last_models.values(), *last_checks.values(), *last_merges)
    return every.difference(last)


def _clear_leftovers(project: Project, dbt_folder: Path) -> int:
    """Half-written objects of killed runs, and dbt's files for earlier versions of the marts."""
    partial = list(project.store.folder.glob(f"*/??/.{'[0-9a-f]' * 64}.*"))
    old = [path for path in dbt_folder.parent.glob("*") if path != dbt_folder]
    size = sum(map(_size, [*partial, *old]))
    for file in partial:
        file.unlink(missing_ok=True)
    for folder in old:
        shutil.rmtree(folder)
    return size


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else sum(map(_size, path.iterdir()))
