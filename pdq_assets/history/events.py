"""Every kind of event. `TYPE` and the fields are the stored format: see docs/architecture.md."""

import re
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import Any, ClassVar, Literal
from zlib import crc32
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict

from pdq_assets.history.stored_settings import Stored
from pdq_assets.project.contract import Contract
from pdq_assets.project.file_options import FileOptions
from pdq_assets.project.model import ModelDefinition
from pdq_assets.project.remedies import Option
from pdq_assets.project.rules import RuleSet
from pdq_assets.project.settings import Severity

EVENT_TYPES: dict[str, type["Event"]] = {}


class Frozen(BaseModel):
    # Most commands meet few of these types, so each is compiled on first use.
    model_config = ConfigDict(frozen=True, defer_build=True)


class Event(Frozen):
    TYPE: ClassVar[str]
    # Each turns a payload of one version into the next, the first from version 1.
    UPCASTERS: ClassVar[tuple[Callable[[dict[str, Any]], dict[str, Any]], ...]] = ()
    VERSION: ClassVar[int]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.VERSION = 1 + len(cls.UPCASTERS)
        if "TYPE" in vars(cls):
            EVENT_TYPES[cls.TYPE] = cls

    def subject(self) -> str:
        """What to look this event up by."""
        return ""

    def key(self) -> str | None:
        """Set where recording the same thing twice must leave one event."""
        return None


# --- Contracts and rules


class ContractAdopted(Event):
    TYPE = "contract.adopted"
    source: str
    text: str
    contract: Stored[Contract]
    default_currency: str  # the contract's, else the project's at the time, else XXX

    def subject(self) -> str:
        return self.source


class RulesAdopted(Event):
    TYPE = "rules.adopted"
    text: str
    rules: Stored[RuleSet]


class ModelsAdopted(Event):
    """The core models, all together, since they refer to one another."""

    TYPE = "models.adopted"
    texts: dict[str, str] = {}
    models: dict[str, Stored[ModelDefinition]] = {}


class SettingsSaved(Event):
    """Someone changed one of the project's YAML files."""

    TYPE = "settings.saved"
    file: str
    digest: str  # not the text, whose comments might hold a secret

    def subject(self) -> str:
        return self.file


# --- Files


class FileEvent(Event):
    delivery: int  # counts the project's landed files from 1

    def subject(self) -> str:
        return str(self.delivery)


class Sighting(Frozen):
    """How a file looked in the inbox, so that it is not read again while it stays the same."""

    path: str
    version: str
    modified_at: float
    inbox: str


class FileLanded(FileEvent):
    TYPE = "file.landed"
    source: str
    name: str
    size: int
    at: datetime  # later for each file than for the one before, though many are recorded at once
    sighting: Sighting | None  # None for a query's extract
    object: str | None  # None if it could not be fetched; a `file.parked` says why
    duplicate_of: int | None = None  # an earlier delivery of the same bytes
    moved: bool = False  # it is that very file, in the inbox of a source that was renamed

    def key(self) -> str:
        return str(self.delivery)


class FileSeen(FileEvent):
    """A landed file's times changed, though nobody sent it again."""

    TYPE = "file.seen"
    sighting: Sighting


class Total(Frozen):
    currency: str | None
    rows: int
    amount: Decimal


class StatedTotal(Frozen):
    label: str
    stated: Decimal
    found: Decimal


class StatedBalance(Frozen):
    """Where one statement of an account starts and ends, as far as its file says."""

    account: str | None
    currency: str | None
    opening: Decimal | None
    opened_on: date | None
    closing: Decimal | None
    closed_on: date | None


class StatedPeriod(Frozen):
    opened_on: date
    closed_on: date


