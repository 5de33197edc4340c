"""Groups the open orders by what they share, and pairs the groups with unexplained payouts.

A trait is a value in one of an order's columns, or a number in its description. A group is the
orders that have one trait, on one day, in one month or at any time.
"""

from pdq_assets.model.numbers import digits_sql
from pdq_assets.stages.linking.features.frequencies import currency_sql
from pdq_assets.stages.linking.parameters import FEE
from pdq_assets.stages.linking.scope import create_nodes
from pdq_assets.stages.linking.wording import OTHER_CURRENCY
from pdq_resources.sql import Connection, count

FEWEST_ORDERS = 3
# In a large project, chance would give the sums of small groups, and they cost most of the time.
LINKS_PER_ORDER, ENOUGH_ORDERS = 15_000, 30
MOST_CHANCE = 0.02  # that a payout which is no run has the sum anyway
NAMED_BY_CHANCE = 0.01  # that such a payout also quotes the group's trait
MOST_DAYS_EARLY, MOST_DAYS_LATE = 7, 62  # from a group's last order, unless the payout names it
RIVAL_DAYS = 183
IS_SURE = "(linked_by = 'reference' OR linked_by <> 'model' AND confidence >= 0.95)"
# A batch of fewer orders that falls just short has a fee; a larger one may lack an order.
SMALL_BATCH = 10
MOST_RUN_FEE = 0.02  # of the payout
MOST_TRAIT_LENGTH = 200
COLUMNS = ("id", "payee", "description", "account", "category", "source", "file")

UNIT = 10_000  # amounts are compared as whole numbers of these parts
CENT = UNIT // 100
_IN_UNITS = f"amount = round(amount, 4) AND abs(amount) < {10**15 // UNIT}"
# How round an amount is. The rounder the amounts, the likelier a sum.
_GRAIN = "gcd(units, 1000000000000)::BIGINT"
_NUMBERS = r"regexp_extract_all(left({}, 500), '\d+(?:[/_-]\d+)*')"
# The small sums of money in a description, such as a fee.
_FIGURES = rf"""[
    regexp_replace(figure, '\D', '')::BIGINT * {CENT}
    FOR figure IN regexp_extract_all(left(coalesce(description, ''), 500), '\b\d{{1,5}}[.,]\d\d\b')
]"""
# PR-2025/07 is named by 202507, and a trait without digits by itself.
_NAME = f"coalesce(nullif({digits_sql('value')}, ''), lower(value))"
# Of the groups that hold the same orders, the one that is easiest to put into words.
_PLAINEST = """trait <> 0 OR period <> 'day', trait = 0, period <> 'millennium', "group" """


