"""Dry runs: the real stages, on a copy of the project that is then thrown away."""

import logging
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from pdq_assets.history.adopted import adopted_contracts
from pdq_assets.history.deliveries import Delivery, deliveries
from pdq_assets.model.view import open_view
from pdq_assets.orchestration.pipeline import stages
from pdq_assets.project.contract import Contract
from pdq_assets.project.folder import Project, messages
from pdq_assets.stages.actuality.adoption import adopt_rules
from pdq_assets.stages.landing.contracts import adopt_contracts
from pdq_assets.stages.landing.intake import land_sources
from pdq_assets.stages.staging.stage import stage_files
from pdq_resources.errors import PdqError
from pdq_resources.event_log_sqlite import SqliteLog
from pdq_resources.files import temporary_folder
from pdq_resources.inbox import Inbox
from pdq_resources.object_store import ObjectStore
from pdq_resources.storage import Storage

# These move no money in or out of the report, and take most of a run's time.
_LEFT_OUT = ("suppliers", "links", "categorised_payments")


class MonthMovement(NamedTuple):
    role: str
    month: str
    currency: str
    payments: int  # how many more would count
    amount: Decimal  # and how much more
    before: Decimal
    after: Decimal


@dataclass(frozen=True)
class Rehearsal:
    project: Project  # the copy, as it ended
    movements: list[MonthMovement]
    files: list[Delivery]  # those that landed, or now stand otherwise


@contextmanager
def rehearsed(project: Project, act: Callable[[Project], object]) -> Iterator[Rehearsal]:
    """What would come of the act, beyond what the next run would do without it."""
    with temporary_folder() as folder, _in_silence():
        copy = _Copy(project, folder)
        _count(copy)
        before, stood = _totals(copy), {d.number: (d.state, d.reason) for d in deliveries(copy)}
        copy.has_own_inboxes = True
        act(copy)
        _count(copy)
        after, nothing = _totals(copy), (0, Decimal(0))
        movements = [
            MonthMovement(*line, now[0] - was[0], now[1] - was[1], was[1], now[1])
            for line in sorted(before.keys() | after.keys())
            if (was := before.get(line, nothing)) != (now := after.get(line, nothing))
        ]
        files = [d for d in deliveries(copy) if stood.get(d.number) != (d.state, d.reason)]
        yield Rehearsal(copy, movements, files)


def _count(project: Project) -> None:
    land_sources(project, adopt_contracts(project).current, is_query_due=lambda _: False)
    stage_files(project)
    for stage in stages(adopted_contracts(project)):
        if "rules" in stage.reads:
            with suppress(PdqError):  # a run, too, goes on by the last good rules
                adopt_rules(project)
        if stage.asset not in _LEFT_OUT:
            stage.run(project)


def _totals(project: Project) -> dict[tuple[str, str, str], tuple[int, Decimal]]:
    with open_view(project, draft=True) as view:
        lines = view.connection.execute("""
            SELECT role, strftime(paid_on, '%Y-%m'), currency, count(*), sum(amount) FROM payments
            WHERE status = 'included' AND paid_on IS NOT NULL AND amount IS NOT NULL GROUP BY ALL
        """).fetchall()
    return {(role, month, code): (rows, amount) for role, month, code, rows, amount in lines}


class _Copy(Project):
    """It has its own settings files and log. It reads the original's objects and waiting files."""

    def __init__(self, original: Project, folder: Path) -> None:
        for pattern in ("*.yaml", "sources/*.yaml", "models/*.yaml"):
            for file in original.root.glob(pattern):
                target = folder / file.relative_to(original.root)
                target.parent.mkdir(exist_ok=True)
                shutil.copyfile(file, target)
        super().__init__(folder, original.settings_text)
        self.log = SqliteLog(self.state / "events.db")
        self.log.catch_up(original.log.read())
        self.store = _Overlay(self.state / "objects", original.store)
        self.has_own_inboxes = False
        self._copied = original

    def inbox(self, source: str, contract: Contract) -> Inbox:
        if not self.has_own_inboxes:
            return self._copied.inbox(source, contract)
        return _Beside(self.root / "inbox" / source, self._copied.inbox(source, contract))


class _Overlay(ObjectStore):
    def __init__(self, folder: Path, beneath: ObjectStore) -> None:
        super().__init__(str(folder), folder)
        self._beneath = beneath

    def path(self, name: str) -> Path:
        own = self.folder / name
        return own if own.exists() else self._beneath.path(name)


class _Beside(Inbox):
    """A folder that stands in for an inbox, so that a file put there is one sent again."""

    def __init__(self, folder: Path, real: Inbox) -> None:
        super().__init__(Storage(str(folder), None), must_exist=False)
        self._real = real

    def identity(self) -> str:
        with suppress(OSError):  # a new source has none yet
            return self._real.identity()
        return ""


@contextmanager
def _in_silence() -> Iterator[None]:
    """Nothing is really adopted or taken in, so this thread's news is not passed on."""
    thread = threading.get_ident()

    def is_from_elsewhere(record: logging.LogRecord) -> bool:
        return record.thread != thread

    messages.addFilter(is_from_elsewhere)
    try:
        yield
    finally:
        messages.removeFilter(is_from_elsewhere)
