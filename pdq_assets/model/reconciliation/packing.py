"""The lines, packed for loading. The mart unpacks them, and decides nothing.

Most of a source's orders share one plain outcome, which is held once for the source. Lines that
passed their check are kept in a file, for the load and for later runs that change none of them.
"""

import shutil
from importlib.metadata import version
from pathlib import Path

import duckdb

from pdq_assets.history.batches import LINKS, NATURES, ROWS, SUPPLIERS, VERDICTS, table_sql
from pdq_assets.history.events import ContractAdopted, FileEvent
from pdq_assets.history.journal import digest, type_names
from pdq_assets.history.sensitive import masking_policy
from pdq_assets.model.currencies import assumed_currency
from pdq_assets.model.reconciliation.lines import TOTALS, reconcile
from pdq_assets.model.view import View
from pdq_resources.files import writing_whole
from pdq_resources.sql import count, literal, literals, parquet

PARTS = ("usual_lines", "unusual_lines", "payout_totals")

_IS_PLAIN = """role = 'orders' AND reason IS NULL AND paid_out = if(payouts = 0, 0, amount)
    AND settled = if(state IN ('settled', 'already paid'), amount, 0)"""
_PACKED = f"""
    WITH usual AS MATERIALIZED (
        SELECT source, state, payouts FROM lines WHERE {_IS_PLAIN} GROUP BY source, state, payouts
        QUALIFY row_number() OVER (PARTITION BY source ORDER BY count(*) DESC, state, payouts) = 1
    )
    SELECT 'unusual_lines' AS part, payment, amount, state, payouts, settled, paid_out, reason
    FROM lines LEFT JOIN usual USING (source, state, payouts)
    WHERE usual.source IS NULL OR NOT ({_IS_PLAIN})
    UNION ALL BY NAME SELECT 'usual_lines' AS part, * FROM usual
    UNION ALL BY NAME SELECT 'payout_totals' AS part, currency, paid_out FROM {TOTALS}
"""
# Decisions on these topics move no line.
_NO_BEARING = ("category", "category-name", "category-parent", "split", "duplicate")


def define_packed(view: View) -> None:
    """Makes the table `packed_lines`, whose column `part` is one of `PARTS`."""
    if is_kept(view):
        packed = f"FROM {parquet([_file(view)])}"
    else:
        reconcile(view)
        packed = _PACKED
    view.connection.execute(f"CREATE TABLE packed_lines AS {packed}")


def is_kept(view: View) -> bool:
    try:
        return count(view.connection, parquet([_file(view)])) > 0 and not _is_sensitive(view)
    except duckdb.Error:  # it is missing, or a crash cut it short
        return False


def keep(view: View) -> None:
    """Packs the table `lines` in place of any kept before. The caller holds the run lock."""
    file = _file(view)
    shutil.rmtree(file.parent, ignore_errors=True)
    if not _is_sensitive(view):
        with writing_whole(file) as partial:
            view.connection.execute(f"COPY ({_PACKED}) TO {literal(partial)} (FORMAT parquet)")


def _is_sensitive(view: View) -> bool:
    """Whether the lines may hold a sensitive value, which must not be written to the cache.

    They hold money, and their reasons quote ids and people's explanations.
    """
    policy = masking_policy(view.project)
    is_explained = count(view.connection, "decisions WHERE topic = 'explanation'")
    return policy.hides_money or "id" in policy.fields or bool(policy and is_explained)


def _file(view: View) -> Path:
    """Named by a digest of all that `reconcile` reads. Add any new input, or lines go stale."""
    project, until = view.project, view.batches_until
    tables = [table_sql(project, t, until) for t in (ROWS, NATURES, SUPPLIERS, LINKS, VERDICTS)]
    newest = project.log.read(type_names(FileEvent, ContractAdopted), until=until, last=1)
    decided = view.connection.execute(f"""
        SELECT bit_xor(hash(decisions, topic = 'link' AND event > {until})) FROM decisions
        WHERE topic NOT IN {literals(_NO_BEARING)}
    """).fetchall()
    setup = version("pdq"), view.method.version, assumed_currency(view)
    name = digest(tables, [each.hash for each in newest], decided, setup)
    return project.state / "cache" / "reconciliation" / f"{name}.parquet"
