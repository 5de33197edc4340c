"""The one query behind every report: recorded batches, overlaid with people's decisions."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from pdq_assets.history.batches import NATURES, TABLES, table_sql
from pdq_assets.history.conventions import conventions_of, written_conventions
from pdq_assets.history.events import Conventions, Published
from pdq_assets.history.journal import Entry, latest
from pdq_assets.model.categories import UNCATEGORISED, renamed_sql
from pdq_assets.model.corrections import corrected_cell, corrected_sql
from pdq_assets.model.deciding.tables import define_decisions
from pdq_assets.model.dimensions import fields_as_of
from pdq_assets.model.methods import Method, current_method, method_of
from pdq_assets.model.natures import NATURE, NO_NATURES, natures_sql
from pdq_assets.model.scope import WHOLE, Scope
from pdq_assets.model.splits import chosen_categories, splits_sql
from pdq_assets.model.suppliers import define_suppliers
from pdq_assets.project.fields import Fields
from pdq_assets.project.folder import Project
from pdq_resources.sql import Connection, connect, define, literal

# How many payments a group of allocations belongs to. A split one counts once in each group.
PAYMENT_COUNT = "count(*) - count(split) + count(DISTINCT split) FILTER (split IS NOT NULL)"


@dataclass(frozen=True)
class View:
    """The project as of one event.

    Its connection has the views `payments` (every row), `allocations` (their parts), `spending`
    (the allocations that count) and `links` (accepted and suggested), over `decisions` (those in
    force), `decision_history`, `natures` and the recorded tables. Stages read `corrected_rows`. The
    methods of those names give the same queries over another scope, as subqueries.
    """

    project: Project
    connection: Connection
    seq: int
    published: Entry[Published] | None
    method: Method
    fields: Fields
    draft: bool

    @property
    def batches_until(self) -> int:
        return self.seq if self.draft else self.published.seq if self.published else 0

    @cached_property
    def conventions(self) -> Conventions:
        if self.draft:
            return written_conventions(self.project)
        return conventions_of(self.project, self.published)

    @cached_property
    def topics(self) -> set[str]:
        """Those of the decisions in force. What only another topic needs is never planned."""
        found = self.connection.execute("SELECT DISTINCT topic FROM decisions").fetchall()
        return {topic for (topic,) in found}

    def corrected_rows(self, scope: Scope = WHOLE) -> str:
        return corrected_sql(scope.rows, self.fields, self.topics)

    def payments(self, scope: Scope = WHOLE) -> str:
        """Where a column is overlaid, the file's own value stays beside it as `file_NAME`.

        Of a transfer that arrived short, `amount` is the fee and `transferred` the rest.
        """
        method, (dimensions, refunded) = self.method, self._dimensions(scope)
        return f"""(
            SELECT
                overlaid.* EXCLUDE (
                    category, other, file_other, model_confidence, model_in_doubt, follows
                ),
                overlaid.category AS file_category,
                coalesce(supplied.supplier, counted_payee) AS supplier,
                coalesce(spelt.category, '{UNCATEGORISED}') AS category,
                coalesce(spelt.category_group, '{UNCATEGORISED}') AS category_group,
                if(category_by = 'model', model_confidence, NULL) AS confidence,
                CASE WHEN follows THEN false WHEN category_by = 'model' THEN model_in_doubt
                    ELSE category_by IS NULL AND {method.counts} END AS needs_review,
                {dimensions} file_other AS other
            FROM (
                SELECT r.* REPLACE (coalesce(found.fee, r.amount) AS amount),
                    r.amount - found.fee AS transferred,
                    {method.status_by} AS status_by, {method.status()} AS status,
                    {method.spelling} AS spelling, {method.category_by} AS category_by,
                    if(found.follows, found.paired_confidence, predicted.confidence)
                        AS model_confidence,
                    predicted.needs_review AS model_in_doubt,
                    {NATURE} AS nature, found.reason AS nature_reason, found.paired,
                    found.suspected, found.follows, r.amount < 0 AS is_credit,
                    found.event AS nature_event,
                    if(found.follows AND r.payee IS NOT DISTINCT FROM r.file_payee,
                        found.paired_payee, r.payee) AS counted_payee,
                    verdict.rule, said.event AS status_event,
                    coalesce(chosen.event, found.paired_choice_event) AS category_event
                FROM {self.corrected_rows(scope)} AS r
                LEFT JOIN {scope.natures} AS found ON found.payment = r.payment
                LEFT JOIN {scope.verdicts} AS verdict ON verdict.row_id = r.row_id
                LEFT JOIN {scope.predictions} AS predicted ON predicted.payment = r.payment
                LEFT JOIN (FROM {scope.decisions} WHERE topic = 'status') AS said
                    ON said.payment = r.payment
                LEFT JOIN {chosen_categories(scope.decisions)} AS chosen
                    ON chosen.payment = r.payment
                WHERE r.standing <> 'parked'
            ) AS overlaid
            LEFT JOIN {scope.spellings} AS spelt USING (spelling)
            LEFT JOIN (SELECT payee AS counted_payee, supplier FROM {scope.suppliers}) AS supplied
                USING (counted_payee)
            {refunded}
        )"""

    def _dimensions(self, scope: Scope) -> tuple[str, str]:
        """Their columns, and the join by which a refund takes those of what it undoes."""
        fields = self.fields.dimensions
        if not fields:
            return "", ""
        columns = (
            f"""coalesce(other[{literal(corrected_cell(field.name))}],
                if(follows, refunded.dimensions[{at}], NULL), {field.sql}) AS {field.column}, """
            for at, field in enumerate(fields, 1)
        )
        refunded = f"""LEFT JOIN (
            SELECT payment AS key, [{", ".join(field.sql for field in fields)}] AS dimensions
            FROM {self.corrected_rows()}
            WHERE standing <> 'parked'
                AND payment IN (SELECT paired FROM {scope.natures} WHERE follows)
        ) AS refunded ON refunded.key = overlaid.paired"""
        return "".join(columns), refunded

    def allocations(self, payments: str = "payments") -> str:
        """Each part has its payment's columns. `split` is the key of a payment that has several.

        A refund is under the payee of what it undoes, and keeps its own as `written_payee`.
        """
        dimensions = (
            f"coalesce(splits.dimensions[{literal(f.name.lower())}], {f.column}) AS {f.column}, "
            for f in self.fields.dimensions
        )
        return f"""(
            SELECT whole.* REPLACE (
                    {"".join(dimensions)}
                    coalesce(splits.category, whole.category) AS category,
                    coalesce(splits.category_group, whole.category_group) AS category_group,
                    coalesce(splits.amount, whole.amount) AS amount, counted_payee AS payee,
                    if(allocation > 1, NULL, transferred) AS transferred
                ),
                coalesce(allocation, 1) AS allocation, splits.payment AS split,
                whole.payee AS written_payee
            FROM {payments} AS whole LEFT JOIN splits ON splits.payment = whole.payment
        )"""

    def links(self, scope: Scope = WHOLE) -> str:
        settled = self.method.link_amount("o.amount", "p.amount")
        return f"""(
            SELECT pairs."order", pairs.payout, o.id AS order_id, p.id AS payout_id,
                coalesce(pairs.amount, if(o.currency = p.currency, {settled}, o.amount)) AS amount,
                pairs.linked_by, pairs.confidence, o.currency, pairs.reason, pairs.accepted,
                pairs.link_event
            FROM {overlaid_links(scope)} AS pairs
            JOIN {scope.rows} AS o
                ON o.payment = pairs."order" AND o.standing IN ('current', 'twin')
            JOIN {scope.rows} AS p ON p.payment = pairs.payout AND p.standing IN ('current', 'twin')
        )"""

    def spellings(self, recorded: str = "recorded_spellings") -> str:
        given = f"(FROM {recorded} UNION ALL SELECT category, (2, -1) FROM split_parts)"
        return renamed_sql(self.method.spellings.format(recorded=given))

    def supposing(self, verdicts: str) -> Scope:
        """The whole project, had the rules given these verdicts."""
        spellings = self.spellings(_recorded_spellings(verdicts))
        return Scope(natures=natures_sql(verdicts), verdicts=verdicts, spellings=spellings)


def overlaid_links(scope: Scope = WHOLE) -> str:
    """Whatever their rows' standing. A person's link has no `amount` until a run records it."""
    return f"""(
        SELECT "order", payout, found.amount,
            said.action IS NOT NULL OR found.accepted AS accepted,
            if(said.action IS NULL, found.linked_by, 'person') AS linked_by,
            if(said.action IS NULL, found.confidence, 1.0) AS confidence,
            if(said.action IS NULL, found.reason,
                coalesce(nullif(said.reason, ''), 'a person said so')) AS reason,
            said.event AS link_event
        FROM {scope.links} AS found FULL JOIN (
            SELECT payment AS "order", value AS payout, action, reason, event
            FROM {scope.decisions} WHERE topic = 'link'
        ) AS said USING ("order", payout)
        -- A person's recorded link goes as soon as the decision is undone.
        WHERE coalesce(said.action = 'link', found.linked_by <> 'person')
    )"""


@contextmanager
def open_view(project: Project, as_of: int | None = None, *, draft: bool = False) -> Iterator[View]:
    """Readers get whole runs only. A run sees its own batches, by today's method, with `draft`."""
    seq = project.log.head() if as_of is None else as_of
    with connect() as connection:
        yield define_view(project, connection, seq, draft=draft)


