"""The published and base layers of a source of payments that has no `structure` and no mapping.

Its rows are all in `loaded.payments` already, so they are shown from there and not loaded again.
"""

from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from pdq_assets.history.sensitive import IN_FILE
from pdq_assets.modelling import technical, trees
from pdq_assets.modelling.levels import Leaf, SourceLayers
from pdq_assets.project.headers import header_key
from resources.warehouses.ddl import Sql
from resources.warehouses.definition import LOADED, Column, Table
from resources.warehouses.dialect import Node

PAYMENTS = f"{LOADED}.payments"
OTHER = Column(
    name="other",
    type="json",
    comment="The file's other columns, under their headers' letters and digits in lower case.",
)
_ADDED = (technical.ROW_ID, *technical.ORIGIN)
# Where `loaded.payments` has another name for what the file said.
_LOADED_AS = {"category": "own_category", technical.FILE_NAME.name: "file_name"}


@dataclass(frozen=True)
class PaymentViews:
    source: SourceLayers

    @cached_property
    def published(self) -> Table:
        own = [leaf.column.model_copy(update={"name": leaf.path[0]}) for leaf in self._own]
        is_hidden = any(leaf.column.sensitive for leaf in self._others)
        columns = (*own, OTHER.model_copy(update={"sensitive": is_hidden}), *_ADDED)
        parts = {"columns": columns, "inputs": (PAYMENTS,), "is_view": True}
        return self.source.published.model_copy(update=parts)

    @cached_property
    def base(self) -> Table:
        parts = {"inputs": (PAYMENTS,), "is_view": True}
        return self.source.levels[0].table.model_copy(update=parts)

    def queries(self, sql: Sql) -> dict[str, str]:
        rows = sql.table(PAYMENTS, "kept")
        values = {name: self._as_written(sql, name) for name in self.published.column_names}
        published = self._own_rows(sql, trees.select(sql, values, rows))

        members = [((member,), leaf.column.type) for member, leaf in self._members.items()]
        unpacked, others = sql.fields_at(rows, sql.column(OTHER.name, "kept"), members, "fields")
        values = {leaf.column.name: self._as_written(sql, leaf.path[0]) for leaf in self._own}
        values |= dict(zip((leaf.column.name for leaf in self._others), others, strict=True))
        values |= {column.name: self._as_written(sql, column.name) for column in _ADDED}
        flat = trees.nested(self._own_rows(sql, trees.select(sql, values, unpacked)), "flat")
        checksum = trees.checksum(
            sql, (leaf.column for leaf in (*self._own, *self._others)), "flat"
        )
        whole = trees.columns(sql, values, "flat") | {technical.CHECKSUM.name: checksum}
        base = trees.select(sql, whole, flat)
        return {self.published.id: sql.render(published), self.base.id: sql.render(base)}

    @property
    def _own(self) -> list[Leaf]:
        return [self.source.leaves[name,] for name in self.source.seen.own_fields]

    @property
    def _others(self) -> list[Leaf]:
        own = self.source.seen.own_fields
        return [leaf for leaf in self.source.levels[0].leaves if leaf.path[0] not in own]

    @property
    def _members(self) -> dict[str, Leaf]:
        members: dict[str, Leaf] = {}
        for leaf in self._others:
            [header] = leaf.path
            bare = header.removesuffix(IN_FILE)
            member = header_key(bare if bare in self.source.seen.own_fields else header)
            while member in members:  # as a file's second header of that key is kept
                member += "+"
            members[member] = leaf
        return members

    def _as_written(self, sql: Sql, name: str) -> Node:
        value = sql.column(_LOADED_AS.get(name, name), "kept")
        return exp.Neg(this=value) if name == "amount" and self.source.contract.sign < 0 else value

    def _own_rows(self, sql: Sql, rows: exp.Select) -> exp.Select:
        is_out = sql.column("status_by", "kept").isin(sql.text("withdrawal"), sql.text("held"))
        is_own = sql.column("source", "kept").eq(sql.text(self.source.name))
        return rows.where(is_own, exp.not_(is_out), copy=False)
