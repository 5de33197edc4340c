"""Trains on verified orders, and records a predicted category for the rest."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from pdq_assets.history.adopted import adopted_model
from pdq_assets.history.batches import (
    LINKS,
    NATURES,
    PREDICTIONS,
    ROWS,
    SUPPLIERS,
    record_batch,
    seen_through,
)
from pdq_assets.history.events import (
    DecisionUndone,
    LinksBatch,
    NaturesBatch,
    PaymentDecided,
    PaymentsBatch,
    PredictionsBatch,
    SuppliersBatch,
    VerdictsBatch,
)
from pdq_assets.history.journal import happened, latest
from pdq_assets.model import touched
from pdq_assets.model.view import View, open_view
from pdq_assets.project.folder import Project
from pdq_assets.stages.blocks import Block, InBlocks, Outcome
from pdq_assets.stages.categories.evaluation import PURPOSE, Evaluation
from pdq_assets.stages.categories.orders import ORDERS, described, described_in_blocks
from pdq_assets.stages.categories.retraining import retrain_if_due
from pdq_assets.stages.categories.spot_checks import draw_spot_checks
from pdq_assets.stages.categories.suggesting import suggest_statuses
from pdq_resources.sql import count, parquet

if TYPE_CHECKING:
    import pyarrow as pa

    from pdq_assets.stages.categories.learning.training import CategoryModel

BLOCK_ROWS = 100_000

_INPUTS = (
    PaymentsBatch,
    NaturesBatch,
    SuppliersBatch,
    LinksBatch,
    VerdictsBatch,
    PaymentDecided,
    DecisionUndone,
)


@dataclass(frozen=True)
class Task:
    """What the blocks of one run have in common."""

    since: int  # predictions were right as of this event; 0 if none is
    through: int
    model: int
    model_object: str | None
    target_precision: float


def _plan(project: Project) -> list[Block]:
    """Work that fits in one block is done here and now."""
    last = latest(project, PredictionsBatch)
    precision = project.settings.target_precision
    since = last.event.through if last and last.event.target_precision == precision else 0
    if not happened(project, *_INPUTS, after=since):
        return []
    with open_view(project, draft=True) as view:
        view.connection.execute("CREATE TEMP TABLE natures AS FROM natures")  # it is read often
        retrain_if_due(view)
        suggest_statuses(view, since)
        model = adopted_model(project, PURPOSE)
        if model and last and model.seq > last.seq:
            since = 0
        seq, name = (model.seq, model.event.object) if model else (0, None)
        task = Task(since, view.seq, seq, name, precision)
        return _cut_or_score(view, task, Evaluation.of(model.event).columns if model else ())


def stale_scope(view: View, since: int) -> str:
    """A condition for the payments whose predictions may be outdated; all, with `since` at 0."""
    if not since:
        return "true"
    connection, read = view.connection, (ROWS, NATURES, SUPPLIERS, LINKS)
    changed = touched.since(view, since, read, topics=("correction", "supplier"))
    connection.execute(f"CREATE TABLE stale AS {changed}")
    # Any other decision leaves a prediction as it is, unless it settles whether one is needed.
    connection.execute(
        f"CREATE TABLE overlaid AS {touched.since(view, since, ())} EXCEPT FROM stale"
    )
    if count(connection, "overlaid"):
        is_overlaid = "payment IN (FROM overlaid)"
        connection.execute(f"""
            INSERT INTO stale FROM overlaid EXCEPT
            SELECT payment FROM {ORDERS} WHERE {is_overlaid} AND spelling IS NULL
                AND payment IN (SELECT payment FROM {PREDICTIONS.name} WHERE {is_overlaid})
        """)
    return "payment IN (FROM stale)" if count(connection, "stale") else "false"


def _cut_or_score(view: View, task: Task, columns: Sequence[str]) -> list[Block]:
    project, connection = view.project, view.connection
    scope = stale_scope(view, task.since)
    connection.execute(f"""
        CREATE TABLE to_score AS SELECT row_id, payment, spelling AS category FROM {ORDERS}
        WHERE {task.model_object is not None} AND spelling IS NULL AND {scope}
    """)
    payments = count(connection, "to_score")
    if payments > BLOCK_ROWS:
        parts = described_in_blocks(view, "FROM to_score", columns, BLOCK_ROWS)
        return [{"task": asdict(task), "payments": _stored(project, part)} for part in parts]
    if payments:
        predicted = _scored(project, task, described(view, "FROM to_score", columns))
        connection.register("predicted", predicted)
    _record(view, task, "predicted" if payments else None, scope)
    return []


def _work(project: Project, block: Block) -> Outcome:
    import pyarrow.parquet as pq

    with pq.ParquetFile(project.store.path(block["payments"])) as file:
        predicted = _scored(project, Task(**block["task"]), file.read(use_threads=False))
    return {"task": block["task"], "predictions": _stored(project, predicted)}


def _finish(project: Project, outcomes: Sequence[Outcome]) -> None:
    if not outcomes:
        return
    task = Task(**outcomes[0]["task"])
    if seen_through(project, PREDICTIONS) < task.through:
        files = parquet(project.store.path(outcome["predictions"]) for outcome in outcomes)
        with open_view(project, task.through, draft=True) as view:
            _record(view, task, files, stale_scope(view, task.since))


def _scored(project: Project, task: Task, payments: "pa.Table") -> "pa.Table":
    from pdq_assets.stages.categories.learning.predicting import predict_with

    model = _loaded(project.store.path(str(task.model_object)))
    return predict_with(model, payments, task.target_precision)


@lru_cache(maxsize=1)
def _loaded(model: Path) -> "CategoryModel":
    """Once for all the blocks. An object's name is its content's hash, so it is never stale."""
    from pdq_assets.stages.categories.learning.artefact import load

    return load(model.read_bytes())


def _stored(project: Project, rows: "pa.Table") -> str:
    """No event names the object, so `pdq compact` frees it."""
    import pyarrow.parquet as pq

    with project.scratch() as scratch:
        file = scratch / "block.parquet"
        with pq.ParquetWriter(file, rows.schema, use_dictionary=False) as writer:
            writer.write(rows)
        return project.store.put(file, "blocks")


def _record(view: View, task: Task, predicted: str | None, scope: str) -> None:
    """The batch marks the whole stage as done."""
    _loaded.cache_clear()
    nothing = PREDICTIONS.no_rows()
    new = f"(SELECT *, {task.model} AS model FROM {predicted})" if predicted else nothing
    kept = f"FROM {PREDICTIONS.name} WHERE NOT ({scope})"
    draw_spot_checks(view, f"(FROM {new} UNION ALL {kept})", task.since, task.through)
    record_batch(
        view.project,
        view.connection,
        PREDICTIONS,
        new,
        through=task.through,
        scope=scope,
        target_precision=task.target_precision,
    )


categorise_payments = InBlocks(_plan, _work, _finish)