class FileStaged(FileEvent):
    TYPE = "file.staged"
    read_with: str  # a digest of the contract's reading settings
    object: str
    rows: int
    held_rows: int = 0
    negative_rows: int = 0
    positive_rows: int = 0
    totals: tuple[Total, ...] = ()  # as written in the file
    unmoved_totals: tuple[Total, ...] = ()  # of the rows marked pending, cancelled or memo
    balances: tuple[StatedBalance, ...] = ()
    periods: tuple[StatedPeriod, ...] = ()
    stated_totals: tuple[StatedTotal, ...] = ()
    other_headers: tuple[str, ...] = ()
    headers_used: dict[str, str] = {}  # by field
    lost: tuple[str, ...] = ()  # the fields whose columns the contract names and the file lacks
    respelt: dict[str, str] = {}  # for another column's header, how earlier files spelt it
    drift: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # what the reader passed over, or took by convention
    shape: dict[str, tuple[str, ...]] | None = None  # of nested records: each path's kinds of value


class FileParked(FileEvent):
    TYPE = "file.parked"
    read_with: str
    reason: str
    object: str | None = None  # the rows that could be read, to recognise a resubmission by
    offers: tuple[Option, ...] = ()  # those that its reason names
    other_headers: tuple[str, ...] | None = None  # if its columns could be told


class FileSuperseded(FileEvent):
    """A later delivery is a resubmission of this parked one."""

    TYPE = "file.superseded"
    by: int


class FileRetried(FileEvent):
    TYPE = "file.retried"


# --- Sources


class SourceEvent(Event):
    source: str

    def subject(self) -> str:
        return self.source


class FilesSent(SourceEvent):
    """Who sent these, and in what order, which a bucket's clock is too coarse to keep."""

    TYPE = "source.files_sent"
    paths: tuple[str, ...]


class LandingTried(SourceEvent):
    """Recorded when the outcome differs from the last."""

    TYPE = "source.landing_tried"
    fault: str  # empty once it has cleared


class QueryRan(SourceEvent):
    TYPE = "source.query_ran"
    basis: str  # a digest of the query; a cursor value means nothing to another one
    started_from: str | None  # the cursor value that it looked back from; None if it read all
    reached: str | None
    delivery: int | None  # None if no row was new or changed


class QueryRewound(SourceEvent):
    """A person asks for the whole of the query's result to be read again."""

    TYPE = "source.query_rewound"


class FilesProfiled(SourceEvent):
    TYPE = "source.files_profiled"
    object: str
    bases: dict[int, str]  # for each delivery, a digest of what its profile was made from


# --- Decisions


class Decision(Event):
    reason: str = ""


class PaymentDecided(Decision):
    TYPE = "payment.decided"
    action: str  # names one of the classes in `model/deciding/kinds.py`
    payment: str  # its key, or else the name that the decision is about
    value: str | None = None  # such as the category, or the payout

    def subject(self) -> str:
        """Never a name, which may be sensitive."""
        return self.payment if re.match("p[0-9a-f]{16}", self.payment) else ""


class FileWithdrawn(Decision, FileEvent):
    TYPE = "file.withdrawn"


class FileDecided(Decision):
    """It is about a file's bytes, which may not have landed yet."""

    source: str
    name: str
    sha256: str
    restores: tuple[int, ...] = ()  # withdrawn deliveries of them, which it puts back in force


class FileDeclared(FileDecided):
    """A person says that it replaces other deliveries, or overlaps them, or else is new data."""

    TYPE = "file.declared"
    replaces: tuple[int, ...]
    overlaps: bool = False

    @property
    def relation(self) -> Literal["replaces", "overlaps", "new"]:
        return "replaces" if self.replaces else "overlaps" if self.overlaps else "new"


class FileOptionsGiven(FileDecided):
    TYPE = "file.options_given"
    options: Stored[FileOptions]


class DecisionUndone(Event):
    TYPE = "decision.undone"
    event: int
    reason: str = ""

    def subject(self) -> str:
        return str(self.event)

    def key(self) -> str:
        return str(self.event)


# --- Batches and models


