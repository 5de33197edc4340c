"""A query's answer: spending by its groups, beside what it is compared with.

Currencies are never added together.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any, NamedTuple

from pdq_assets.model.budgets import budget_grains, budget_sql, fields_needed, has_budget_for
from pdq_assets.model.query import AS_WRITTEN, Query, value_sql
from pdq_assets.model.scope import WHOLE
from pdq_assets.model.view import View
from pdq_assets.project.periods import UNITS, Period
from pdq_assets.queries.reports.tallies import ADDED_UP, FIGURE, spent
from pdq_assets.queries.reports.totals import Figure, added_up
from pdq_resources.errors import PdqError

Keys = tuple[str | None, ...]


class Line(NamedTuple):
    keys: Keys  # one for each name in the query's `by`
    currency: str
    figure: Figure
    compared: Decimal = Decimal(0)

    @property
    def difference(self) -> Decimal:
        return self.figure.amount - self.compared

    @property
    def is_unbudgeted(self) -> bool:
        """Of a line that is compared with a budget."""
        return self.figure.amount > 0 and not self.compared

    @property
    def name(self) -> str:
        return " / ".join(key or "(none)" for key in self.keys)

    def folded(self, query: Query) -> Keys:
        """Its keys, the same for every line of its group."""
        return tuple(map(_folded, query.by, self.keys))

    def cells(self, query: Query) -> tuple[Any, ...]:
        figures = (self.currency, self.figure.payments, self.figure.amount)
        return (*self.keys, *figures, *((self.compared, self.difference) if query.compare else ()))


def columns_of(query: Query) -> tuple[str, ...]:
    compared = ("compared", "difference") if query.compare else ()
    return (*query.by, "currency", "payments", "amount", *compared)


def report_lines(view: View, query: Query) -> list[Line]:
    """Periods come in order; anything else with the most money first, within its outer group."""
    lines = _spending(view, query)
    if query.compare:
        other = _budget(view, query) if query.compare == "budget" else _earlier(view, query, lines)
        lines += (Line(each.keys, each.currency, Figure(), each.figure.amount) for each in other)
    if query.compare or any(field.name in query.by for field in view.fields.dimensions):
        lines = _merged(query, lines)
    return _in_order(query, lines)


def total_lines(view: View) -> list[Line]:
    """All spending, for a caller that asks nothing else and so has no use for the tallies."""
    payments = view.payments(WHOLE.without("predictions", "spellings", "suppliers"))
    spending = f"""(
        SELECT currency, amount, 1 AS allocations, NULL::VARCHAR AS split
        FROM {payments} WHERE {view.method.counts}
    )"""
    return sorted(_summed(view, Query(by=()), spending), key=lambda line: line.currency)


def totals_of(lines: Iterable[Line]) -> list[Line]:
    """One for each currency. A split payment counts once."""
    figures: dict[str, Figure] = defaultdict(Figure)
    compared: dict[str, Decimal] = defaultdict(Decimal)
    for line in lines:
        figures[line.currency] += line.figure
        compared[line.currency] += line.compared
    return [Line((), code, figures[code], compared[code]) for code in sorted(figures)]


def compared_period(query: Query) -> Period | None:
    """None for a budget, and where each month or year is set against its own predecessor."""
    is_earlier = query.period and query.compare not in (None, "budget")
    return query.period.earlier(*_step(query)) if query.period and is_earlier else None


def earlier_query(
    query: Query, keys: Sequence[str | None], fiscal_year_starts: int
) -> Query | None:
    """For the payments that one of its lines is compared with. None for a budget."""
    if query.compare in (None, "budget"):
        return None
    own, period = query.narrowed_to([keys]), query.period
    for name, value in own.where:
        if name in UNITS:
            unit = Period.parse(value, fiscal_year_starts)
            period = unit if period is None else period.within(unit)
    where = tuple(each for each in own.where if each[0] not in UNITS)
    if period is None:
        return None
    return replace(own, period=period.earlier(*_step(query)), where=where, compare=None)


def _spending(view: View, query: Query, day: str = "paid_on") -> list[Line]:
    return _summed(view, query, spent(view, query), day)


def _summed(view: View, query: Query, rows: str, day: str = "paid_on") -> list[Line]:
    keys = "".join(f"{value_sql(view, name, day)}, " for name in query.by)
    found = view.connection.execute(f"SELECT {keys} currency, {FIGURE} FROM {rows} {ADDED_UP}")
    return [Line(row[:-4], row[-4], Figure.of(*row[-3:])) for row in found.fetchall()]


def _step(query: Query) -> tuple[int, int]:
    """How many months and days the compared period lies back."""
    if query.compare == "previous-year":
        return 12, 0
    if query.period is None:
        return min(UNITS[name] for name in query.by if name in UNITS), 0
    if query.period.is_whole_months:
        return len(query.period.months), 0
    return 0, (query.period.last - query.period.first).days + 1


def _earlier(view: View, query: Query, own: Sequence[Line]) -> list[Line]:
    """Its days are moved forward, so that each month stands beside its counterpart."""
    months, days = _step(query)
    moved = f"(paid_on + INTERVAL {months} MONTH + INTERVAL {days} DAY)"
    lines = _spending(view, replace(query, period=compared_period(query)), moved)
    for at, name in enumerate(query.by):
        if name in UNITS and query.period is None:  # the future has nothing to compare
            last = max((str(line.keys[at]) for line in own), default="")
            lines = [line for line in lines if str(line.keys[at]) <= last]
    return lines


def require_budget(view: View, query: Query) -> None:
    if not has_budget_for(view, query):
        if not (grains := budget_grains(view)):
            raise PdqError(
                "There is no budget in these figures",
                remedy="Add one with `pdq add FILE --source budget --role budget`, then `pdq run`.",
            )
        known = ", or by ".join(" and ".join(grain) or "month alone" for grain in grains)
        raise PdqError(
            f"No budget is broken down by {' and '.join(sorted(fields_needed(query)))}",
            remedy=f"Group and filter as the budget does: by {known}.",
        )


def _budget(view: View, query: Query) -> list[Line]:
    require_budget(view, query)
    return _summed(view, query, f"(SELECT *, 1 AS allocations FROM {budget_sql(view, query)})")


def _merged(query: Query, lines: Sequence[Line]) -> list[Line]:
    """Values that differ only in case are one, under the spelling that most payments have."""
    uses: Counter[tuple[int, str | None]] = Counter()
    for line in lines:
        uses.update(dict.fromkeys(enumerate(line.keys), line.figure.payments))
    rarest_first = sorted(uses, key=lambda each: (uses[each], *_as_a_name(each[1] or "")))
    spellings = {(at, _folded(query.by[at], key)): key for at, key in rarest_first}
    merged: dict[tuple[Keys, str], Line] = {}
    for line in lines:
        group = tuple(spellings[each] for each in enumerate(line.folded(query))), line.currency
        known = merged.get(group) or Line(*group, Figure())
        merged[group] = Line(*group, known.figure + line.figure, known.compared + line.compared)
    return list(merged.values())


def _as_a_name(text: str) -> tuple[bool, str]:
    """Ranks North above both NORTH and north."""
    return text[:1].isupper(), text


def _folded(name: str, key: str | None) -> str | None:
    return key if key is None or name in AS_WRITTEN else key.lower()


def _in_order(query: Query, lines: list[Line]) -> list[Line]:
    outer = added_up(
        ((line.currency, line.keys[:1]), line.figure) for line in lines if query.by[1:]
    )

    def place(line: Line) -> list[Any]:
        parts: list[Any] = [] if query.by[:1] and query.by[0] in UNITS else [line.currency]
        for at, (name, key) in enumerate(zip(query.by, line.keys, strict=True)):
            if name not in UNITS:
                figure = line.figure if at or not outer else outer[line.currency, line.keys[:1]]
                parts += [line.currency, -figure.amount]
            parts += [key is None, key or ""]
        return [*parts, line.currency]

    return sorted(lines, key=place)
