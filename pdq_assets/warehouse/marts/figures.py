"""Keeps the loaded tables equal to the published figures, replacing only what the log changed."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from datetime import UTC
from importlib.metadata import version
from typing import Any

from pdq_assets.history.deliveries import deliveries
from pdq_assets.history.events import Decision, DecisionUndone, MonthClosed
from pdq_assets.history.journal import digest, type_names
from pdq_assets.model.currencies import assumed_currency
from pdq_assets.model.deciding.register import define_close_register, define_decision_register
from pdq_assets.model.reconciliation.lines import published_on
from pdq_assets.model.reconciliation.packing import PARTS, define_packed
from pdq_assets.model.scope import WHOLE, Scope, narrowed
from pdq_assets.model.touched import rows_written, since
from pdq_assets.model.view import View, define_view
from pdq_assets.project.folder import Project
from pdq_assets.warehouse.marts.slices import payment_slices
from pdq_assets.warehouse.marts.sums import define_sums
from pdq_assets.warehouse.modelling.payment_views import PAYMENTS
from pdq_resources.errors import PdqError
from pdq_resources.sql import MONEY, Connection, identifier, literals
from pdq_resources.warehouses.definition import LOADED, TableDefinition
from pdq_resources.warehouses.registry import Registry

CHANGES = f"{LOADED}.changes"
# Past this share of the rows, replacing them one by one costs more than loading all.
MOST_CHANGED = 0.25
ALWAYS_FEW = 10_000

_CASTS = {"text": "VARCHAR", "integer": "BIGINT", "decimal": MONEY, "float": "DOUBLE"}
_QUERIES = {
    "payments": """
        SELECT payments.* EXCLUDE (other), file AS file_name, row AS row_in_file,
            if(cardinality(other) > 0, to_json(other), NULL) AS other,
            row_id AS "__rowId", delivery AS "__fileKey", landings.at AS "__loadedAt"
        FROM {} AS payments JOIN landings USING (delivery)
    """,
    "links": 'SELECT *, "order" AS order_key, payout AS payout_key FROM {} WHERE accepted',
    "splits": "FROM splits",
    "closes": "FROM close_register",
    "decisions": "FROM decision_register",
    **{part: f"FROM packed_lines WHERE part = '{part}'" for part in PARTS},
    "month_end": "FROM month_end",
    "totals": "FROM totals",
    "changes": "FROM touched",
    "publication": "FROM publication",
}
# The column by which a table's rows belong to a payment. The other tables are loaded whole.
_PAYMENT_OF = {"payments": "payment", "links": "order_key"}

State = Mapping[str, Any]


def load_figures(project: Project, registry: Registry, tables: Sequence[TableDefinition]) -> None:
    session = registry.session
    with project.warehouse.workbench(session) as bench:
        view = define_view(project, bench, project.log.head())
        if view.published is None:
            raise PdqError("Nothing has been published yet", remedy="Run `pdq run`.")
        held = _held(view, registry, tables)
        by_people = type_names(Decision, DecisionUndone, MonthClosed)
        decided = project.log.read(by_people, until=view.seq, last=1)
        moment: dict[str, Any] = {
            "published": view.published.seq,
            "decided": decided[0].seq if decided else 0,
        }
        if held and moment.items() <= held.items():
            return
        bench.execute(
            "CREATE TABLE publication (event, published_on, assumed_currency) AS SELECT ?, ?, ?",
            [view.published.seq, published_on(view), assumed_currency(view)],
        )
        state = moment | {"basis": _basis(view, moment), "spellings": _fix_spellings(bench)}
        with _joins_as_written(bench):
            define_sums(view)
        define_packed(view)
        _define_landings(project, bench)
        scope = _scope_of_changes(view, held, state) if held else WHOLE
        is_partial = scope is not WHOLE
        # The marts' tests may then leave out the rows that passed before.
        state["follows"] = digest(held) if held and is_partial else None
        if not is_partial:
            bench.execute("CREATE TABLE touched (payment VARCHAR)")
        define_close_register(project, bench, view.seq)
        loaded_until = _event(held) if held and is_partial else 0
        define_decision_register(project, bench, loaded_until, view.seq)
        wanted = {table.id: _define_wanted(view, scope, table) for table in tables}
        with session.transaction("load"), project.scratch() as scratch:
            # Where there is no transaction, a load that breaks is thus done afresh next time.
            registry.forget_loads(table.id for table in tables)
            for table in sorted(tables, key=lambda table: table.id != CHANGES):
                _let_go(registry, table, is_partial=is_partial)
                with _joins_as_written(bench) if table.id == PAYMENTS else nullcontext():
                    for relation in wanted[table.id]:
                        project.warehouse.load_from(session, table, bench, relation, scratch)
            registry.save_loads(
                {table.id: state if table.id == PAYMENTS else True for table in tables}
            )


@contextmanager
def _joins_as_written(bench: Connection) -> Iterator[None]:
    """`payments` names its widest table first. DuckDB misjudges its size, and would hash it."""
    bench.execute("SET GLOBAL disabled_optimizers = 'join_order,build_side_probe_side'")
    try:
        yield
    finally:
        bench.execute("RESET GLOBAL disabled_optimizers")


def _held(view: View, registry: Registry, tables: Sequence[TableDefinition]) -> State | None:
    """What the last load recorded, if this one can start from it."""
    if not all(table.id in registry.loads for table in tables):
        return None
    held: State = registry.loads[PAYMENTS]
    return held if held.get("basis") == _basis(view, held) else None


def _basis(view: View, moment: State) -> str:
    """A log that was put back from a backup has other events under the same numbers."""
    newest = view.project.log.read([], until=_event(moment), last=1)
    settings = view.conventions.model_dump()
    dimensions = [field.sql for field in view.fields.dimensions]
    setup = _QUERIES, version("pdq"), view.method.version, settings, dimensions
    return digest([each.hash for each in newest], setup)


def _event(moment: State) -> int:
    """The newest that had a bearing on a load."""
    return int(max(moment["published"], moment["decided"]))


def _fix_spellings(bench: Connection) -> dict[str, str]:
    """Works them out once, from all the rows. Gives those that are not their category's own.

    They are given as digests, since categories may be sensitive.
    """
    bench.execute("CREATE TABLE all_spellings AS FROM spellings")
    bench.execute("CREATE OR REPLACE VIEW spellings AS FROM all_spellings")
    others = "FROM spellings WHERE spelling <> category OR category <> category_group"
    return {digest(spelling): digest(now) for spelling, *now in bench.execute(others).fetchall()}


def _define_landings(project: Project, bench: Connection) -> None:
    known = deliveries(project)
    times = (d.landed_at.astimezone(UTC).replace(tzinfo=None).isoformat() for d in known)
    bench.execute(f"""
        CREATE TABLE landings AS
        SELECT unnest({[delivery.number for delivery in known]}::BIGINT[]) AS delivery,
            unnest({literals(times)}::TIMESTAMP[]) AS "at"
    """)


def _scope_of_changes(view: View, held: State, state: State) -> Scope:
    """With the table `touched`; or the whole, if so much has changed that all is to be loaded."""
    bench = view.connection
    [(rows,)] = bench.execute("SELECT coalesce(sum(payments), 0) FROM totals").fetchall()
    if rows_written(view, _event(held)) > max(ALWAYS_FEW, rows * MOST_CHANGED):
        return WHOLE
    moved = {spelling for spelling, _ in held["spellings"].items() ^ state["spellings"].items()}
    spellings = bench.execute("SELECT spelling FROM spellings").fetchall() if moved else []
    respelt = [spelling for (spelling,) in spellings if digest(spelling) in moved]
    bench.execute(f"CREATE TABLE touched AS {since(view, _event(held), respelt=respelt)}")
    return narrowed(bench, "touched", shared=True)


def _define_wanted(view: View, scope: Scope, table: TableDefinition) -> list[str]:
    """Makes the views that hold the rows to load, and gives their names."""
    dimensions = view.fields.dimensions if table.id == PAYMENTS else ()
    held_as = {field.name.lower(): field.column for field in dimensions}
    values = ", ".join(
        f"{held_as.get(column.name, name)}::{_CASTS.get(column.type, column.type)} AS {name}"
        for column in table.columns
        for name in [identifier(column.name)]
    )
    query = f"SELECT {values} FROM ({_QUERIES[table.name]})"
    if scope is not WHOLE and table.name in _PAYMENT_OF:
        query += f" WHERE {_PAYMENT_OF[table.name]} IN (FROM touched)"
    inputs = payment_slices(view, scope) if table.id == PAYMENTS else [view.links(scope)]
    views = {f"wanted_{table.name}_{at}": query.format(each) for at, each in enumerate(inputs)}
    for name, each in views.items():
        view.connection.execute(f"CREATE VIEW {name} AS {each}")
    return list(views)


def _let_go(registry: Registry, table: TableDefinition, *, is_partial: bool) -> None:
    if is_partial and table.name == "decisions":  # it only grows
        return
    sql = registry.sql
    statement = f"DELETE FROM {sql.qualified(table)}"
    if is_partial and table.name in _PAYMENT_OF:
        changes = f"SELECT {sql.quoted('payment')} FROM {sql.qualified(CHANGES)}"
        statement += f" WHERE {sql.quoted(_PAYMENT_OF[table.name])} IN ({changes})"
    registry.session.run(statement, "delete", table.id)
