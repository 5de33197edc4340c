"""Keeps a snapshot of the present, and of the past moment that was last asked for."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from pdq_assets.history.moment import resolve_moment
from pdq_assets.model.view import View
from pdq_assets.project.folder import Project
from pdq_assets.queries.cached_view.snapshot import Snapshot
from pdq_resources.errors import PdqError

WATCH_SECONDS = 1
# Up to here a page waits for a new run's figures. Above, it shows the last run's while they load.
QUICK_ROWS = 50_000


class LiveFigures:
    def __init__(self, project: Callable[[], Project]) -> None:
        self._project = project
        self._present: Snapshot | None = None
        self._past: Snapshot | None = None
        self._loading, self._loading_past = threading.Lock(), threading.Lock()

    def at(self, as_of: str | None = None) -> Snapshot:
        project = self._project()
        if as_of is not None:
            return self._in_the_past(project, resolve_moment(project, as_of))
        present = self._present
        # No thread loads a viewer's masked figures in the background, so their pages always wait.
        if present is None or present.rows <= QUICK_ROWS or project.masks:
            present = self.load()
        present.catch_up(project)
        return present

    def view(self, as_of: str | None = None) -> AbstractContextManager[View]:
        return self.at(as_of).view(self._project())

    def is_behind(self) -> bool:
        return self._present is not None and self._present.is_outdated(self._project())

    def load(self) -> Snapshot:
        """Waits until the newest run's figures are in."""
        project = self._project()
        with self._loading:
            if self._present is None or self._present.is_outdated(project):
                loaded = Snapshot(project, project.log.head(), self._present)
                if loaded.rows > QUICK_ROWS and not project.masks:
                    loaded.report(project, None, None)  # the first comparison is the slow one
                self._present, self._past = loaded, None
            return self._present

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Loads each run's figures as it ends, before a page asks for them."""
        stopping = threading.Event()

        def watch() -> None:
            while not stopping.wait(WATCH_SECONDS):
                try:
                    self.load().catch_up(self._project())
                except (PdqError, OSError):
                    continue  # a page will say what is wrong
                except Exception:
                    logging.getLogger(__name__).exception("The figures could not be loaded.")
                    self._present = None
                    stopping.wait(60)

        thread = threading.Thread(target=watch, name="figures")
        thread.start()
        try:
            yield
        finally:
            stopping.set()
            thread.join()

    def _in_the_past(self, project: Project, seq: int) -> Snapshot:
        with self._loading_past:
            past = self._past
            if past is None or past.seq != seq:
                self._past = past = None  # so that two are never held at once
                self._past = past = Snapshot(project, seq, self._present)
            return past
