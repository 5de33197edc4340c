"""What a report or listing is asked for. Every front door parses its options into one of these."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Literal, cast, get_args

from pdq_assets.history.moment import is_month
from pdq_assets.model.categories import KNOWN_NAMES, name_key
from pdq_assets.model.conversion import converted
from pdq_assets.model.view import View
from pdq_assets.project.periods import UNITS, Period, unit_sql
from pdq_assets.project.settings import currency_code
from pdq_resources.errors import UsageError
from pdq_resources.sql import literal

Comparison = Literal["previous-year", "previous-period", "budget"]
COMPARISONS: tuple[Comparison, ...] = get_args(Comparison)
Where = str | Iterable[str] | Mapping[str, object]

# Each spelling is a value of its own here. In any other field, case does not matter.
AS_WRITTEN = ("payee", "account")


@dataclass(frozen=True)
class Query:
    by: tuple[str, ...] = ("category",)
    period: Period | None = None
    # Names and values. Two values of one name are alternatives; an empty one means none.
    where: tuple[tuple[str, str], ...] = ()
    compare: Comparison | None = None
    in_currency: str | None = None

    @classmethod
    def parse(
        cls,
        view: View,
        *,
        by: str | Iterable[str] = "category",
        period: str | None = None,
        where: Where | None = None,
        compare: str | None = None,
        in_: str | None = None,
        as_of: str | None = None,
    ) -> "Query":
        """A comparison as of a close is of that month, unless it is given a period."""
        written = by.split(",") if isinstance(by, str) else by
        names = tuple(_known(name, groupings(view), "grouping") for name in written)
        if not names or len(set(names)) < len(names):
            raise UsageError("A report takes each grouping once", remedy="Write category,month.")
        if compare is not None:
            compare = _known(compare, COMPARISONS, "comparison")
            period = period or (as_of if as_of and is_month(as_of) else None)
        if compare not in (None, "budget") and not period and UNITS.keys().isdisjoint(names):
            raise UsageError(
                f"The comparison {compare} needs a period",
                remedy="Give one, or group by month; --period 2025-03 gives one.",
            )
        filters = tuple(_filters(view, where or ()))
        if compare and not UNITS.keys().isdisjoint(dict(filters)):
            raise UsageError(
                "A comparison takes its dates from the period, and not from a filter",
                remedy="Give --period in place of that --where.",
            )
        try:
            currency = None if in_ is None else currency_code(in_.strip())
        except ValueError as error:
            raise UsageError(f"The currency to convert to: {error}") from None
        starts = view.conventions.fiscal_year_starts
        if starts == 1 and "/" in str(period):  # figures that have no fiscal year take today's
            starts = view.project.settings.fiscal_year_starts
        return cls(
            names,
            None if period is None else Period.parse(str(period), starts),
            filters,
            cast(Comparison | None, compare),
            currency,
        )

    @property
    def is_narrowed(self) -> bool:
        """Whether its payments or amounts are other than the whole project's."""
        return bool(self.period or self.where or self.in_currency)

    def narrowed_to(self, groups: Iterable[Sequence[str | None]]) -> "Query":
        """To the payments of some of its lines. Each group has a value for each name in `by`."""
        own = [
            (name, key or "") for keys in groups for name, key in zip(self.by, keys, strict=False)
        ]
        others = (each for each in self.where if each[0] not in dict(own))
        return replace(self, where=(*others, *dict.fromkeys(own)))

    def until(self, month: str) -> "Query":
        """With its period cut short at the end of a month."""
        assert self.period
        end = Period.of_months(month, 1, 1).last
        return replace(self, period=self.period.within(Period(self.period.first, end)))

    def condition(self, view: View) -> str:
        """On allocations, or anything with their columns."""
        tests = ["true"]
        if self.period:
            tests.append(f"paid_on BETWEEN '{self.period.first}' AND '{self.period.last}'")
        for name in dict(self.where):
            fold = "" if name in AS_WRITTEN else "lower"
            values = (f"{fold}({literal(value)})" for each, value in self.where if each == name)
            found = f"{fold}(coalesce({value_sql(view, name)}::VARCHAR, ''))"
            tests.append(f"{found} IN ({', '.join(values)})")
        return " AND ".join(tests)

    def allocations(self, view: View, among: str = "allocations") -> str:
        """A subquery for those that it keeps, whatever their status, converted if it says so."""
        kept = f"(FROM {among} WHERE {self.condition(view)})"
        return converted(view, kept, self.in_currency) if self.in_currency else kept


EVERYTHING = Query()


def groupings(view: View) -> tuple[str, ...]:
    return (*view.fields.named("grouped"), *UNITS)


def value_sql(view: View, name: str, day: str = "paid_on") -> str:
    """Of a field or a calendar unit. A dimension is null at moments before it was named."""
    if name in UNITS:
        return unit_sql(name, day, view.conventions.fiscal_year_starts)
    field = view.fields.find(name)
    return field.column if field else "NULL"


def _filters(view: View, where: Where) -> Iterable[tuple[str, str]]:
    if isinstance(where, Mapping):
        where = [f"{name}={'' if value is None else value}" for name, value in where.items()]
    known = [field.name for field in view.fields if field.type not in ("decimal", "float")]
    for written in [where] if isinstance(where, str) else where:
        name, equals, value = written.partition("=")
        if not equals or "\0" in value:
            raise UsageError(
                f"The filter {written[:80]!r} names no value",
                remedy="Write it as NAME=VALUE, such as category=Rent.",
            )
        name = _known(name, [*known, *UNITS], "filter")
        yield name, _as_now_called(view, name, value.strip())


def _as_now_called(view: View, name: str, value: str) -> str:
    """A category is found by a name that it had, and a supplier by any of its spellings."""
    if name in ("category", "category_group"):
        query = f"SELECT min(category) FROM {KNOWN_NAMES} WHERE name_key = {name_key('$1')}"
    elif name == "supplier":
        query = """
            SELECT first(supplier ORDER BY lower(supplier) <> lower($1), payee <> $1, supplier)
            FROM suppliers WHERE lower($1) IN (lower(payee), lower(supplier))
        """
    else:
        return value
    [(known,)] = view.connection.execute(query, [value]).fetchall()
    return known or value


def _known(written: str, names: Iterable[str], what: str) -> str:
    known = {name.lower(): name for name in names}
    if name := known.get(written.strip().lower()):
        return name
    remedy = f"Choose among {', '.join(known.values())}."
    if likely := get_close_matches(written[:80].lower(), known, n=1):
        remedy = f"Did you mean {known[likely[0]]}?"
    elif what != "comparison":
        remedy += " `pdq add FILE --source NAME --dimension NAME=HEADER` makes a column one more."
    raise UsageError(f"There is no {what} {written[:80]!r}", remedy=remedy)