def find_candidates(connection: Connection, links: str, changed: str) -> bool:
    """Whether there are any. Creates `run_candidates`, `run_orders`, `traits` and `members`.

    Only payouts of about the time of the `changed` nodes are tried.
    """
    currency = currency_sql(connection, "legs")
    create_nodes(connection)
    _find_payouts(connection, links, currency, changed)
    if not count(connection, "run_payouts"):
        return False
    _find_orders(connection, currency)
    fewest = min(
        max(count(connection, "settling") // LINKS_PER_ORDER, FEWEST_ORDERS), ENOUGH_ORDERS
    )
    connection.execute("DROP TABLE nodes; DROP TABLE settling")
    _form_groups(connection, fewest)
    _pair(connection, fewest)
    return count(connection, "run_candidates") > 0


def _find_payouts(connection: Connection, links: str, currency: str, changed: str) -> None:
    """Those that their links do not explain, and whose payee is no supplier.

    `rivals` counts the payouts of a year that are as likely to hit a sum by chance.
    """
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE settling AS
        SELECT hash("order") AS order_node, hash(payout) AS node, amount::DOUBLE AS settled,
            contains(reason, '{OTHER_CURRENCY}') AS is_foreign,
            {IS_SURE} AS is_sure
        FROM {links} WHERE accepted;

        CREATE OR REPLACE TEMP TABLE run_payouts AS
        WITH payouts AS MATERIALIZED (
            FROM nodes LEFT JOIN (
                SELECT settling.node, count(*) AS orders, sum(settled) AS settled,
                    bool_or(is_foreign) AS is_foreign, min(name) AS supplier,
                    orders = 1 OR bool_and(is_sure) AS is_sure
                FROM settling JOIN (FROM nodes WHERE NOT is_payout) o ON o.node = order_node
                GROUP BY ALL
            ) USING (node)
            WHERE is_payout AND size > 0
        ), suppliers AS (
            SELECT DISTINCT name FROM nodes WHERE NOT is_payout
            -- The bank's spelling of one, unlike a go-between, keeps paying the same supplier.
            UNION ALL SELECT name FROM payouts WHERE orders = 1 GROUP BY name
            HAVING count(supplier) > 2 AND entropy(supplier) < 1.5
        ), unexplained AS (
            SELECT row_id, (count(*) OVER (ORDER BY size DESC) - 1) * least(1,
                {2 * RIVAL_DAYS} / (max(paid_on) OVER () - min(paid_on) OVER () + 1)) + 1 AS rivals
            FROM payouts ANTI JOIN suppliers USING (name)
            WHERE NOT coalesce(is_foreign OR is_sure AND (abs(settled - size) < 0.001
                OR (orders < {SMALL_BATCH} AND settled >= {1 - FEE} * size)), false)
        )
        SELECT row_id, payment, paid_on, {currency} AS currency, rivals,
            (amount * {UNIT})::BIGINT AS units, {_GRAIN} AS grain, {_FIGURES} AS figures
        FROM legs JOIN unexplained USING (row_id)
        WHERE {_IN_UNITS} AND {_near(f"nodes WHERE {changed}", -1, 3)}
    """)


def _find_orders(connection: Connection, currency: str) -> None:
    """The open ones. Also the settled ones of a mostly open day, which a run may pay again."""
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE run_orders AS
        WITH marked AS MATERIALIZED (
            SELECT row_id, paid_on, node NOT IN (
                SELECT order_node FROM settling ANTI JOIN run_payouts ON hash(payment) = node
            ) AS is_open, node IN (SELECT order_node FROM settling WHERE NOT is_sure) AS is_unsure
            FROM nodes WHERE NOT is_payout AND {_near("run_payouts", -8, 2)}
        )
        SELECT (row_number() OVER (ORDER BY paid_on, payment) - 1)::INTEGER AS row, row_id, payment,
            paid_on, amount, {currency} AS currency, (amount * {UNIT})::BIGINT AS units,
            is_open, is_unsure
        FROM legs JOIN (
            SELECT * EXCLUDE (paid_on) FROM marked WHERE is_open OR paid_on IN (
                SELECT paid_on FROM marked GROUP BY ALL HAVING avg(is_open::INTEGER) > 0.5
            )
        ) USING (row_id)
        WHERE amount <> 0 AND {_IN_UNITS}
    """)


def _near(rows: str, first: int, last: int) -> str:
    """Whether a row's month is from `first` to `last` months after one of these rows'."""
    month = "year(paid_on) * 12 + month(paid_on)"
    return f"""{month} IN (
        SELECT unnest(generate_series(month + {first}, month + {last}))
        FROM (SELECT DISTINCT {month} AS month FROM {rows})
    )"""


def _values(rows: str, key: str, text: str) -> str:
    """By `key`, each `header` and `value` of these rows, and each number in their `text`."""
    cells = f"{rows} JOIN leg_cells l USING (row_id)"
    columns = ", ".join(f"{{key: '{name}', value: l.{name}}}" for name in COLUMNS)
    return f"""(
        SELECT {key}, cell.key AS header, cell.value FROM (
            SELECT {rows}.*, unnest(map_entries(other) || [{columns}]) AS cell FROM {cells}
        ) WHERE length(cell.value) BETWEEN 1 AND {MOST_TRAIT_LENGTH}
        UNION ALL
        SELECT {key}, 'number', unnest(list_distinct({_NUMBERS.format(text)}))
        FROM (SELECT {rows}.*, l.payee, l.description FROM {cells})
    )"""


