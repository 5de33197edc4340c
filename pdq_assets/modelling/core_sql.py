"""Loads an entity's keys and versions.

Each mapped row is an observation: what some attributes were, from some time on. A load works out
the whole history of each entity that its window mentions, from all the observations held, and
merges the difference. So a late file falls into its place, and a second load changes nothing.
"""

from collections.abc import Sequence

from sqlglot import exp

from pdq_assets.modelling import technical, trees
from pdq_assets.modelling.entities import Entity, Mention
from pdq_assets.modelling.feeds import Feed
from pdq_assets.modelling.levels import Leaf
from pdq_assets.modelling.trees import Files
from pdq_assets.project.model import id_column
from resources.warehouses.ddl import Sql
from resources.warehouses.definition import Column, shortened
from resources.warehouses.dialect import Node

ID, KEY, ROW_ID = technical.ID.name, technical.KEY.name, technical.ROW_ID.name
VALID_FROM, VALID_TO = technical.VALID_FROM.name, technical.VALID_TO.name
FILE_KEY, LOADED_AT = technical.FILE_KEY.name, technical.LOADED_AT.name
CHECKSUM = technical.CHECKSUM.name
# Working columns.
FEED, PLACE, STEP, NEXT, CHANGES = "__feed", "__place", "__step", "__next", "__changes"


def add_keys(sql: Sql, entity: Entity, files: Files | None) -> Node:
    """Gives a surrogate key to each business key that these files are the first to mention."""
    names = [*entity.model.key, KEY]
    mentioned = trees.union([_mentioned(sql, entity, each, files) for each in entity.mentions])
    first = {ROW_ID: exp.Min(this=sql.column(ROW_ID, "mentioned"))}
    grouped = trees.columns(sql, names, "mentioned")
    distinct = trees.select(sql, grouped | first, trees.nested(mentioned, "mentioned"))
    distinct = distinct.group_by(*grouped.values())
    new = trees.select(sql, trees.columns(sql, names, "found"), trees.nested(distinct, "found"))
    known = sql.table(entity.keys, "known")
    new = new.where(trees.is_absent(known, trees.same(sql, [KEY], "known", "found")), copy=False)
    if sql.orders_inserts:  # so that numbers follow the files
        order = trees.columns(sql, [ROW_ID, KEY], "found")
        new.set("order", exp.Order(expressions=[*order.values()]))
    return trees.insert(sql, entity.keys, new)


def drop_unused_keys(sql: Sql, entity: Entity) -> Node:
    uses = [(entity, ID), *((other, shortened(id_column(n))) for other, n in entity.referrers)]
    own = trees.outer_column(sql, entity.keys, ID)
    unused = (
        trees.is_absent(sql.table(user.versions, "used"), sql.column(column, "used").eq(own))
        for user, column in uses
    )
    return trees.delete(sql, entity.keys, exp.and_(*unused, wrap=False))


def merge_versions(sql: Sql, entity: Entity, held: Files | None, window: Files | None) -> Node:
    """None stands for every file."""
    values = [column for column in entity.versions.columns if not column.name.startswith("__")]
    observed = trees.union([_observed(sql, entity, feed, values, held) for feed in entity.feeds])
    carried = [*(column.name for column in values), KEY, VALID_FROM, FILE_KEY, LOADED_AT]

    def passed(alias: str, *more: str) -> dict[str, Node]:
        return trees.columns(sql, [*carried, *more], alias)

    def along(function: Node, alias: str, *by: str, running: bool = False) -> Node:
        partition = trees.columns(sql, [KEY, *by], alias).values()
        return trees.over(function, partition, [sql.column(STEP, alias)], running=running)

    # Of two observations from the same time, the later delivery's has the last word.
    order = trees.columns(sql, [VALID_FROM, ROW_ID, FEED, PLACE], "observed").values()
    step = trees.over(exp.RowNumber(), [sql.column(KEY, "observed")], order)
    rows = trees.select(
        sql, passed("observed", FEED) | {STEP: step}, trees.nested(observed, "observed")
    )
    if window is not None:
        own = [_mentioned(sql, entity, each, window) for each in entity.mentions if each.is_own]
        keys = trees.columns(sql, [KEY], "landed")
        touched = trees.select(sql, keys, trees.nested(trees.union(own), "landed"))
        rows = rows.where(sql.column(KEY, "observed").isin(query=touched), copy=False)

    # An attribute keeps its value until a feed that maps it speaks again, if only to give a null.
    counts, filled = {}, passed("counted", STEP)
    for column in values:
        feeds = [at for at, feed in enumerate(entity.feeds) if column.name in _mapped(feed)]
        if 0 < len(feeds) < len(entity.feeds):
            name = f"__said{'_'.join(map(str, feeds))}"
            speaks = exp.Sum(this=trees.flag(sql.column(FEED, "ordered").isin(*feeds)))
            counts[name] = along(speaks, "ordered", running=True)
            said = exp.FirstValue(this=sql.column(column.name, "counted"))
            filled[column.name] = along(said, "counted", name)
    rows = trees.select(sql, passed("ordered", STEP) | counts, trees.nested(rows, "ordered"))
    filled[NEXT] = along(exp.Lead(this=sql.column(VALID_FROM, "counted")), "counted")
    rows = trees.select(sql, filled, trees.nested(rows, "counted"))

    checksum = {CHECKSUM: trees.checksum(sql, values, "filled")}
    rows = trees.select(sql, passed("filled", STEP) | checksum, trees.nested(rows, "filled"))
    is_last_word = trees.differs(sql.column(NEXT, "filled"), sql.column(VALID_FROM, "filled"))
    rows = rows.where(is_last_word, copy=False)

    before = exp.Coalesce(
        this=along(exp.Lag(this=sql.column(CHECKSUM, "moments")), "moments"),
        expressions=[sql.text("")],
    )
    changes = {CHANGES: trees.flag(sql.column(CHECKSUM, "moments").neq(before))}
    rows = trees.select(
        sql, passed("moments", STEP, CHECKSUM) | changes, trees.nested(rows, "moments")
    )

    ends = along(exp.Lead(this=sql.column(VALID_FROM, "versions")), "versions", CHANGES)
    final = passed("versions", CHECKSUM, CHANGES) | {ID: sql.column(ID, "known"), VALID_TO: ends}
    rows = trees.select(sql, final, trees.nested(rows, "versions")).join(
        sql.table(entity.keys, "known"), on=trees.same(sql, [KEY], "known", "versions"), copy=False
    )
    return trees.merge(
        sql,
        entity.versions,
        rows,
        match=[KEY, VALID_FROM],
        compare=[CHECKSUM, FILE_KEY, VALID_TO],
        unchanging=[ID],
        is_wanted=sql.column(CHANGES, "wanted").eq(1),
    )


