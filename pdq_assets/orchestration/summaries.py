"""What each stage shows of its result in Dagster, as plain values, and masked."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from pdq_assets.history.adopted import adopted_contracts, adopted_model
from pdq_assets.history.batches import BUDGETS, RATES, ROWS, SUGGESTIONS, RecordedTable, table_sql
from pdq_assets.history.deliveries import by_source, deliveries, other_headers
from pdq_assets.history.events import Decision, DecisionUndone, Event, PaymentsBatch, RunStarted
from pdq_assets.history.journal import digest, latest, replay, type_names
from pdq_assets.history.sensitive import masking_policy
from pdq_assets.model.view import View, open_view
from pdq_assets.project.folder import Project
from pdq_assets.project.masking import MaskingPolicy
from pdq_assets.project.money import by_currency
from pdq_assets.readers.result import OTHER_PREFIX, STAGED_COLUMNS
from pdq_assets.stages.categories.evaluation import PURPOSE, Evaluation
from pdq_resources.sql import connect, count
from pdq_resources.warehouses.definition import MASKED_TEXT

# A list of dictionaries is shown as a table. COLUMNS gives each column's type by its name.
Metadata = dict[str, Any]
ROW_COUNT, COLUMNS = "dagster/row_count", "dagster/column_schema"

# Above this, adding up the whole history would cost a day's run more than its own work.
MOST_ROWS_TOTALLED = 100_000


@dataclass(frozen=True)
class StageSummary:
    version: str  # changes whenever the data does
    metadata: Metadata


def version_after(project: Project, *kinds: type[Event]) -> str:
    """For data that only events of these kinds change."""
    return digest([event.hash for event in project.log.read(type_names(*kinds), last=1)])


def staged_summaries(sources: Iterable[str], project: Project) -> Iterator[StageSummary]:
    in_force = by_source(delivery for delivery in deliveries(project) if delivery.in_force)
    adopted, policy = adopted_contracts(project), masking_policy(project)
    for source in sources:
        known = in_force[source]
        files = [delivery.staged for delivery in known if delivery.staged]
        money: dict[str, Decimal] = defaultdict(Decimal)
        for delivery in known:
            usual = delivery.under(adopted[source]).default_currency
            for total in delivery.staged.totals if delivery.staged else ():
                money[total.currency or usual] += total.amount
        others = {OTHER_PREFIX + header: "VARCHAR" for header in other_headers(known)}
        metadata = {
            ROW_COUNT: sum(file.rows for file in files),
            COLUMNS: STAGED_COLUMNS | others,
            "total as written": _money(policy, money),
            "files staged": len(files),
            "files parked": len(known) - len(files),
        }
        yield StageSummary(digest([file.object for file in files]), metadata)


def schedules_summary(project: Project) -> StageSummary:
    tables = {"monthly budget figures": BUDGETS, "rates": RATES}
    with connect() as connection:
        rows = {name: count(connection, table_sql(project, each)) for name, each in tables.items()}
    return StageSummary(version_after(project, BUDGETS.event, RATES.event), rows)


def batch_summary(
    table: RecordedTable,
    label: str | None = None,
    joined_on: str | None = None,
    more: Callable[[View], Metadata] | None = None,
) -> Callable[[Project], StageSummary]:
    """For a stage that records `table`, whose rows are called `own`.

    Rows and money are totalled for each value of the expression `label`. The money is that of the
    `payment` for which `joined_on` holds, where the table has none.
    """
    # Decisions are laid over every table but the files' own rows, so they change its version.
    overlaid = () if table is ROWS else (Decision, DecisionUndone)

    def summarise(project: Project) -> StageSummary:
        run = latest(project, RunStarted)
        batches = replay(project, table.event, after=run.seq if run else 0)
        changed = {"rows recorded by this run": sum(batch.event.rows for batch in batches)}
        is_small = sum(b.event.rows for b in replay(project, PaymentsBatch)) <= MOST_ROWS_TOTALLED
        policy, own = masking_policy(project), f"{table_sql(project, table)} AS own"
        with connect() as connection:
            shown = {ROW_COUNT: count(connection, own), COLUMNS: table.columns}
            if label and is_small:
                if joined_on:
                    own += f" JOIN {table_sql(project, ROWS)} AS payment ON {joined_on}"
                amount = "own.amount" if "amount" in table.columns else "payment.amount"
                totals = connection.execute(
                    f"SELECT {label}, currency, count(*), coalesce(sum({amount}), 0) FROM {own}"
                    " GROUP BY ALL ORDER BY ALL"
                )
                shown |= _by_label(policy, totals.fetchall())
        if more:
            with open_view(project.masked(policy), draft=True) as view:
                shown |= more(view)
        version = version_after(project, table.event, PaymentsBatch, *overlaid)
        return StageSummary(version, changed | shown)

    return summarise


def _money(policy: MaskingPolicy, amounts: dict[str, Decimal]) -> str:
    return MASKED_TEXT if policy.hides_money else by_currency(amounts)


def _by_label(policy: MaskingPolicy, totals: Iterable[tuple[Any, ...]]) -> Metadata:
    rows: dict[str, int] = defaultdict(int)
    money: dict[str, dict[str, Decimal]] = defaultdict(dict)
    for label, currency, in_currency, amount in totals:
        rows[label] += in_currency
        money[label][currency] = amount
    return {
        **{f"{label}: rows": number for label, number in rows.items()},
        **{f"{label}: total": _money(policy, amounts) for label, amounts in money.items()},
    }


def model_scores(view: View) -> Metadata:
    suggested = count(view.connection, table_sql(view.project, SUGGESTIONS))
    about: Metadata = {"suggested changes of status": suggested}
    model = adopted_model(view.project, PURPOSE)
    if model is None or model.event.object is None:
        return about
    about |= {"model": model.seq, "model: verified payments": model.event.labels}
    scores = Evaluation.of(model.event).scores
    if scores is None:
        return about
    return about | {
        "model: held-out payments": scores.payments,
        "model: accuracy": scores.accuracy,
        "model: macro F-measure": scores.macro_f_measure,
        "model: F-measure by category": [
            {"category": name, **each.model_dump()} for name, each in scores.categories.items()
        ],
        "model: confusions": [confusion.model_dump() for confusion in scores.confusions],
    }
