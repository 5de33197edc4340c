"""What became of each landed file."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from functools import cached_property, lru_cache
from pathlib import PurePath
from typing import Literal

from pdq_assets.history.events import (
    Comparison,
    ContractAdopted,
    DecisionUndone,
    Event,
    FileDecided,
    FileDeclared,
    FileEvent,
    FileLanded,
    FileOptionsGiven,
    FileParked,
    FileRetried,
    FileSeen,
    FileStaged,
    FileSuperseded,
    FileWithdrawn,
    PaymentsBatch,
    Sighting,
)
from pdq_assets.history.journal import Entry, replay, type_names
from pdq_assets.project.file_options import FileOptions
from pdq_assets.project.folder import Project
from pdq_assets.project.remedies import Option
from pdq_resources.errors import PdqError

State = Literal["landed", "staged", "duplicate", "parked", "withdrawn"]

_KINDS: tuple[type[Event], ...] = (FileEvent, FileDecided, PaymentsBatch)
_NO_OPTIONS = FileOptions()
_HOW_TO_RESTORE = " That was withdrawn: to count it, undo that. Or add it with --overlaps."


@dataclass
class Delivery:
    number: int
    source: str
    name: str
    landed: FileLanded
    landed_at: datetime  # in the project's time zone
    sighting: Sighting | None  # None once a person asks for it to be fetched again
    reading: FileStaged | FileParked | None = None
    comparison: Comparison | None = None
    withdrawal: str | None = None  # why it is no longer in force
    duplicate_of: int | None = None  # the delivery that stands for its bytes, if another does
    duplicate_note: str = ""
    is_copy: bool = False  # of a delivery to its own source, whose fate it shares
    # What a person has said of its bytes.
    declared: Literal["replaces", "overlaps", "new"] | None = None
    replaces: tuple[int, ...] = ()
    options: FileOptions = field(default_factory=lambda: _NO_OPTIONS)
    headers_used: Mapping[str, str] = field(default_factory=dict)  # when it was last staged

    @cached_property
    def sha256(self) -> str:
        return (self.landed.object or "").rpartition("/")[2]

    @property
    def is_extract(self) -> bool:
        return self.landed.sighting is None

    @property
    def staged(self) -> FileStaged | None:
        return self.reading if isinstance(self.reading, FileStaged) else None

    def under(self, adopted: ContractAdopted) -> ContractAdopted:
        """Its source's contract, with the options that were given for this file."""
        if self.options is _NO_OPTIONS:
            return adopted
        currency = self.options.currency or adopted.default_currency
        contract = self.options.over(adopted.contract)
        return adopted.model_copy(update={"contract": contract, "default_currency": currency})

    @property
    def state(self) -> State:
        if self.withdrawal is not None:
            return "withdrawn"
        if self.duplicate_of is not None:
            return "duplicate"
        unclear = self.comparison is not None and self.comparison.outcome == "unclear"
        if isinstance(self.reading, FileParked) or unclear:
            return "parked"
        return "staged" if self.reading else "landed"

    @property
    def in_force(self) -> bool:
        return self.state not in ("duplicate", "withdrawn")

    @property
    def is_parked_by_fault(self) -> bool:
        """Rather than for being unclear beside other files. Trying it again may mend it."""
        return self.in_force and isinstance(self.reading, FileParked)

    @property
    def can_be_read_again(self) -> bool:
        """With other options, as `pdq add` gives them."""
        return self.in_force and bool(self.landed.object) and not self.is_extract

    @property
    def reason(self) -> str:
        if self.withdrawal is not None:
            return self.withdrawal
        if self.duplicate_of is not None:
            return f"It has the same bytes as delivery {self.duplicate_of}.{self.duplicate_note}"
        compared = [self.comparison.reason] if self.comparison else []
        if isinstance(self.reading, FileParked):
            return " ".join([self.reading.reason, *compared]).strip()
        noted = [*self.reading.drift, *self.reading.notes] if self.reading else []
        return " ".join([*compared, *noted]).strip()

    @property
    def offers(self) -> tuple[Option, ...]:
        """The options that its reason names."""
        compared = self.comparison.offers if self.comparison else ()
        return (*(self.reading.offers if isinstance(self.reading, FileParked) else ()), *compared)


def deliveries(
    project: Project, source: str | None = None, until: int | None = None
) -> list[Delivery]:
    """In the order they landed."""
    newest = project.log.read(type_names(*_KINDS, DecisionUndone), until=until, last=1)
    known = _replayed(project, newest[0].seq) if newest else []
    return [delivery for delivery in known if source in (None, delivery.source)]


@lru_cache(maxsize=1)  # every step and check of a run asks
def _replayed(project: Project, until: int) -> list[Delivery]:
    entries = replay(project, *_KINDS, until=until)
    undone = {entry.event.event for entry in replay(project, DecisionUndone, until=until)}
    return _fold((entry for entry in entries if entry.seq not in undone), project.settings.zone)


def by_source(known: Iterable[Delivery]) -> dict[str, list[Delivery]]:
    """It gives an empty list for a source that has none."""
    found = defaultdict(list)
    for delivery in known:
        found[delivery.source].append(delivery)
    return found


def other_headers(known: Iterable[Delivery]) -> list[str]:
    """The headers of the columns that are kept beside the payment fields."""
    staged = (delivery.staged for delivery in known if delivery.staged)
    return list(dict.fromkeys(header for file in staged for header in file.other_headers))


