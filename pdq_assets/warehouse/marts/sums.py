"""The tables `totals` and `month_end`, from one reading of the view."""

from pdq_assets.model.budgets import budget_sql
from pdq_assets.model.conversion import home_currency
from pdq_assets.model.query import Query, value_sql
from pdq_assets.model.scope import WHOLE
from pdq_assets.model.view import View
from pdq_resources.sql import count, identifier, literal

_SPENT = ("payments", "amount", "converted", "unconverted")
# A split payment counts with its first part, and once in each category that has a part of it.
_TOTALS = """
    CREATE TABLE totals AS
    SELECT role, status, category, paid_in AS currency, sum(payments) AS payments,
        sum(if(split IS NULL, sums.payments, 0)) + count(DISTINCT split) AS payments_in_category,
        coalesce(sum(amount), 0) AS amount
    FROM sums GROUP BY ALL
"""


def define_sums(view: View) -> None:
    """`month_end` has spending beside the budget, by month, category and every dimension."""
    home = home_currency(view)
    has_rates = count(view.connection, "recorded_rates")
    query = Query(by=(), in_currency=home if has_rates else None)
    paid = "paid_" if query.in_currency else ""
    is_converted = f"currency = {literal(home or '')}"
    dimensions = view.fields.dimensions
    shared = f"""{"".join(f"{each.column}, " for each in dimensions)}
        date_trunc('month', paid_on)::DATE AS paid_on, {paid}currency AS paid_in"""
    # Values that differ only in case are one, as in the report.
    spelt = (
        f"""first({each.column}) OVER (
            PARTITION BY lower({each.column}) ORDER BY payments DESC, {each.column}
        ) AS {identifier(each.name.lower())}, """
        for each in dimensions
    )
    allocations = view.allocations(view.payments(WHOLE.without("suppliers")))
    measures = (*_SPENT, "budget", "converted_budget")
    view.connection.execute(f"""
        CREATE TABLE sums AS
        SELECT role, status, split, category, category_group, {shared},
            count_if(allocation = 1) AS payments, sum({paid}amount) AS amount,
            sum(if({is_converted}, amount, 0)) AS converted,
            sum(if(NOT {is_converted}, amount, 0)) AS unconverted
        FROM {query.allocations(view, allocations)} GROUP BY ALL;
        {_TOTALS};
        CREATE TABLE month_end AS
        WITH sides AS (
            SELECT * EXCLUDE (role, status, split) REPLACE (
                {", ".join(f"sum({name}) AS {name}" for name in _SPENT)}
            )
            FROM sums WHERE {view.method.counts} GROUP BY ALL
            UNION ALL BY NAME
            SELECT if('category' IN grain, category, NULL) AS category,
                if('category' IN grain, category_group, NULL) AS category_group, {shared},
                sum({paid}amount) AS budget, sum(amount) FILTER ({is_converted}) AS converted_budget
            FROM {budget_sql(view, query)} GROUP BY ALL
        )
        SELECT * EXCLUDE ({", ".join(measures)}),
            {", ".join(f"coalesce(sum({name}), 0) AS {name}" for name in measures)}
        FROM (
            SELECT paid_on AS paid_month, {value_sql(view, "quarter")} AS paid_quarter,
                {value_sql(view, "fiscal_year")} AS fiscal_year, category, category_group,
                {"".join(spelt)} paid_in AS currency, {", ".join(measures)}
            FROM sides
        ) GROUP BY ALL
    """)