class BatchRecorded(Event):
    object: str | None  # None if the stage looked and nothing had changed
    rows: int
    revised_rows: int  # how many of them replace or remove a row of an earlier batch
    whole: bool = False  # it revises every row there was, so readers need no earlier batch
    through: int  # the newest event that the stage had seen


class Comparison(Frozen):
    """How a delivery stands to the other files."""

    basis: str  # a digest of what it was worked out from
    outcome: Literal["new", "overlap", "correction", "unclear", "absent"]
    reason: str = ""
    offers: tuple[Option, ...] = ()  # those that its reason names
    corrects: tuple[int, ...] = ()
    group: int | None = None  # the first of the files that shared rows or keys tie it to


class PaymentsBatch(BatchRecorded):
    TYPE = "batch.payments"
    source: str  # empty if it is of several
    comparisons: dict[int, Comparison]


class NaturesBatch(BatchRecorded):
    TYPE = "batch.natures"
    basis: str  # a digest of the accounts that were known


class SuppliersBatch(BatchRecorded):
    TYPE = "batch.suppliers"


class LinksBatch(BatchRecorded):
    TYPE = "batch.links"


class VerdictsBatch(BatchRecorded):
    TYPE = "batch.verdicts"


class PredictionsBatch(BatchRecorded):
    TYPE = "batch.predictions"
    target_precision: float


class SchedulesBatch(BatchRecorded):
    basis: str  # a digest of the files and contracts that it was worked out from


class BudgetsBatch(SchedulesBatch):
    TYPE = "batch.budgets"


class RatesBatch(SchedulesBatch):
    TYPE = "batch.rates"


class BatchesMerged(Event):
    """One object with the rows of all the batches of a kind from event `first` to `last`."""

    TYPE = "batches.merged"
    kind: str
    object: str
    first: int
    last: int
    rows: int

    def subject(self) -> str:
        return self.kind


class SpotChecksBatch(BatchRecorded):
    TYPE = "batch.spot_checks"


class SuggestionsBatch(BatchRecorded):
    TYPE = "batch.suggestions"


class ModelTrained(Event):
    TYPE = "model.trained"
    purpose: str
    object: str | None  # None if nothing is left to learn from
    labels: int
    labels_digest: str
    adopted: bool = True
    evaluation: dict[str, Any] = {}

    def subject(self) -> str:
        return self.purpose


# --- Closed months


class ClosedFigure(Frozen):
    category: str
    currency: str
    payments: int
    amount: Decimal
    split: tuple[str, ...] = ()  # the keys of those of its payments that have several parts


class MonthClosed(Event):
    TYPE = "month.closed"
    month: str  # YYYY-MM
    through: int  # the project is frozen as of this event, the newest that the figures had seen
    figures: tuple[ClosedFigure, ...]  # so that finding restatements needs no past view
    reason: str = ""
    proposed_by: str = ""  # if so, this event's actor approved it

    def subject(self) -> str:
        return self.month

    def key(self) -> str:
        return self.month


class CloseProposed(Event):
    TYPE = "month.close_proposed"
    month: str
    figures: tuple[ClosedFigure, ...]
    reason: str = ""

    def subject(self) -> str:
        return self.month


# --- Upkeep


class ObjectsFreed(Event):
    """Earlier events point to these objects, but no report needs them, and they were deleted."""

    TYPE = "objects.freed"
    names: tuple[str, ...]


# --- The warehouse


class Applied(Frozen):
    table: str
    version: int
    kind: str
    sql: str


class WarehouseChanged(Event):
    TYPE = "warehouse.changed"
    platform: str
    run: str
    applied: tuple[Applied, ...]


class KeysGiven(Event):
    """Surrogate keys that a platform gave out, so that a rebuild can put the same ones back."""

    TYPE = "warehouse.keys_given"
    table: str  # with its platform and the types of its key
    object: str
    highest: int

    def subject(self) -> str:
        return self.table