def usual_currency(
    known: Iterable[Delivery], contracts: Mapping[str, ContractAdopted], role: str
) -> str | None:
    """That of most of a role's rows, if it has any."""
    rows: Counter[str] = Counter()
    for file in known:
        adopted = file.under(contracts[file.source])
        if file.staged and file.in_force and adopted.contract.role == role:
            for total in file.staged.totals:
                rows[total.currency or adopted.default_currency] += total.rows
    return max(rows, key=rows.__getitem__, default=None)


def _fold(entries: Iterable[Entry[Event]], zone: tzinfo) -> list[Delivery]:
    known: dict[int, Delivery] = {}
    decided: list[FileDecided] = []
    successors: dict[int, int] = {}
    for entry in entries:
        match event := entry.event:
            case FileLanded():
                at = event.at.astimezone(zone)
                known[event.delivery] = Delivery(
                    event.delivery, event.source, event.name, event, at, event.sighting
                )
            case FileSeen():
                known[event.delivery].sighting = event.sighting
            case FileStaged():
                known[event.delivery].reading = event
                known[event.delivery].headers_used = event.headers_used
            case FileParked():
                known[event.delivery].reading = event
            case FileRetried() if known[event.delivery].landed.object is None:
                known[event.delivery].sighting = None
            case FileRetried():
                known[event.delivery].reading = None
            case FileSuperseded():
                successors[event.delivery] = event.by
            case FileWithdrawn():
                because = f": {event.reason}" if event.reason else "."
                known[event.delivery].withdrawal = f"Withdrawn by {entry.actor}{because}"
            case FileDecided():
                decided.append(event)
                for number in event.restores:
                    known[number].withdrawal = None
            case PaymentsBatch():
                for number, comparison in event.comparisons.items():
                    known[number].comparison = comparison
    _apply(decided, known)
    _mark_duplicates(known)
    for delivery in known.values():
        for number in delivery.replaces:
            if delivery.in_force and delivery.staged and known[number].state == "parked":
                successors[number] = delivery.number
    for number, successor in sorted(successors.items()):
        if known[successor].withdrawal is None and known[number].withdrawal is None:
            known[number].withdrawal = f"Delivery {successor} took the place of this parked file."
    return list(known.values())


def _apply(decided: Iterable[FileDecided], known: Mapping[int, Delivery]) -> None:
    by_bytes = defaultdict(list)
    for delivery in known.values():
        by_bytes[delivery.source, delivery.sha256].append(delivery)
    for event in decided:
        for delivery in by_bytes[event.source, event.sha256]:
            if isinstance(event, FileOptionsGiven):
                delivery.options = event.options.over(delivery.options)
            elif isinstance(event, FileDeclared):
                delivery.declared = event.relation
                delivery.replaces = event.replaces and delivery.replaces + event.replaces
                for other in (known[number] for number in event.replaces):  # the latest wins
                    other.replaces = tuple(n for n in other.replaces if n != delivery.number)


def _mark_duplicates(known: Mapping[int, Delivery]) -> None:
    """Of the same bytes in several sources, the first that is not withdrawn is in force."""
    firsts: dict[int, int] = {}
    in_force: dict[int, int] = {}
    for number, delivery in known.items():
        earlier = known.get(delivery.landed.duplicate_of or 0)
        first = firsts[number] = firsts[earlier.number] if earlier else number
        if earlier and (earlier.source == delivery.source or delivery.landed.moved):
            delivery.duplicate_of, delivery.is_copy = earlier.number, True
            if earlier.withdrawal:
                delivery.duplicate_note = _HOW_TO_RESTORE
        elif delivery.withdrawal is None and in_force.setdefault(first, number) != number:
            delivery.duplicate_of = in_force[first]


class FileNames:
    """How people name deliveries: by file name, or by number where a name was used twice."""

    def __init__(self, known: Iterable[Delivery]) -> None:
        self._known = {delivery.number: delivery for delivery in known}
        self._uses = Counter(d.name for d in self._known.values() if d.in_force)

    def plain(self, number: int) -> str:
        return self._known[number].name

    def of(self, number: int) -> str:
        name = self._known[number].name
        return f"{name} (delivery {number})" if self._uses[name] > 1 else name

    def argument(self, number: int) -> str:
        name = self._known[number].name
        return str(number) if self._uses[name] > 1 else shlex.quote(name)

    def find(self, reference: str) -> Delivery:
        """The one delivery in force with this name, `SOURCE/NAME`, path or number."""
        for spelt in (reference, PurePath(reference).name):
            named = [
                d
                for d in self._known.values()
                if spelt in (d.name, f"{d.source}/{d.name}", str(d.number))
            ]
            if named:
                break
        else:
            raise PdqError(f"No file {reference} has landed", remedy="`pdq files` lists them.")
        # A duplicate in another source counts if the original goes, so it too can be withdrawn.
        standing_by = [d for d in named if d.state == "duplicate" and not d.is_copy]
        in_force = [delivery for delivery in named if delivery.in_force] or standing_by
        if not in_force:
            raise PdqError(f"it is not in force. {named[-1].reason}", place=reference)
        if len(in_force) > 1:
            choices = "; ".join(
                f"{d.number} ({d.source}, landed {d.landed_at:%Y-%m-%d}, {d.state})"
                for d in in_force[-10:]
            )
            raise PdqError(
                f"{len(in_force)} deliveries have this name",
                place=reference,
                remedy=f"Give the number of the one you mean: {choices}.",
            )
        return in_force[0]
