"""Each spelling's supplier: the recorded groups, overlaid with people's merges and separations."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence

from pdq_resources.sql import Connection, literals

MERGE, SEPARATE = "merge-suppliers", "separate-suppliers"

Said = tuple[str, str, str]  # an action, and its two names
Recorded = tuple[str, str, str]  # a spelling, the one that it is a form of, and its supplier

# Each `supplier` that may be the one that it `resembled`, unless a person has kept them apart.
SUPPLIER_DOUBTS = f"""(
    WITH apart AS (
        SELECT list_sort([one.supplier, other.supplier]) FROM decisions
        JOIN suppliers AS one ON one.payee = payment JOIN suppliers AS other ON other.payee = value
        WHERE action = '{SEPARATE}'
    ),
    pairs AS (
        SELECT one.supplier, other.supplier AS resembled, confidence, reason,
            list_sort([one.supplier, other.supplier]) AS pair
        FROM recorded_suppliers JOIN suppliers AS one USING (payee)
        JOIN suppliers AS other ON other.payee = resembles
        WHERE one.supplier <> other.supplier AND pair NOT IN (FROM apart)
        QUALIFY row_number() OVER (
            PARTITION BY pair ORDER BY confidence DESC, one.supplier, reason
        ) = 1
    )
    SELECT * EXCLUDE (pair) FROM pairs
    QUALIFY row_number() OVER (PARTITION BY supplier ORDER BY confidence DESC, resembled) = 1
)"""

_NAMED = "SELECT unnest([payment, value]) FROM {} WHERE topic = 'supplier'"
_GROUPED_WITH = """
FROM recorded_suppliers
WHERE supplier IN (SELECT supplier FROM recorded_suppliers WHERE payee IN ({}))
"""


def define_suppliers(
    connection: Connection, topics: Collection[str], *, held: bool = False
) -> None:
    """Makes `suppliers`, of each `payee` and its `supplier`: a view, or if `held` a table."""
    query = "SELECT DISTINCT payee, supplier FROM recorded_suppliers"  # masked, they are all one
    if "supplier" in topics:
        said = connection.execute("""
            SELECT action, payment, value FROM decisions WHERE topic = 'supplier'
            ORDER BY event DESC
        """).fetchall()
        named = _GROUPED_WITH.format(_NAMED.format("decisions"))
        recorded = connection.execute(f"SELECT payee, form_of, supplier {named} ORDER BY ALL")
        moved = regroup(recorded.fetchall(), said)
        query = f"""
            SELECT payee, coalesce(moved.supplier, recorded.supplier) AS supplier
            FROM ({query}) AS recorded FULL JOIN (
                SELECT unnest({literals(moved)}) AS payee,
                    unnest({literals(moved.values())}) AS supplier
            ) AS moved USING (payee)
        """
    relation = "TABLE suppliers" if held else "VIEW suppliers WITH (DEFER_BINDING)"
    connection.execute(f"CREATE OR REPLACE {relation} AS {query}")


def regrouped_sql(written: str) -> str:
    """A subquery for the spellings whose supplier or doubt may have changed.

    `written` has those that the stage recorded. Decisions bear on one another, so all are taken.
    """
    named = _NAMED.format("decision_history")
    decided = f"SELECT payee {_GROUPED_WITH.format(named)}"
    doubting = f"SELECT payee FROM recorded_suppliers WHERE resembles IN ({decided})"
    return f"""(
        SELECT payee FROM {written} UNION {named}
        UNION SELECT payee {_GROUPED_WITH.format(f"{named} UNION {doubting}")}
    )"""


class _Groups:
    """Sets that are joined unless that would bring together two that are kept apart."""

    def __init__(self) -> None:
        self._sets: dict[Hashable, set[Hashable]] = {}
        self._apart: dict[Hashable, set[str]] = defaultdict(set)

    def of(self, member: Hashable) -> set[Hashable]:
        return self._sets.setdefault(member, {member})

    def keep_apart(self, one: str, other: str) -> None:
        if self.of(one) is not self.of(other):
            self._apart[one].add(other)
            self._apart[other].add(one)

    def join(self, one: Hashable, other: Hashable) -> None:
        small, large = sorted((self.of(one), self.of(other)), key=len)
        if small is not large and all(large.isdisjoint(self._apart[each]) for each in small):
            large |= small
            self._sets |= dict.fromkeys(small, large)


def regroup(recorded: Sequence[Recorded], said: Sequence[Said]) -> dict[str, str]:
    """Each spelling's supplier. Decisions come newest first, and an earlier one yields to a later.

    What the stage found yields to both. A separated spelling takes its mere forms along, and the
    rest of the supplier stays with the name that it was separated from.
    """
    groups, said = _Groups(), _standing(said, {payee: name for payee, _, name in recorded})
    for action, name, other in said:
        (groups.join if action == MERGE else groups.keep_apart)(name, other)
    leaving = {name for action, name, _ in said if action == SEPARATE}
    staying = {other for action, _, other in said if action == SEPARATE} - leaving
    rows = sorted(recorded, key=lambda row: (row[0] not in staying, row[0] in leaving))
    for payee, form_of, _ in rows:
        groups.join(payee, ("form", form_of))
    for payee, _, supplier in rows:
        groups.join(payee, ("supplier", supplier))
    merges = [(name, into) for action, name, into in said if action == MERGE]
    merged_away = {name for name, into in merges if name != into}
    return _named(
        groups,
        [
            *sorted((into for _, into in merges), key=merged_away.__contains__),
            *(supplier for _, _, supplier in rows),
            *(name for _, *names in said for name in names),
            *(payee for payee, _, _ in rows),
        ],
    )


def _standing(said: Sequence[Said], recorded: Mapping[str, str]) -> list[Said]:
    """Separating a name from any spelling of a supplier takes back its merge into that supplier."""
    standing, separated = [], set()
    for action, name, other in said:
        pair = name, recorded.get(other, other)
        if action == SEPARATE:
            separated.add(pair)
        if action == SEPARATE or pair not in separated:
            standing.append((action, name, other))
    return standing


def _named(groups: _Groups, preferred: Iterable[str]) -> dict[str, str]:
    """For each name, what its group is called: its member that comes first in `preferred`."""
    names: dict[int, str] = {}
    return {name: names.setdefault(id(groups.of(name)), name) for name in preferred}