class Exported(Event):
    """Every export that now exists, with a digest of what it was made from."""

    TYPE = "warehouse.exported"
    files: dict[str, str]


class WarehouseRequest(Event):
    """A person's request about the warehouse, which the next run carries out."""


class ChangesApproved(WarehouseRequest):
    TYPE = "warehouse.changes_approved"
    changes: tuple[str, ...]


class Backfilled(WarehouseRequest):
    TYPE = "warehouse.backfilled"
    run_date: date
    days: int | None
    models: tuple[str, ...]


# --- Alerts


class AlertRaised(Event):
    TYPE = "alert.raised"
    cause: str
    text: str
    page: str  # of the console
    channels: tuple[str, ...]


class AlertCleared(Event):
    """Its cause has gone, and would be news if it came back."""

    TYPE = "alert.cleared"
    cause: str


class AlertsSent(Event):
    """Recorded when the outcome differs from the channel's last."""

    TYPE = "alert.sent"
    channel: str
    alerts: tuple[int, ...]
    refusal: str  # empty if they were delivered

    def subject(self) -> str:
        return self.channel


# --- Runs and checks


class RunRequested(WarehouseRequest):
    TYPE = "run.requested"


class RunStarted(Event):
    TYPE = "run.started"
    run: str

    def subject(self) -> str:
        return self.run

    def key(self) -> str:
        return self.run


class RunFailed(Event):
    """One for each fault that stopped a part of the run."""

    TYPE = "run.failed"
    run: str
    fault: str = ""
    # Set in place of `fault` if the run could not start. A `fault` may quote a cell, and so may be
    # kept in the object store. This never is, since the store may be what the run was refused.
    refusal: str = ""

    @property
    def text(self) -> str:
        return self.fault or self.refusal

    def subject(self) -> str:
        return self.run

    def key(self) -> str:
        return f"{self.run}:{crc32(self.text.encode())}"


class MissingFile(Frozen):
    source: str
    name: str
    reason: str


class MissingStatement(Frozen):
    """An account's balance moved between one statement's end and the next one's start."""

    source: str
    account: str | None
    currency: str
    after_file: str
    closed_on: date
    closing: Decimal
    before_file: str
    opened_on: date
    opening: Decimal


class Conventions(Frozen):
    """The settings in pdq.yaml that figures rest on."""

    currency: str | None
    time_zone: str
    fiscal_year_starts: int

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)


class Published(Event):
    """The batches before this event balance. Readers see no batch that comes after it."""

    TYPE = "figures.published"
    # A new version, so that a pdq that knows nothing of methods refuses it.
    UPCASTERS = (lambda payload: payload | {"method": 1},)
    missing_files: tuple[MissingFile, ...] = ()
    missing_statements: tuple[MissingStatement, ...] = ()
    method: int = 1  # the version of the counting method that these figures are read by
    conventions: Conventions | None = None


class RunFinished(Event):
    """The whole graph ran, and the warehouse holds what it found."""

    TYPE = "run.finished"
    run: str
    started: int  # the run saw every decision before this event
    setup: str  # a digest of the settings and marts that it ran with

    def key(self) -> str:
        return self.run


class CheckRan(Event):
    TYPE = "check.ran"
    check: str
    run: str
    run_at: datetime
    severity: Severity
    state: Literal["completed", "failed"]
    result: Literal["pass", "fail"] | None  # None if it failed to run
    detail: str = ""
    failing_rows: int = 0
    sample: tuple[dict[str, str], ...] = ()
    object: str | None = None  # the failing rows as gzipped JSON Lines, if the sample lacks some
    trace: str = ""
    attempts: int = 1

    @property
    def needs_attention(self) -> bool:
        return self.state == "failed" or (self.result == "fail" and self.severity == "error")

    def subject(self) -> str:
        return self.check

    def key(self) -> str:
        return f"{self.check}@{self.run_at.isoformat()}"
