"""The one list of stages. Dagster makes an asset of each, and `recount` calls them in turn."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from pdq_assets.history.adopted import adopted_contracts
from pdq_assets.history.batches import LINKS, NATURES, PREDICTIONS, ROWS, SUPPLIERS, VERDICTS
from pdq_assets.history.events import RunStarted
from pdq_assets.history.journal import MACHINE, Entry
from pdq_assets.orchestration.summaries import (
    StageSummary,
    batch_summary,
    model_scores,
    schedules_summary,
)
from pdq_assets.orchestration.upgrading import publish_and_explain
from pdq_assets.project import sharing
from pdq_assets.project.contract import slug
from pdq_assets.project.folder import Project
from pdq_assets.stages.actuality.columns_read import columns_read
from pdq_assets.stages.actuality.stage import decide_statuses
from pdq_assets.stages.categories.stage import categorise_payments
from pdq_assets.stages.checks.running import check_groups, run_checks
from pdq_assets.stages.landing.contracts import adopt_contracts
from pdq_assets.stages.landing.intake import land_sources
from pdq_assets.stages.linking.stage import link_payments
from pdq_assets.stages.natures.stage import find_natures
from pdq_assets.stages.payments.stage import identify_payments
from pdq_assets.stages.schedules.stage import record_schedules
from pdq_assets.stages.staging.stage import stage_files
from pdq_assets.stages.suppliers.stage import resolve_suppliers

# What a recount's check records give as their run, since Dagster has no run of it.
RECOUNT = "recount"
LANDED, STAGED = "landed", "staged"  # each has an asset for every source
_SAME_PAYMENT = "own.payment = payment.payment"


@dataclass(frozen=True)
class Stage:
    asset: str  # its key, with `/` between the parts
    description: str
    run: Callable[[Project], object]  # an `InBlocks` is shared out among workers
    reads: Collection[str]  # assets
    summary: Callable[[Project], StageSummary]
    news: str  # for the terminal, when it starts
    group: str = "payments"
    kinds: Collection[str] = ("duckdb", "parquet")
    queue: sharing.Stage | None = None  # its name under `workers.queues`


def landed_asset(source: str) -> str:
    return f"{LANDED}/{slug(source)}"


def staged_asset(source: str) -> str:
    return f"{STAGED}/{slug(source)}"


def _identify_payments(project: Project) -> None:
    identify_payments(project, columns_read(project))


def stages(sources: Iterable[str]) -> list[Stage]:
    """From staged files to figures that are ready to publish, each after those that it reads."""
    staged = [staged_asset(source) for source in sources] or ["contracts"]
    return [
        Stage(
            "payments",
            "Every staged row with its payment's key, and whether a file repeats or corrects it.",
            _identify_payments,
            reads=staged,
            summary=batch_summary(ROWS, "role || ', ' || standing"),
            news="Identifying payments",
        ),
        Stage(
            "budgets_and_rates",
            "The budget lines and exchange rates that are in force.",
            record_schedules,
            reads=staged,
            summary=schedules_summary,
            news="Taking in budgets and rates",
        ),
        Stage(
            "natures",
            "The rows that are transfers or refunds, or in which no money moved, with the reason.",
            find_natures,
            reads=["payments"],
            summary=batch_summary(NATURES, "coalesce(nature, 'in doubt')", _SAME_PAYMENT),
            news="Finding transfers and refunds",
        ),
        Stage(
            "suppliers",
            "The supplier that each spelling of a payee stands for.",
            resolve_suppliers,
            reads=["natures"],
            summary=batch_summary(SUPPLIERS),
            news="Grouping suppliers",
        ),
        Stage(
            "links",
            "Which payouts settle which orders, with each link's reason and confidence.",
            link_payments,
            reads=["natures"],
            summary=batch_summary(
                LINKS, "if(accepted, 'accepted', 'suggested')", 'own."order" = payment.payment'
            ),
            news="Linking orders and payouts",
            queue="linking",
        ),
        Stage(
            "actuality_status",
            "Whether each payment counts, and why: a person, a repeat, a rule or the default.",
            decide_statuses,
            reads=["natures", "rules"],
            summary=batch_summary(
                VERDICTS,
                "role || if(included, ', kept', ', cut') || ' by the rules'",
                "own.row_id = payment.row_id AND standing = 'current'",
            ),
            news="Applying rules",
            group="actuality",
        ),
        Stage(
            "categorised_payments",
            "Each payment's category: a person's, else its file's, else a rule's, else the"
            " model's.",
            categorise_payments,
            reads=["actuality_status", "links", "suppliers"],
            summary=batch_summary(
                PREDICTIONS,
                "if(needs_review, 'predicted, for review', 'predicted')",
                _SAME_PAYMENT,
                more=model_scores,
            ),
            news="Categorising",
            group="categories",
            kinds=["lightgbm", "parquet"],
            queue="categories",
        ),
    ]


def take_in_files(project: Project) -> None:
    """From the inbox as far as giving each row its payment. Publishes nothing."""
    with project.run_lock():
        land_sources(project, adopt_contracts(project).current)
        stage_files(project)
        _identify_payments(project)


def run_stages(project: Project) -> None:
    """The caller holds the run lock."""
    stage_files(project)
    for stage in stages(adopted_contracts(project)):
        stage.run(project)


def recount(project: Project) -> None:
    """Checks and publishes what follows from the files and rules already in the log.

    A withdrawal changes which rows of other files stand, which no overlay on a query can show.
    """
    with project.run_lock():
        # Not recorded: the log's runs are those that go on to the warehouse.
        run = Entry(project.log.head(), datetime.now(UTC), MACHINE, RunStarted(run=RECOUNT))
        run_stages(project)
        for checks in check_groups(adopted_contracts(project).values()).values():
            if not any(check.modelled_tables for check in checks):  # those wait for a run
                run_checks(project, checks, run)
        publish_and_explain(project)
