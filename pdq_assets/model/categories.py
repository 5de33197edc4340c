"""Categories' names: which are the same, what people renamed them to, and the tree they form."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from pdq_resources.sql import Connection, define, literals

UNCATEGORISED = "Uncategorised"

_NAMED = """name_key VARCHAR, spelling VARCHAR, category VARCHAR, parent VARCHAR,
    category_group VARCHAR"""


def name_key(name: str) -> str:
    """SQL that is the same for every casing and spacing of a name."""
    # Some letters have two small forms, and only their capital is common to both.
    folded = f"replace(lower(upper(nfc_normalize({name}))), 'ß', 'ss')"
    return rf"regexp_replace({folded}, '[\s\pZ]+', '', 'g')"


def renamed_sql(spellings: str) -> str:
    """A method's `spellings` after people's renames, each with its `category_group`."""
    return f"""(
        SELECT spelt.spelling, coalesce(named.category, spelt.category) AS category,
            coalesce(named.category_group, named.category, spelt.category) AS category_group
        FROM ({spellings}) AS spelt
        LEFT JOIN category_names AS named ON named.name_key = {name_key("spelt.spelling")}
    )"""


# Each name that is in use or was decided on, by its key: its category, group and parent.
KNOWN_NAMES = f"""(
    SELECT name_key, coalesce(spelt.category, named.category, named.spelling) AS category,
        coalesce(spelt.category_group, named.category_group) AS category_group, named.parent
    FROM category_names AS named FULL JOIN (
        SELECT DISTINCT ON (name_key) {name_key("spelling")} AS name_key, category, category_group
        FROM spellings
    ) AS spelt USING (name_key)
)"""


def with_category_names(rows: str) -> str:
    """Rows with a `category` as someone typed it, under today's name and with `category_group`."""
    return f"""(
        SELECT typed.* REPLACE (coalesce(known.category, typed.category) AS category),
            coalesce(known.category_group, known.category, typed.category) AS category_group
        FROM {rows} AS typed
        LEFT JOIN {KNOWN_NAMES} AS known ON known.name_key = {name_key("typed.category")}
    )"""


def spelt_as_in(spellings: str, rows: str) -> str:
    """Rows whose `category` takes the case and spacing that it has in `spellings`, if it is there.

    Two moments are compared so, since another spelling of a category moves no money.
    """
    return f"""(
        SELECT given.* REPLACE (coalesce(now.category, given.category) AS category)
        FROM {rows} AS given
        LEFT JOIN (
            SELECT DISTINCT ON (name_key) {name_key("category")} AS name_key, category
            FROM {spellings} ORDER BY category
        ) AS now ON now.name_key = {name_key("given.category")}
    )"""


def define_category_names(connection: Connection, topics: Collection[str]) -> None:
    """Makes `category_names`, with a row for each name that a rename or a grouping mentions.

    Its `category` is null unless a rename gave the name.
    """
    define(connection, f"CREATE OR REPLACE TABLE category_names ({_NAMED})")
    if "category-name" not in topics and "category-parent" not in topics:
        return
    decided = connection.execute(f"""
        SELECT topic, {name_key("payment")}, {name_key("value")}, payment, value FROM decisions
        WHERE topic IN ('category-name', 'category-parent') ORDER BY event
    """).fetchall()
    spelt = {row[at]: row[at + 2] for row in decided for at in (1, 2)}
    renames = [row[1:] for row in decided if row[0] == "category-name"]
    successors: dict[str, str] = {}
    for old, new, *_ in renames:
        successors.pop(old, None)
        if old in chain(successors, new):  # it takes back a name that it had before
            successors.pop(new, None)
        if old != new:
            successors[old] = new
    now = {key: [*chain(successors, key)][-1] for key in spelt}
    given = {key: name for _, key, _, name in renames}
    parents = _parents((row[1:3] for row in decided if row[0] == "category-parent"), now)

    def column(keys: Iterable[str | None], names: Mapping[str, str]) -> str:
        texts = literals(names.get(key, "") if key else "" for key in keys)
        return f"nullif(unnest({texts}::VARCHAR[]), '')"

    tops = ([*chain(parents, key)][-1] if key in parents else None for key in now.values())
    connection.execute(f"""
        INSERT INTO category_names BY NAME
        SELECT unnest({literals(now)}::VARCHAR[]) AS name_key, {column(now, spelt)} AS spelling,
            {column(now.values(), given)} AS category,
            {column(map(parents.get, now.values()), spelt | given)} AS parent,
            {column(tops, spelt | given)} AS category_group
    """)


def _parents(placed: Iterable[tuple[str, ...]], now: Mapping[str, str]) -> dict[str, str]:
    """Of two merged categories, the one whose name was kept keeps its place."""
    parents: dict[str, str] = {}
    for child, parent in sorted(placed, key=lambda pair: now[pair[0]] == pair[0]):
        parents.pop(now[child], None)
        if now[child] not in chain(parents, now[parent]):  # a merge or an undo may close a loop
            parents[now[child]] = now[parent]
    return parents


def chain(following: Mapping[str, str], key: str) -> Iterator[str]:
    """The key, the one that follows it, and so on."""
    yield key
    while key in following:
        yield (key := following[key])
