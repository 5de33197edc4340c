"""Tells which files in an inbox have not landed yet, and the order in which they were sent."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from pdq_assets.history.deliveries import Delivery
from pdq_assets.history.events import FilesSent
from pdq_assets.history.journal import replay
from pdq_assets.project.folder import Project
from pdq_assets.stages.landing.named_time import named_time
from pdq_resources.inbox import Arrival

# `pdq add` puts a file in such a folder when another of the same name is still waiting.
RESENT_FOLDER = "resent-{}/"


def name_of(path: str) -> str:
    return re.sub("^" + RESENT_FOLDER.format(r"\d+"), "", path)


def latest_by_path(known: Sequence[Delivery]) -> dict[str, Delivery]:
    return {d.landed.sighting.path: d for d in known if d.landed.sighting}


def waiting(listed: Sequence[Arrival], known: Sequence[Delivery]) -> list[Arrival]:
    """Files that are new or have changed since they landed."""
    seen = {
        path: delivery.sighting.version
        for path, delivery in latest_by_path(known).items()
        if delivery.sighting
    }
    return [arrival for arrival in listed if seen.get(arrival.path) != arrival.version]


def in_order_sent(project: Project, source: str, arrivals: Sequence[Arrival]) -> list[Arrival]:
    """By their own times, then as `pdq add` was given them, then by the times in their names."""
    sent = (path for e in replay(project, FilesSent, subject=source) for path in e.event.paths)
    turns = {path: turn for turn, path in enumerate(sent)}

    def order(arrival: Arrival) -> tuple[float, int, str, str]:
        named = named_time(arrival.path) or ""
        return arrival.modified_at, turns.get(arrival.path, -1), named, arrival.path

    return sorted(arrivals, key=order)


def added_whole(project: Project, source: str, known: Sequence[Delivery]) -> set[str]:
    """The paths at which `pdq add` has put a file since the last one landed there."""
    landed = latest_by_path(known)
    return {
        path
        for sent in replay(project, FilesSent, subject=source)
        for path in sent.event.paths
        if path not in landed or landed[path].landed_at < sent.at
    }


def landing_times(known: Sequence[Delivery], files: int) -> list[datetime]:
    """Now, a millisecond apart, and after the last file's even if the clock has stepped back."""
    step = timedelta(milliseconds=1)
    first = datetime.now(UTC) - step * (files - 1)
    if known:
        first = max(first, known[-1].landed.at + step)
    return [first + step * number for number in range(files)]
