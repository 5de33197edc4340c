"""The settings that figures rest on. Each publication records them, so an edit moves no past."""

from pdq_assets.history.events import Conventions, Published
from pdq_assets.history.journal import Entry, replay
from pdq_assets.project.folder import Project


def written_conventions(project: Project) -> Conventions:
    return Conventions.model_validate(project.settings, from_attributes=True)


def conventions_of(project: Project, published: Entry[Published] | None) -> Conventions:
    """The first release recorded none, so its publications take those of the next that did."""
    if published and published.event.conventions:
        return published.event.conventions
    later = replay(project, Published, after=published.seq if published else 0)
    recorded = (entry.event.conventions for entry in later)
    return next(filter(None, recorded), None) or written_conventions(project)
