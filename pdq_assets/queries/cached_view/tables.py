"""Turns the shared view into tables, and works later decisions into them by the same queries."""

from dataclasses import replace

from pdq_assets.history.batches import ROWS, TABLES
from pdq_assets.model.deciding.tables import extend_decisions
from pdq_assets.model.scope import Scope, narrowed
from pdq_assets.model.splits import splits_sql
from pdq_assets.model.suppliers import define_suppliers
from pdq_assets.model.touched import since
from pdq_assets.model.view import View, define_overlaid
from pdq_assets.queries.duplicates.findings import update_duplicates
from pdq_assets.queries.reports.tallies import correct_tallies, tally_all
from pdq_assets.queries.review.queue import define_queue, doubts_sql, groups_sql
from pdq_resources.sql import identifier


def hold(view: View) -> None:
    connection = view.connection
    recorded = [table.name for table in TABLES if table is not ROWS]
    for name in (*recorded, "recorded_spellings", "spellings", "suppliers", "splits"):
        connection.execute(f"""
            CREATE TABLE holding AS FROM {name};
            DROP VIEW {name};
            ALTER TABLE holding RENAME TO {name};
        """)
    connection.execute(f"CREATE TABLE held AS {_with_words(view, 'payments')}")
    overlaid = _overlaid(view)
    kept = {name: identifier(f"file_{name}" if name in overlaid else name) for name in ROWS.columns}
    columns = ", ".join(f"{held} AS {identifier(name)}" for name, held in kept.items())
    connection.execute(f"""
        INSERT INTO held ({", ".join(kept.values())}) FROM recorded_rows WHERE standing = 'parked';
        CREATE INDEX held_by_key ON held (payment);
        CREATE INDEX held_by_row ON held (row_id);
        CREATE OR REPLACE VIEW recorded_rows AS SELECT {columns} FROM held;
        CREATE OR REPLACE VIEW payments AS FROM held WHERE standing <> 'parked';
    """)
    define_queue(view)
    tally_all(view)


def take_in_decisions(view: View, after: int) -> bool:
    """Those from `after` to the view's event. Tells whether a category is now spelt otherwise."""
    connection = view.connection
    if not extend_decisions(view.project, connection, after, view.seq):
        return False
    view = replace(view)  # a copy, since `topics` is cached and has just changed
    define_overlaid(view)
    decided = f"SELECT topic FROM decision_history WHERE greatest(event, undone_by) > {after}"
    topics = {topic for (topic,) in connection.execute(f"{decided} GROUP BY ALL").fetchall()}
    if "supplier" in topics:
        define_suppliers(connection, view.topics, held=True)
    respelt = _update_spellings(view)
    connection.execute(f"""
        CREATE TEMP TABLE touched AS {since(view, after, (), respelt=respelt)};
        -- The queue asks about a link under its payout.
        INSERT INTO touched
        SELECT payout FROM recorded_links WHERE NOT accepted AND "order" IN (FROM touched)
        EXCEPT FROM touched;
    """)
    scope = narrowed(connection, "touched")
    changes = ", ".join(f"{name} = new.{name}" for name in map(identifier, _overlaid(view)))
    outdated = "(FROM payments WHERE row_id IN (SELECT row_id FROM fresh_payments))"
    connection.execute(f"""
        CREATE TEMP TABLE fresh_payments AS {_with_words(view, view.payments(scope))};
        CREATE TEMP TABLE outdated_allocations AS FROM {view.allocations(outdated)};
        CREATE OR REPLACE TABLE splits AS FROM {splits_sql(view.topics)};
        UPDATE held SET {changes} FROM fresh_payments AS new WHERE new.row_id = held.row_id;
    """)
    correct_tallies(view, "outdated_allocations", view.allocations("fresh_payments"))
    if topics - {"category", "link"}:
        update_duplicates(view, "fresh_payments")
    _update_queue(view, scope)
    return bool(respelt)


def _with_words(view: View, payments: str) -> str:
    searched = ", ".join(field.column for field in view.fields if "searched" in field.uses)
    return f"SELECT *, lower(concat_ws(' ', {searched})) AS words FROM {payments}"


def _overlaid(view: View) -> list[str]:
    """The columns that are not simply a recorded row's, so that a decision may change them."""
    held = [name for name, *_ in view.connection.execute("FROM held LIMIT 0").description]
    return [name for name in held if name not in ROWS.columns or f"file_{name}" in held]


def _update_spellings(view: View) -> list[str]:
    """Gives those that now stand for another category."""
    respelt = view.connection.execute(f"""
        CREATE TEMP TABLE spelt AS FROM spellings;
        CREATE OR REPLACE TABLE spellings AS {view.spellings()};
        SELECT spelling FROM spelt JOIN spellings USING (spelling)
        WHERE spelt <> spellings
    """)
    return [spelling for (spelling,) in respelt.fetchall()]


def _update_queue(view: View, scope: Scope) -> None:
    # A link decision changes the doubts about its payout's other orders too.
    is_touched = "(kind = 'duplicate' OR if(kind = 'link', payout, payment) IN (FROM touched))"
    is_regrouped = "likeness IN (FROM regrouped)"
    view.connection.execute(f"""
        CREATE TEMP TABLE new_doubts AS
        FROM ({doubts_sql(view, scope, "fresh_payments")}) WHERE {is_touched};
        CREATE TEMP TABLE regrouped AS
        SELECT likeness FROM doubts WHERE {is_touched} UNION SELECT likeness FROM new_doubts;
        DELETE FROM doubts WHERE {is_regrouped} AND {is_touched};
        INSERT INTO doubts FROM new_doubts;
        DELETE FROM doubt_groups WHERE {is_regrouped};
        INSERT INTO doubt_groups {groups_sql(is_regrouped)};
    """)
