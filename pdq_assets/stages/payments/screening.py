"""Finds, cheaply, the few files that may bear on one another. Only those go on the worksheet.

It may name a file too many, but never one too few. It expects the view `all_rows`: all that is
recorded.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import date

from pdq_assets.history.deliveries import Delivery
from pdq_assets.history.events import ContractAdopted
from pdq_assets.stages.payments.fields import (
    OPTIONAL_FIELDS,
    contract_key,
    hashed,
    is_telling,
    kinship,
)
from pdq_assets.stages.payments.staged_rows import FAMILY
from pdq_resources.sql import Connection, among, count, literal


def screen(
    connection: Connection,
    rows_of: Callable[[Sequence[Delivery]], str],
    compared: Sequence[Delivery],
    known: Mapping[int, Delivery],
    contracts: Mapping[str, ContractAdopted],
) -> set[int]:
    """The compared files that may bear on another, and those others. Also makes `twins`."""
    earlier = f"(FROM all_rows WHERE NOT {among('delivery', (d.number for d in compared))})"
    _find_twins_and_days(connection, rows_of(compared), earlier)
    near = _numbers(
        connection, "SELECT DISTINCT delivery FROM days SEMI JOIN shared USING (role, paid_on)"
    )
    found: set[int] = set()
    if near:
        _mark(
            connection,
            rows_of([file for file in compared if file.number in near]),
            f"(FROM {earlier} WHERE {among('delivery', near)})",
        )
        found |= _sharing(connection, "marks", "kinship", "delivery")
        # Rows of files with other columns may be the same payments though they share no text.
        if count(connection, "(SELECT DISTINCT filled FROM shapes)") > 1:
            shaped = "(FROM marks JOIN shapes USING (delivery))"
            found |= _sharing(connection, shaped, "sum", "filled")
        connection.execute("DROP TABLE marks")
    for source in {file.source for file in compared if contracts[file.source].contract.key}:
        keys = _both(
            f"delivery, {contract_key(contracts[source].contract.key_columns)} AS key",
            rows_of([file for file in compared if file.source == source]),
            f"(FROM {earlier} WHERE source = {literal(source)})",
        )
        found |= _sharing(connection, f"({keys})", "key", "delivery")
    spans = connection.execute(
        "SELECT delivery, [min(paid_on), max(paid_on)] FROM days WHERE is_readable GROUP BY 1"
    )
    new = {file.number for file in compared}
    pairs = namesakes(dict(spans.fetchall()), known)
    return found.union(*(pair for pair in pairs if not new.isdisjoint(pair)))


def sharing_keys(connection: Connection, numbers: Collection[int]) -> set[int]:
    """The files that were recorded with a payment of one of these."""
    if not numbers:
        return set()
    own = f"SELECT {FAMILY} FROM all_rows WHERE {among('delivery', numbers)}"
    return _numbers(connection, f"SELECT DISTINCT delivery FROM all_rows WHERE {FAMILY} IN ({own})")


def namesakes(
    days: Mapping[int, Collection[date]], known: Mapping[int, Delivery]
) -> Iterator[tuple[int, int]]:
    """Pairs of files of one source and one name, whose dates meet."""
    unended: dict[tuple[str, str], dict[int, date]] = defaultdict(dict)
    for first, last, number in sorted((min(d), max(d), n) for n, d in days.items() if d):
        name = known[number].source, known[number].name.casefold()
        unended[name] = {other: end for other, end in unended[name].items() if end >= first}
        yield from ((other, number) for other in unended[name])
        unended[name][number] = last


def _find_twins_and_days(connection: Connection, compared: str, earlier: str) -> None:
    """Reads the compared files once, for their twins and their days."""
    days = "delivery, role, paid_on, count(paid_on) > count(problem) AS is_readable"
    connection.execute(f"""
        CREATE TABLE first_pass AS
        SELECT row_id, delivery, role, paid_on, amount, problem, whole_row FROM {compared};

        CREATE TABLE twins AS
        SELECT row_id,
            row_number() OVER (PARTITION BY delivery, paid_on, amount, whole_row ORDER BY row_id)
                AS copy
        FROM first_pass
        WHERE whole_row IN (SELECT whole_row FROM first_pass GROUP BY 1 HAVING count(*) > 1)
        QUALIFY copy > 1;

        CREATE TABLE days AS {_both(days, "first_pass", earlier, "GROUP BY ALL")};
        CREATE TABLE shared AS
        SELECT role, paid_on FROM days GROUP BY ALL HAVING count(*) > 1 AND bool_or(is_compared);
        DROP TABLE first_pass;
    """)


def _mark(connection: Connection, compared: str, earlier: str) -> None:
    """Rows on a day that no other file has are only counted, for their file's shape."""
    kin = kinship(*map(hashed, ("id", "payee", "description")))
    marks = f"""
        delivery, {", ".join(f"{is_telling(f)} AS has_{f}" for f in OPTIONAL_FIELDS)},
        if(is_shared, hash(role, {kin}), NULL) AS kinship,
        if(is_shared, hash(source, paid_on, amount), NULL) AS sum
    """
    is_shared = "hash(role, paid_on) IN (SELECT hash(role, paid_on) FROM shared) AS is_shared"
    flagged = f"(SELECT *, {is_shared} FROM {{}})".format
    filled = ", ".join(f"2 * count_if(has_{field}) > count(*)" for field in OPTIONAL_FIELDS)
    connection.execute(f"""
        CREATE TABLE marks AS {_both(marks, flagged(compared), flagged(earlier))};
        CREATE TABLE shapes AS SELECT delivery, [{filled}] AS filled FROM marks GROUP BY delivery;
    """)


def _both(columns: str, compared: str, earlier: str, grouping: str = "") -> str:
    return f"""
        SELECT {columns}, true AS is_compared FROM {compared} {grouping}
        UNION ALL SELECT {columns}, false AS is_compared FROM {earlier} {grouping}
    """


def _sharing(connection: Connection, rows: str, mark: str, unlike: str) -> set[int]:
    """The files that share a compared row's `mark`, where the rows with it differ in `unlike`."""
    query = f"""
        WITH marked AS (FROM {rows})
        SELECT DISTINCT delivery FROM marked WHERE {mark} IN (
            SELECT {mark} FROM marked WHERE {mark} IS NOT NULL GROUP BY {mark}
            HAVING min(hash({unlike})) < max(hash({unlike})) AND bool_or(is_compared)
        )
    """
    return _numbers(connection, query)


def _numbers(connection: Connection, query: str) -> set[int]:
    return {number for (number,) in connection.execute(query).fetchall()}
