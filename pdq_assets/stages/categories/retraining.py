"""When to train again, and whether the new model takes over."""

from collections.abc import Sequence
from typing import NamedTuple

from pdq_assets.history.adopted import adopted_model, model_bytes
from pdq_assets.history.batches import ROWS, changes_sql
from pdq_assets.history.events import FileWithdrawn, ModelTrained
from pdq_assets.history.journal import digest, happened, latest, record
from pdq_assets.model.view import View, open_view
from pdq_assets.project.folder import messages
from pdq_assets.stages.categories.columns import telling_columns
from pdq_assets.stages.categories.evaluation import PURPOSE, Evaluation, Trial, score
from pdq_assets.stages.categories.learning.version import VERSION
from pdq_assets.stages.categories.orders import (
    LABELS,
    ORDERS,
    SAMPLED,
    sample_orders,
    to_learn_from,
)
from pdq_resources.memory import release_memory
from pdq_resources.sql import count

# Up to these sizes training and predicting again is cheap, so any change of labels is enough.
SMALL_LABELS = 5_000
SMALL_ORDERS = 20_000
ENOUGH_SHARE = 0.05
ENOUGH_DECISIONS = 25

_CHECKSUM = """
SELECT bit_xor(md5_number(concat_ws(' ', payment, category, nullif(supplier, payee))))
FROM labels LEFT JOIN suppliers USING (payee)
"""


class LabelCounts(NamedTuple):
    orders: int
    labels: int
    decided: int  # labels that people set since the last training


def retrain_if_due(view: View) -> None:
    project, connection = view.project, view.connection
    last, adopted = latest(project, ModelTrained, subject=PURPOSE), adopted_model(project, PURPOSE)
    in_labels, tally = _count_labels(view, Evaluation.of(last.event).through if last else 0)
    labels, unverified = tally.labels, min(tally.orders - tally.labels, SAMPLED)
    if not (labels or last):
        return
    in_use = Evaluation.of(adopted.event) if adopted and adopted.event.object else None
    # A model that cannot be read, or gives a category that no label has any more, has to go.
    must_go = in_use and (in_use.format != VERSION or set(in_use.known_categories) - in_labels)
    outgrown = last and in_use and _is_outgrown(last.event, unverified)
    if must_go:
        in_use = None
    elif last and in_use and not outgrown and not _enough_changed(view, last.event, tally):
        return
    connection.execute(f"CREATE TABLE labels AS FROM {LABELS}")
    [(checksum,)] = connection.execute(_CHECKSUM).fetchall()
    is_same = digest(checksum) == (last.event.labels_digest if last else digest(None))
    if is_same and not must_go and not outgrown:
        return
    trial = name = None
    evaluation = Evaluation(format=VERSION, through=view.seq, unverified=unverified)
    if labels:
        if labels > SMALL_LABELS:
            messages.info("Learning categories from %s verified payments.", f"{labels:,}")
        sample_orders(connection)
        columns = telling_columns(view)
        evaluation = evaluation.model_copy(update={"columns": columns})
        # A column that turned out to restate the label would win the trial for the old model.
        if in_use and {*in_use.columns} <= {*columns} and (model := model_bytes(project, adopted)):
            trial = _try_against(view, model, in_use.through, columns)
        if trial is None or not trial.is_worse:
            name, evaluation = _train(view, evaluation)
        release_memory()
    event = ModelTrained(
        purpose=PURPOSE,
        object=name,
        labels=labels,
        labels_digest=digest(checksum),
        adopted=trial is None or not trial.is_worse,
        evaluation=evaluation.model_copy(update={"trial": trial}).model_dump(),
    )
    record(project, event)


def _count_labels(view: View, since: int) -> tuple[set[str], LabelCounts]:
    """The categories that labels have, and the counts, in one pass over the orders."""
    [(categories, *counts)] = view.connection.execute(f"""
        SELECT list(category) FILTER (category IS NOT NULL), sum(orders), sum(labels), sum(decided)
        FROM (
            SELECT category, count(*) AS orders, count(category) AS labels,
                count(*) FILTER (category_event > {since}) AS decided
            FROM {ORDERS} LEFT JOIN spellings USING (spelling) GROUP BY category
        )
    """).fetchall()
    return set(categories or ()), LabelCounts(*(number or 0 for number in counts))


def _is_outgrown(last: ModelTrained, unverified: int) -> bool:
    """Whether it saw too few unverified payments to tell commonplace words and leaking columns."""
    then = Evaluation.of(last)
    first_arrived = bool(then.columns and unverified and not then.unverified)
    return first_arrived or last.labels + unverified > 2 * (last.labels + then.unverified)


def _enough_changed(view: View, last: ModelTrained, tally: LabelCounts) -> bool:
    connection, since = view.connection, Evaluation.of(last).through
    if tally.labels <= SMALL_LABELS and tally.orders <= SMALL_ORDERS:
        return True
    written = changes_sql(view.project, ROWS, after=since, until=view.seq)
    arrived = count(connection, f"{written} WHERE category IS NOT NULL AND standing = 'current'")
    changed = max(tally.decided + arrived, abs(tally.labels - last.labels))
    return (
        tally.decided >= ENOUGH_DECISIONS
        or changed >= ENOUGH_SHARE * last.labels
        or _taken_back(view, since)
    )


def _taken_back(view: View, since: int) -> bool:
    """Whether people have since taken back what may have been a label at that event."""
    undone = f"topic = 'category' AND event <= {since} AND undone_by > {since}"
    return count(view.connection, f"decision_history WHERE {undone}") > 0 or happened(
        view.project, FileWithdrawn, after=since, until=view.seq
    )


def _try_against(view: View, model: bytes, since: int, columns: Sequence[str]) -> Trial | None:
    """None if there is nothing to compare on, or the model in use must go however good it is."""
    from pdq_assets.stages.categories.trial import run_trial

    with open_view(view.project, since, draft=True) as then:
        query = f"SELECT payment, category FROM {LABELS}"
        view.connection.register("learned", then.connection.sql(query).to_arrow_table())
    lost = "learned ANTI JOIN labels USING (payment, category)"
    if _taken_back(view, since) and count(view.connection, lost):
        return None
    return run_trial(view, model, columns, labels="labels", learned="learned")


def _train(view: View, evaluation: Evaluation) -> tuple[str, Evaluation]:
    from pdq_assets.stages.categories.learning.artefact import save
    from pdq_assets.stages.categories.learning.training import train

    orders = to_learn_from(view, "labels", evaluation.columns)
    release_memory()
    model = train(*orders)
    release_memory()
    found = {
        "known_categories": tuple(model.categories),
        "scores": score(model.held_out.verified, model.held_out.predicted),
    }
    return view.project.store.put_bytes(save(model), "models"), evaluation.model_copy(update=found)
