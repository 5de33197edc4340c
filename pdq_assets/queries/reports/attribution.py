"""The SQL that sets two moments side by side, and gives each movement of money its cause.

Each payment's old figure leaves and its new one enters, in at most two steps, so the steps add up
to the difference between the two reports whatever causes they are given.
"""

from dataclasses import replace

from pdq_assets.history.adopted import adopted_rules
from pdq_assets.history.events import (
    ContractAdopted,
    DecisionUndone,
    FileDecided,
    Published,
)
from pdq_assets.history.journal import happened, latest
from pdq_assets.model.categories import name_key, spelt_as_in
from pdq_assets.model.methods import BY_RULES, Method, method_of
from pdq_assets.model.scope import Scope
from pdq_assets.model.touched import since
from pdq_assets.model.view import View, define_view
from pdq_assets.project.rules import RuleSet
from pdq_assets.queries.reports.totals import MONTH
from pdq_resources.sql import MONEY, has_table, records

CAUSES = ("new payment", "correction", "withdrawal", "rule", "decision", "model", "method")

_CHANGED = """
CREATE TEMP TABLE changed AS
SELECT payment, coalesce(a.identity, b.identity) AS identity,
    if(b.row_id IS NULL, NULL, b) AS was, if(a.row_id IS NULL, NULL, a) AS now,
    coalesce(b.counts, false) AS counted, coalesce(a.counts, false) AS counts
FROM {before} AS b FULL JOIN later_states AS a USING (payment)
WHERE coalesce(b.counts, false) <> coalesce(a.counts, false)
    OR (b.counts AND (b.amount, b.currency, b.category, b.parts, date_trunc('month', b.paid_on))
        IS DISTINCT FROM
        (a.amount, a.currency, a.category, a.parts, date_trunc('month', a.paid_on)))
"""

# Rows that were withdrawn, or whose withdrawal was undone, between the two moments.
_TOGGLED = """
CREATE TABLE earlier.toggled AS
SELECT b.identity, b.delivery
FROM earlier.recorded_rows AS b JOIN main.recorded_rows AS a USING (row_id)
WHERE (b.standing = 'withdrawal') <> (a.standing = 'withdrawal')
"""

# The earlier rows that no file has borne on since: none that came, went or came back.
_UNDISTURBED = """
CREATE TABLE earlier.undisturbed AS
WITH both_times AS NOT MATERIALIZED (
    SELECT row_id, identity, delivery, ended_by FROM earlier.recorded_rows
    UNION ALL SELECT row_id, identity, delivery, ended_by FROM main.recorded_rows
),
files AS (
    (SELECT delivery FROM main.recorded_rows EXCEPT SELECT delivery FROM earlier.recorded_rows)
    UNION SELECT delivery FROM earlier.toggled
)
SELECT row_id FROM earlier.recorded_rows EXCEPT SELECT row_id FROM both_times
WHERE ended_by IN (FROM files)
    OR identity IN (SELECT identity FROM both_times WHERE delivery IN (FROM files))
"""

