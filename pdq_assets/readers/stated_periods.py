"""The days that a statement says it covers."""

from collections.abc import Iterator
from datetime import date

from pdq_assets.project.layout import DateOrder
from pdq_assets.readers.notation import ANY_DATE_IN_TEXT
from pdq_assets.readers.plan import Plan
from pdq_assets.readers.values.dates import parse_date


def stated_periods(plan: Plan, order: DateOrder | None) -> Iterator[tuple[date, date]]:
    """Those between a bank format's balances; or the two dates of a title, or of all titles."""
    if statement := plan.table.statement:
        yield from (
            (balance.opened_on, balance.closed_on)
            for balance in statement.balances
            if balance.opened_on and balance.closed_on
        )
        return
    titles = [" ".join(cells) for _, cells in plan.heading.titles]
    for text in (*titles, " ".join(titles)):
        cells = [parse_date(found) for found in ANY_DATE_IN_TEXT.findall(text)]
        readings = {
            (first, last)
            for each in ((order,) if order else ("day-first", "month-first"))
            if len(days := [cell.under(each) for cell in cells]) == 2
            if (first := days[0]) and (last := days[1]) and first <= last
        }
        if len(readings) == 1:
            yield readings.pop()
            return