def _mapped(feed: Feed) -> set[str]:
    return {*feed.attributes, *(shortened(id_column(name)) for name in feed.relationships)}


def _field(sql: Sql, leaf: Leaf, column: Column) -> Node:
    value = sql.column(leaf.column.name, f"level{leaf.depth}")
    if leaf.column.type == column.type:
        return value
    if leaf.column.type == "text":
        return sql.from_text(value, column.type)
    is_text = column.type == "text"
    return sql.as_text(value, leaf.column.type) if is_text else sql.cast(value, column.type)


def _key(sql: Sql, entity: Entity, leaves: Sequence[Leaf]) -> Node:
    parts = zip(leaves, entity.key_columns, strict=True)
    return trees.digest(sql, ((_field(sql, leaf, column), column.type) for leaf, column in parts))


def _any_given(sql: Sql, leaves: Sequence[Leaf]) -> Node:
    """A relationship whose fields are all null points at nothing."""
    fields = (_field(sql, leaf, leaf.column) for leaf in leaves)
    return trees.any_of(exp.not_(trees.is_null(field)) for field in fields)


def _rows(
    sql: Sql, feed: Feed, values: dict[str, Node], used: Sequence[Leaf], files: Files | None
) -> exp.Select:
    """The feed's base table, joined to those of its ancestors that hold a used field."""
    own = f"level{feed.level.depth}"
    rows = trees.select(sql, values, sql.table(feed.level.table, own))
    for ancestor in feed.level.ancestors:
        if any(leaf.depth == ancestor.depth for leaf in used):
            alias = f"level{ancestor.depth}"
            place = [ROW_ID, *(technical.index(d + 1).name for d in range(ancestor.depth))]
            on = trees.same(sql, place, alias, own)
            rows = rows.join(sql.table(ancestor.table, alias), on=on, copy=False)
    return rows if files is None else rows.where(files.hold(sql.column(FILE_KEY, own)), copy=False)


def _mentioned(sql: Sql, entity: Entity, mention: Mention, files: Files | None) -> exp.Select:
    parts = zip(mention.leaves, entity.key_columns, strict=True)
    values = {column.name: _field(sql, leaf, column) for leaf, column in parts}
    values[KEY] = _key(sql, entity, mention.leaves)
    values[ROW_ID] = sql.column(ROW_ID, f"level{mention.feed.level.depth}")
    rows = _rows(sql, mention.feed, values, mention.leaves, files)
    return rows if mention.is_own else rows.where(_any_given(sql, mention.leaves), copy=False)


def _observed(
    sql: Sql, entity: Entity, feed: Feed, columns: Sequence[Column], files: Files | None
) -> exp.Select:
    own = f"level{feed.level.depth}"
    values = {column.name: sql.cast(exp.Null(), column.type) for column in columns}
    values |= {n: _field(sql, leaf, entity.attributes[n]) for n, leaf in feed.attributes.items()}
    for at, name in enumerate(feed.relationships):
        values[shortened(id_column(name))] = sql.column(ID, f"related{at}")
    values[KEY] = _key(sql, entity, [feed.attributes[part] for part in entity.model.key])
    values[VALID_FROM] = landed = sql.column(LOADED_AT, own)
    if feed.valid_from:
        given = _field(sql, feed.valid_from, technical.VALID_FROM)
        values[VALID_FROM] = exp.Coalesce(this=given, expressions=[landed])
    values |= trees.columns(sql, [ROW_ID, FILE_KEY, LOADED_AT], own)
    values[FEED] = trees.number(next(at for at, each in enumerate(entity.feeds) if each is feed))
    values[PLACE] = trees.number(1)
    if feed.level.depth:
        indexes = (sql.column(technical.index(d + 1).name, own) for d in range(feed.level.depth))
        values[PLACE] = trees.over(exp.RowNumber(), [sql.column(ROW_ID, own)], indexes)

    rows = _rows(sql, feed, values, feed.leaves, files)
    for at, (name, leaves) in enumerate(feed.relationships.items()):
        target, alias = entity.related(name), f"related{at}"
        on = exp.and_(sql.column(KEY, alias).eq(_key(sql, target, leaves)), _any_given(sql, leaves))
        rows = rows.join(sql.table(target.keys, alias), on=on, join_type="left", copy=False)
    return rows
