"""Champion against challenger, on verified payments that neither model has learned from."""

from collections.abc import Sequence

import pyarrow as pa

from pdq_assets.model.view import View
from pdq_assets.stages.categories.evaluation import Trial
from pdq_assets.stages.categories.learning.artefact import load
from pdq_assets.stages.categories.learning.predicting import predict_with
from pdq_assets.stages.categories.learning.training import CategoryModel, train
from pdq_assets.stages.categories.orders import described, to_learn_from
from pdq_resources.sql import count

FEWEST_NEW_LABELS = 40
MOST_TRIED = 3_000


def run_trial(
    view: View, in_use: bytes, columns: Sequence[str], *, labels: str, learned: str
) -> Trial | None:
    """Tries both on the later half of the new labels, which the new model is trained without.

    Bad new labels would flatter the model that learned from their like. So half as many older
    payments are added, of those that were held out when the model in use was scored.
    """
    connection = view.connection
    new = f"(FROM {labels} ANTI JOIN {learned} USING (payment, category))"
    arrived = count(connection, new)
    if arrived < FEWEST_NEW_LABELS:
        return None
    tried = min(arrived // 2, MOST_TRIED)
    old = load(in_use)
    held = old.held_out
    scored = {"payment": held.payments, "category": held.verified, "predicted": held.predicted}
    connection.register("held", pa.table(scored, pa.schema((c, pa.string()) for c in scored)))
    connection.execute(f"""
        CREATE TABLE tried AS
        (
            SELECT row_id, payment, category, NULL AS predicted FROM {new}
            ORDER BY paid_on DESC, md5(payment) LIMIT {tried}
        ) UNION ALL (
            SELECT row_id, payment, category, predicted
            FROM held JOIN {labels} USING (payment, category)
            ORDER BY md5(payment) LIMIT {tried // 2}
        )
    """)
    taught = f"(FROM {labels} ANTI JOIN tried USING (payment))"
    challenger = train(*to_learn_from(view, taught, columns))
    payments = described(view, "FROM tried", columns)
    recorded = dict(connection.execute("SELECT payment, predicted FROM tried").fetchall())
    outcomes = [
        (new_guess == verified, (recorded[payment] or old_guess) == verified)
        for payment, verified, new_guess, old_guess in zip(
            payments["payment"].to_pylist(),
            payments["category"].to_pylist(),
            _guesses(challenger, payments),
            _guesses(old, payments),
            strict=True,
        )
    ]
    return Trial(
        payments=len(outcomes),
        only_new_right=outcomes.count((True, False)),
        only_old_right=outcomes.count((False, True)),
    )


def _guesses(model: CategoryModel, payments: pa.Table) -> list[str]:
    return list(predict_with(model, payments, target_precision=1)["category"].to_pylist())