_EXPLAINED = f"""
CREATE TEMP TABLE explained AS
WITH evidence AS (
    SELECT changed.*,
        if(changed.counts, was, now) AS uncounted,
        -- Replaced rows keep a verdict, so today's rules can be asked about the old row.
        earlier.rules_changed() AND was.corrected IS NOT DISTINCT FROM now.corrected
            AS by_new_rules,
        by_new_rules AND old.included <> again.included AS rules_moved_status,
        by_new_rules AND (old.category IS DISTINCT FROM again.category OR now.status_by = 'refund')
            AS rules_moved_category,
        -- One name was given, but a rename was made or undone.
        now.category IN (SELECT category FROM main.spellings WHERE spelling = was.spelling)
            OR now.category IN (
                SELECT category FROM main.category_names
                WHERE name_key = {name_key("was.category")}
            ) AS renamed,
        -- The earlier counting method, asked about today's row, gives another answer.
        former.counts <> changed.counts OR former.amount <> now.amount AS method_moved_money,
        {name_key("former.category")} <> {name_key("now.category")} AS method_moved_category,
        CASE
            -- The same files, compared by a newer method, may give other payments.
            WHEN earlier.method_changed() AND was IS NULL AND known.row_id IS NOT NULL THEN 'method'
            WHEN was.row_id IN (FROM earlier.undisturbed)
                AND coalesce(was.corrected, now.corrected) IS NULL THEN 'method'
            WHEN was IS NULL THEN 'new payment'
            WHEN now.standing = 'withdrawal' THEN 'withdrawal'
            -- What follows from a person's correction, at once or in the next run, is theirs.
            WHEN now.corrected IS NOT NULL AND (was.row_id, was.standing, was.amount)
                = (now.row_id, now.standing, now.amount) THEN 'decision'
            WHEN now.row_id IS NOT NULL AND known.row_id IS NULL
                THEN if(was.standing = 'withdrawal', 'new payment', 'correction')
            WHEN identity IN (SELECT identity FROM earlier.toggled)
                OR was.ended_by IN (SELECT delivery FROM earlier.toggled) THEN 'withdrawal'
            ELSE 'correction'
        END AS file_cause
    FROM changed
    LEFT JOIN (SELECT row_id, counts, amount, category FROM former_states) AS former
        ON former.row_id = now.row_id
    LEFT JOIN (SELECT row_id FROM earlier.states) AS known ON known.row_id = now.row_id
    LEFT JOIN earlier.recorded_verdicts AS old ON old.row_id = was.row_id
    LEFT JOIN main.recorded_verdicts AS again ON again.row_id = was.row_id
)
SELECT payment, was, now, counted, counts,
    CASE
        WHEN method_moved_money THEN 'method'
        WHEN counted = counts OR uncounted IS NULL OR uncounted.role <> 'orders'
            OR uncounted.standing IN ('correction', 'withdrawal', 'held') THEN file_cause
        WHEN 'person' IN (was.status_by, now.status_by)
            OR was.nature_event IS DISTINCT FROM now.nature_event THEN 'decision'
        -- The row itself is as it was, and its other leg came or went.
        WHEN was.row_id = now.row_id AND was.standing = now.standing AND was.nature <> now.nature
            AND was.paired IS DISTINCT FROM now.paired
            THEN if(now.nature IN ('transfer', 'refund', 'cancelled') AND now.paired IS NOT NULL,
                'new payment', 'withdrawal')
        WHEN rules_moved_status AND uncounted.by_rules THEN 'rule'
        WHEN earlier.rules_changed() AND 'refund' IN (was.status_by, now.status_by) THEN 'rule'
        ELSE file_cause
    END AS money_cause,
    CASE
        WHEN was.category_event IS DISTINCT FROM now.category_event
            OR was.parts IS DISTINCT FROM now.parts OR renamed THEN 'decision'
        WHEN method_moved_category THEN 'method'
        WHEN was.category_by IN ('person', 'source') OR now.category_by = 'source'
            THEN file_cause
        WHEN 'rule' IN (was.category_by, now.category_by)
            THEN if(rules_moved_category, 'rule', file_cause)
        ELSE 'model'
    END AS category_cause
FROM evidence
"""

# First the money changes, within the old category. Then what it now is moves to the new one.
# A payment with several parts has no one category, so it moves in one step.
_MOVEMENTS = f"""
WITH steps AS (
    SELECT *,
        counted <> counts OR (was.amount, was.currency, date_trunc('month', was.paid_on))
            <> (now.amount, now.currency, date_trunc('month', now.paid_on)) AS money_moved,
        coalesce(was.parts, now.parts) IS NULL AS is_whole,
        counted AND counts AND if(is_whole, was.category <> now.category, NOT money_moved)
            AS category_moved
    FROM explained
),
legs (payment, leg, cause, category, side, sign) AS (
    SELECT payment, 1, money_cause, was.category, was, -1 FROM steps WHERE money_moved AND counted
    UNION ALL SELECT payment, 2, money_cause, if(counted AND is_whole, was.category, now.category),
        now, 1
    FROM steps WHERE money_moved AND counts
    UNION ALL SELECT payment, 3, category_cause, was.category, now, -1
    FROM steps WHERE category_moved
    UNION ALL SELECT payment, 4, category_cause, now.category, now, 1
    FROM steps WHERE category_moved
),
parts AS (SELECT *, -1 AS sign FROM earlier.splits UNION ALL SELECT *, 1 FROM main.splits)
SELECT payment, leg, cause, category, currency, {MONTH} AS month,
    sign AS payments, if(sign < 0, -amount, amount) AS amount
FROM (
    SELECT payment, leg, cause, sign, side.paid_on AS paid_on, side.currency AS currency,
        coalesce(parts.category, legs.category) AS category,
        coalesce(parts.amount, side.amount) AS amount
    FROM legs LEFT JOIN (
        SELECT payment, sign, category, sum(amount)::{MONEY} AS amount FROM parts GROUP BY ALL
    ) AS parts USING (payment, sign)
)
"""


