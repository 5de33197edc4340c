"""Links the payments that are new or affected, and records what changed."""

from pdq_assets.history.adopted import adopted_model, model_bytes
from pdq_assets.history.batches import LINKS, ROWS, changes_sql, record_batch, seen_through
from pdq_assets.history.blocks import InBlocks
from pdq_assets.history.events import DecisionUndone, ModelTrained, PaymentDecided, PaymentsBatch
from pdq_assets.history.journal import digest, happened, latest, record
from pdq_assets.history.view import View, open_view
from pdq_assets.linking.linker import find_links, train_linker
from pdq_assets.project.folder import Project
from resources.sql import count

PURPOSE = "links"
# A new model relinks every row, so it waits until there is this much more, or less, to learn from.
CHANGE_TO_RETRAIN = 0.25
FEWEST_NEW_DECISIONS = 10
DECISIONS_PER_PAYOUT = 0.002


def _link(project: Project) -> None:
    through = seen_through(project, LINKS)
    if not happened(project, PaymentsBatch, PaymentDecided, DecisionUndone, after=through):
        return
    with open_view(project, draft=True) as view:
        _lay_tables(view, through)
        model = _current_model(view)
        find_links(view.connection, model)
        record_batch(project, view.connection, LINKS, "found_links", through=view.seq)


def _lay_tables(view: View, through: int) -> None:
    """The tables that the linker reads."""
    changed = changes_sql(view.project, ROWS, after=through, until=view.seq)
    view.connection.execute(f"""
        CREATE TABLE current AS SELECT payment, role FROM recorded_rows WHERE standing = 'current';
        CREATE TABLE links_before AS
        SELECT *, "order" IN (SELECT payment FROM current WHERE role = 'orders')
            AND payout IN (SELECT payment FROM current WHERE role = 'payouts') AS is_current
        FROM recorded_links;
        CREATE OR REPLACE VIEW recorded_links AS
        SELECT * EXCLUDE (is_current) FROM links_before WHERE is_current;

        CREATE TABLE link_decisions AS
        SELECT payment AS "order", value AS payout, action = 'link' AS linked FROM decisions
        WHERE topic = 'link'
            AND payment IN (SELECT payment FROM current WHERE role = 'orders')
            AND value IN (SELECT payment FROM current WHERE role = 'payouts');

        CREATE TABLE fresh AS
        SELECT payment FROM {changed}
        UNION SELECT unnest(["order", payout]) FROM links_before WHERE NOT is_current
        UNION SELECT unnest([payment, value]) FROM decision_history
        WHERE topic = 'link' AND (event > {through} OR undone_by > {through});
    """)
    for role in ("orders", "payouts"):
        view.connection.execute(f"""
            CREATE VIEW {role} AS
            SELECT payment, id, paid_on, amount, currency, payee, description, account,
                payment IN (FROM fresh) AS fresh
            FROM recorded_rows WHERE role = '{role}' AND standing = 'current'
        """)


def _current_model(view: View) -> bytes | None:
    project, connection = view.project, view.connection
    adopted = adopted_model(project, PURPOSE)
    rows = {role: count(connection, role) for role in ("orders", "payouts")}
    labels = count(connection, "link_decisions")
    if adopted and not _is_stale(adopted.event, rows, labels):
        model = model_bytes(project, adopted)
        # A run that died between recording its model and its links is finished here.
        linked = latest(project, LINKS.event)
        is_new = not linked or linked.seq < adopted.seq
    else:
        model = train_linker(connection)
        is_new = bool(model or (adopted and adopted.event.object))
        if is_new:
            [decided] = connection.execute(
                'SELECT bit_xor(md5_number("order" || payout || linked))::VARCHAR'
                " FROM link_decisions"
            ).fetchall()
            trained = ModelTrained(
                purpose=PURPOSE,
                object=project.store.put_bytes(model, "models") if model else None,
                labels=labels,
                labels_digest=digest(decided),
                evaluation=rows,
            )
            record(project, trained)
    if is_new:
        connection.execute("CREATE OR REPLACE TABLE fresh AS SELECT payment FROM current")
    return model


def _is_stale(trained: ModelTrained, rows: dict[str, int], labels: int) -> bool:
    enough_decisions = max(
        FEWEST_NEW_DECISIONS,
        CHANGE_TO_RETRAIN * trained.labels,
        DECISIONS_PER_PAYOUT * rows["payouts"],
    )
    return abs(labels - trained.labels) >= enough_decisions or any(
        abs(now - trained.evaluation.get(role, 0))
        > CHANGE_TO_RETRAIN * trained.evaluation.get(role, 0)
        for role, now in rows.items()
    )


link_payments = InBlocks(lambda _: [], lambda _, block: block, lambda project, _: _link(project))
