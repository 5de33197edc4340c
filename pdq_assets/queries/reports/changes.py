"""What moved the report since an earlier moment, by category and cause, down to the payments."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from pdq_assets.model.query import EVERYTHING as WHOLE_PROJECT
from pdq_assets.model.query import Query
from pdq_assets.model.view import View
from pdq_assets.queries.reports.attribution import CAUSES, attribute
from pdq_assets.queries.reports.lines import require_budget
from pdq_assets.queries.reports.narrowed_movements import NARROWED_CAUSES, narrow_movements
from pdq_assets.queries.reports.totals import Figure, added_up
from pdq_resources.errors import UsageError
from pdq_resources.sql import literal, literals

EVERY_CAUSE = (*CAUSES, *NARROWED_CAUSES)
_BY_CAUSE = f"list_position({literals(EVERY_CAUSE)}, cause)"


class Change(NamedTuple):
    category: str
    currency: str
    cause: str
    payments: int  # the change in their number, so a corrected amount adds none
    amount: Decimal
    affected: int  # how many payments are behind the line


@dataclass(frozen=True)
class Selection:
    category: str | None = None
    currency: str | None = None
    cause: str | None = None
    month: str | None = None
    without: tuple[Change, ...] = ()

    def condition(self) -> str:
        chosen = (
            f"lower({column}) = lower({literal(value)})"
            for column, value in vars(self).items()
            if isinstance(value, str)
        )
        others = (f"[category, currency, cause] <> {literals(line[:3])}" for line in self.without)
        return " AND ".join(["true", *chosen, *others])


EVERYTHING = Selection()


class Changes:
    """Lives on the view's connection, which holds one comparison at a time."""

    def __init__(self, view: View, since: int, query: Query = WHOLE_PROJECT) -> None:
        """The lines' `category` holds whatever the query is by."""
        if query.by[1:]:
            raise UsageError("Changes are by one name", remedy="Narrow them with --where.")
        if since > view.seq:
            raise UsageError(
                f"The changes would start at event {since}, which is later than event {view.seq}",
                remedy="Give the earlier moment as --since.",
            )
        if query.compare == "budget":
            require_budget(view, query)
        elif query.compare:
            raise UsageError("Changes are of spending, or of its difference from the budget")
        self._connection = view.connection
        attribute(view, since)
        is_whole = query == WHOLE_PROJECT
        self._movements = "movements" if is_whole else narrow_movements(view, since, query)

    def lines(self, selection: Selection = EVERYTHING) -> list[Change]:
        rows = self._connection.execute(f"""
            SELECT category, currency, cause, sum(payments), sum(amount), count(payment)
            FROM {self._netted(selection)} GROUP BY 1, 2, 3 ORDER BY currency, category, {_BY_CAUSE}
        """)
        return [Change(*row) for row in rows.fetchall()]

    def totals(self, selection: Selection = EVERYTHING) -> dict[tuple[str, str], Figure]:
        """By currency and cause. A split payment is on several lines, but is one."""
        rows = self._connection.execute(f"""
            SELECT currency, cause, sum(payments), sum(amount) FROM (
                SELECT payment, leg, currency, cause, payments, sum(amount) AS amount
                FROM {self._movements} WHERE {selection.condition()} GROUP BY ALL
            ) GROUP BY ALL ORDER BY ALL
        """)
        return {(code, cause): Figure(*figure) for code, cause, *figure in rows.fetchall()}

    def currency_totals(self, selection: Selection = EVERYTHING) -> dict[str, Figure]:
        """For the currencies that have lines."""
        listed = {line.currency for line in self.lines(selection)}
        totals = self.totals(selection).items()
        return added_up((code, figure) for (code, _), figure in totals if code in listed)

    def affected(self) -> dict[tuple[str, str], int]:
        """By currency and cause. A payment that changed category is on two lines, but is one."""
        rows = self._connection.execute(f"""
            SELECT currency, cause, count(DISTINCT payment) FROM {self._netted(EVERYTHING)}
            GROUP BY ALL
        """)
        return {(currency, cause): number for currency, cause, number in rows.fetchall()}

    def payments_sql(self, selection: Selection = EVERYTHING, page: str = "") -> str:
        """Each line's payments, the most money first. They add up to their line.

        `page` is a LIMIT clause.
        """
        facts = ("source", "id", "paid_on", "payee", "description")
        latest = (f"if(now.payment IS NULL, gone.{name}, now.{name}) AS {name}" for name in facts)
        states = ", ".join(
            f"{side}.{name} AS {name}_{moment}"
            for name in ("status", "category", "amount")
            for side, moment in {"was": "before", "now": "after"}.items()
        )
        order = f"""moved.currency, abs(moved.amount) DESC, moved.payment, moved.amount,
            moved.category, {_BY_CAUSE}"""
        return f"""
            WITH moved AS MATERIALIZED (
                FROM {self._netted(selection)} AS moved ORDER BY {order} {page}
            ),
            now AS MATERIALIZED (
                SELECT payment, status, category, amount, {", ".join(facts)}
                FROM main.payments SEMI JOIN moved USING (payment)
            ),
            was AS MATERIALIZED (FROM earlier.states SEMI JOIN moved USING (payment)),
            gone AS (
                FROM earlier.recorded_rows
                SEMI JOIN (FROM was ANTI JOIN now USING (payment)) USING (row_id)
            )
            SELECT moved.payment, moved.category, moved.currency, cause, payments, moved.amount,
                {", ".join(latest)}, {states}
            FROM moved
            LEFT JOIN was ON was.payment = moved.payment
            LEFT JOIN now ON now.payment = moved.payment
            LEFT JOIN gone ON gone.payment = moved.payment
            ORDER BY {order}
        """

    def _netted(self, selection: Selection) -> str:
        """A date that crosses into another month is a change only when one month is looked at."""
        return f"""(
            FROM (
                SELECT payment, category, currency, cause, sum(payments) AS payments,
                    sum(amount) AS amount
                FROM {self._movements} WHERE {selection.condition()} GROUP BY ALL
            )
            WHERE payments <> 0 OR amount <> 0
        )"""


def largest_first(lines: Iterable[Change]) -> list[Change]:
    return sorted(lines, key=lambda line: (-abs(line.amount), line.amount))