def attribute(view: View, start: int) -> None:
    """Makes the table `movements` on the view's connection, and the earlier view in `earlier`.

    A connection that takes in decisions as they come has only their payments compared again.
    """
    connection = view.connection
    query = f"FROM earlier.compared WHERE since = {start}"
    held = records(connection, query) if has_table(connection, "compared", "earlier") else []
    former = method_of(latest(view.project, Published, until=start))
    if not held:
        _lay_earlier(view, start)
        connection.execute(
            f"CREATE OR REPLACE TABLE main.movements AS {_moved(view, former, 'true')}"
        )
    elif (through := held[0]["through"]) < view.seq:
        decided = f"payment IN {since(view, through, ())}"
        connection.execute(f"DELETE FROM movements WHERE {decided}")
        connection.execute(f"INSERT INTO movements {_moved(view, former, decided)}")
    connection.execute(f"""
        CREATE OR REPLACE TABLE earlier.compared AS SELECT {start} AS since, {view.seq} AS through;
        DROP TABLE IF EXISTS temp.explained;
    """)


def _lay_earlier(view: View, start: int) -> None:
    connection = view.connection
    connection.execute("DROP SCHEMA IF EXISTS earlier CASCADE; CREATE SCHEMA earlier; USE earlier")
    try:
        earlier = define_view(view.project, connection, start)
        respelt = spelt_as_in("main.spellings", earlier.spellings())
        connection.execute(f"""
            DROP VIEW earlier.spellings;
            CREATE TABLE earlier.spellings AS FROM {respelt};
            CREATE TABLE states AS {_states(earlier)};
        """)
    finally:
        connection.execute("USE main")
    connection.execute(_TOGGLED)
    rules_changed = _rules_behind(earlier) != _rules_behind(view)
    method_changed = earlier.method is not view.method
    on_files = (FileDecided, ContractAdopted, DecisionUndone)
    by_method_alone = method_changed and not happened(
        view.project, *on_files, after=earlier.batches_until, until=view.seq
    )
    connection.execute(
        _UNDISTURBED if by_method_alone else "CREATE TABLE earlier.undisturbed (row_id BIGINT)"
    )
    connection.execute(f"""
        CREATE MACRO earlier.rules_changed() AS {rules_changed};
        CREATE MACRO earlier.method_changed() AS {method_changed};
    """)


def _states(view: View, payments: str = "payments") -> str:
    """Kept narrow: the text of a payment is fetched only for those that are listed."""
    return f"""
        SELECT payment, identity, row_id, role, standing, ended_by, status, status_by, paid_on,
            amount, currency, category, category_by, category_event, parts, {BY_RULES} AS by_rules,
            nature, nature_event, paired,
            spelling, corrected, coalesce({view.method.counts}, false) AS counts
        FROM {payments} LEFT JOIN (
            SELECT payment, bit_xor(hash(allocation, category, amount)) AS parts
            FROM splits GROUP BY payment
        ) USING (payment) LEFT JOIN (
            SELECT payment, max(greatest(event, undone_by)) AS corrected FROM decision_history
            WHERE topic = 'correction' GROUP BY payment
        ) USING (payment)
    """


def _moved(view: View, former: Method, chosen: str) -> str:
    """A query for the chosen payments' movements. `former` counted the earlier figures."""
    formerly = "later_states WHERE false"
    if former is not view.method:
        then = replace(view, method=former)
        known = "(FROM changed WHERE was IS NOT NULL)"
        rows = f"(FROM recorded_rows SEMI JOIN {known} USING (payment))"
        formerly = f"({_states(then, then.payments(Scope(rows, spellings=then.spellings())))})"
    view.connection.execute(f"""
        CREATE TEMP TABLE later_states AS {_states(view)} WHERE {chosen};
        {_CHANGED.format(before=f"(FROM earlier.states WHERE {chosen})")};
        CREATE TEMP TABLE former_states AS FROM {formerly};
        {_EXPLAINED};
        DROP TABLE later_states; DROP TABLE former_states; DROP TABLE changed;
    """)
    return _MOVEMENTS


def _rules_behind(view: View) -> RuleSet:
    return adopted_rules(view.project, view.published.seq if view.published else 0)