def _form_groups(connection: Connection, fewest: int) -> None:
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE traits AS
        SELECT row, hash(header, value) AS trait, header, value
        FROM {_values("run_orders", "row", "description")}
        UNION ALL SELECT row, 0, '', '' FROM run_orders;
        CREATE OR REPLACE TEMP TABLE trait_names AS
        SELECT *, {_NAME} AS name FROM (
            SELECT trait, any_value(header) AS header, any_value(value) AS value FROM traits
            GROUP BY trait HAVING count(*) >= {fewest - 1}
        );
        CREATE OR REPLACE TEMP TABLE traits AS
        SELECT row, trait FROM traits SEMI JOIN trait_names USING (trait);

        CREATE OR REPLACE TEMP VIEW members AS
        SELECT *, hash(trait, currency, period, date_trunc(period, paid_on)) AS "group"
        FROM traits JOIN run_orders USING (row),
            (VALUES ('day'), ('week'), ('month'), ('millennium')) AS periods(period)
        WHERE period <> 'week' OR trait = 0;

        CREATE OR REPLACE TEMP TABLE run_groups AS
        SELECT "group", trait, period, currency, count(*) AS orders, sum(units)::BIGINT AS owed,
            max(paid_on) AS last_day, bit_xor(hash(row)) AS fingerprint,
            10 ** floor(avg(log10({_GRAIN}))) AS grain
        FROM members WHERE is_open GROUP BY ALL
        HAVING orders >= {fewest} AND sum(units) > 0 AND sum(abs(units)) < {2**62}
    """)


def _pair(connection: Connection, fewest: int) -> None:
    """A pair's `chance` is that of one sum, times the groups that lie as near to its payout.

    A payout may be above its run by a bank's fee, if it names the run or quotes the fee.
    """
    values = _values("run_payouts", "row_id, paid_on", "concat_ws(' ', description, payee)")
    alike = "p.currency = g.currency AND owed / units BETWEEN 0.5 AND 2"
    band = "floor(log2({}))::INTEGER".format
    quarter = "(({} - DATE '0001-01-01') // 91)".format
    columns = """p.row_id AS payout_row, payment AS payout, "group", trait, period, orders, rivals,
        units AS paid, owed = units AS is_exact, p.paid_on, p.paid_on - last_day AS days,
        if(is_exact, least(p.grain, g.grain), g.grain) AS grain, fingerprint, units - owed AS gap,
        list_contains(p.figures, gap) AS quotes_gap"""
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE run_candidates AS
        WITH quoted AS (
            SELECT row_id, name, count(*) OVER (PARTITION BY name) AS payouts FROM (
                SELECT DISTINCT row_id, {_NAME} AS name FROM {values}
                WHERE name <> year(paid_on)::VARCHAR
            ) SEMI JOIN trait_names USING (name)
        ), named AS (
            SELECT {columns}, payouts * {NAMED_BY_CHANCE} AS weight
            FROM (FROM quoted WHERE payouts <= {MOST_CHANCE / NAMED_BY_CHANCE * SMALL_BATCH})
            JOIN run_payouts p USING (row_id)
            JOIN (FROM run_groups JOIN trait_names USING (trait)) g USING (name)
            WHERE {alike} AND abs(days) <= {RIVAL_DAYS}
        ), unnamed AS (
            SELECT {columns}, 1 AS weight
            FROM (
                SELECT *, {band("units")} + step AS band, unnest(list_distinct([
                    {quarter(f"paid_on - {MOST_DAYS_LATE}")},
                    {quarter(f"paid_on + {MOST_DAYS_EARLY}")}
                ])) AS quarter
                FROM run_payouts, range(-1, 2) AS steps(step)
                -- No other payout could pass the test of chance.
                WHERE units IN (SELECT owed FROM run_groups) OR len(figures) > 0
                    OR rivals * {2 * fewest * CENT} <= {MOST_CHANCE} * units
            ) p
            JOIN (
                SELECT *, {band("owed")} AS band, {quarter("last_day")} AS quarter FROM run_groups
                QUALIFY row_number() OVER (PARTITION BY fingerprint ORDER BY {_PLAINEST}) = 1
            ) g USING (band, quarter)
            WHERE {alike} AND days BETWEEN -{MOST_DAYS_EARLY} AND {MOST_DAYS_LATE}
        ), pairs AS (
            SELECT * REPLACE (1 AS rivals), true AS is_named FROM named
            QUALIFY row_number() OVER (PARTITION BY payout, fingerprint ORDER BY {_PLAINEST}) = 1
            UNION ALL BY NAME SELECT *, false AS is_named FROM unnamed
        ), weighed AS (
            SELECT *, weight * greatest(grain, {CENT}) / paid
                * count(*) OVER (PARTITION BY payout_row, is_named ORDER BY abs(days)) AS chance,
                gap BETWEEN 1 AND {MOST_RUN_FEE} * paid AND (is_named OR quotes_gap) AS may_have_fee
            FROM pairs
        )
        FROM weighed WHERE (is_exact OR may_have_fee OR orders >= {2 * fewest} + log2(rivals))
            AND chance * if(is_exact OR may_have_fee, 1, orders * rivals) <= {MOST_CHANCE}
        -- Of two groups that fit one payout equally well, neither wins.
        QUALIFY NOT is_exact OR count(*) OVER (PARTITION BY payout_row, is_named, is_exact, days)
            <= count(*) OVER (PARTITION BY fingerprint, is_named, is_exact, days)
    """)
