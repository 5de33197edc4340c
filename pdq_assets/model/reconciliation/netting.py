"""Nets pairs of rows against each other, each as far as both still have money open."""

import json
from decimal import Decimal

from pdq_resources.sql import MONEY, Connection


def net_in_turn(connection: Connection, pairs: str) -> str:
    """A subquery for each `one`, `other` and the `amount` that the pair takes off `one`.

    `pairs` gives `one`, `other` and what each has open, in the order in which they have their turn.
    Only opposite signs net. Each turn depends on those before, so this is a loop: it sees only
    credits and people's own matches.
    """
    left: dict[str | int, Decimal] = {}
    netted = []
    for one, other, one_open, other_open in connection.execute(pairs).fetchall():
        mine, theirs = left.setdefault(one, one_open), left.setdefault(other, other_open)
        if mine * theirs < 0:
            amount = min(abs(mine), abs(theirs)).copy_sign(mine)
            left[one], left[other] = mine - amount, theirs + amount
            netted.append({"one": str(one), "other": str(other), "amount": f"{amount:f}"})
    shape = json.dumps([dict.fromkeys(("one", "other", "amount"), "VARCHAR")])
    connection.execute(f"SET VARIABLE netted = from_json(?, '{shape}')", [json.dumps(netted)])
    return f"""(
        SELECT one, other, amount::{MONEY} AS amount
        FROM (SELECT unnest(getvariable('netted'), recursive := true))
    )"""