def define_view(project: Project, connection: Connection, seq: int, *, draft: bool = False) -> View:
    """Works in the connection's current schema, so that two moments can be set side by side."""
    published = latest(project, Published, until=seq)
    method = method_of(published)  # even a draft refuses figures from a newer pdq
    fields = fields_as_of(project, seq if draft else published.seq if published else 0)
    view = View(
        project, connection, seq, published, current_method() if draft else method, fields, draft
    )
    define_decisions(project, connection, seq)
    queries = {table.name: table_sql(project, table, view.batches_until) for table in TABLES} | {
        "recorded_spellings": _recorded_spellings(WHOLE.verdicts),
        "spellings": view.spellings(),
        "splits": splits_sql(view.topics),
        "payments": view.payments(),
        "allocations": view.allocations(),
        "spending": f"allocations WHERE {view.method.counts}",
        "links": view.links(),
    }
    _define_views(connection, queries)
    define_overlaid(view)
    define_suppliers(connection, view.topics)
    return view


def define_overlaid(view: View) -> None:
    """Makes `natures` and `corrected_rows`, whose queries depend on what has been decided."""
    is_recorded = table_sql(view.project, NATURES, view.batches_until) != NATURES.no_rows()
    natures = natures_sql() if is_recorded or "nature" in view.topics else NO_NATURES
    _define_views(view.connection, {"natures": natures, "corrected_rows": view.corrected_rows()})


def _define_views(connection: Connection, queries: Mapping[str, str]) -> None:
    for name, query in queries.items():
        # Binding each view here would cost more than most queries of them do.
        define(connection, f"CREATE OR REPLACE VIEW {name} WITH (DEFER_BINDING) AS FROM {query}")


def _recorded_spellings(verdicts: str) -> str:
    return f"""(
        SELECT category AS spelling, if(standing = 'current', (1, min(row_id)), (5, 0)) AS rank
        FROM recorded_rows GROUP BY category, standing
        UNION ALL SELECT DISTINCT category, (2, 0) FROM {verdicts}
        UNION ALL SELECT DISTINCT category, (4, 0) FROM recorded_predictions
    )"""
