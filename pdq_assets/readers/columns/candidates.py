"""The columns that a field could still take."""

from collections.abc import Callable, Iterable

from pdq_assets.readers.columns.heading import Heading
from pdq_assets.readers.places import quoted
from pdq_assets.readers.values.amounts import shape_of
from pdq_assets.readers.words.headers import (
    LIKELY,
    rank,
)


class Candidates:
    """`chosen` holds the position of each field that is settled; choosing adds to it."""

    def __init__(self, heading: Heading, chosen: dict[str, int]) -> None:
        self.heading = heading
        self.chosen = chosen
        self.notes: list[str] = []

    def free(self) -> list[int]:
        return [at for at in range(len(self.heading.headers)) if at not in self.chosen.values()]

    def mostly(self, at: int, fits: Callable[[str], bool]) -> bool:
        values = self.heading.values(at)
        half = (len(values) + 1) // 2
        # The rest cannot turn a verdict that more than half agree on.
        if (first := sum(map(fits, values[: half + 1]))) in (0, half, half + 1):
            return first > 0
        return first + sum(map(fits, values[half + 1 :])) >= half

    def ranked(
        self, field: str, fits: Callable[[str], bool], may_be_empty: bool = False
    ) -> dict[int, int]:
        ranks = {at: rank(field, self.heading.headers[at]) for at in self.free()}
        return {
            at: found
            for at, found in ranks.items()
            if found >= LIKELY
            and (self.mostly(at, fits) or (may_be_empty and not self.heading.values(at)))
        }

    def names(self, positions: Iterable[int], separator: str = ", ") -> str:
        return separator.join(quoted(self.heading.headers[at]) for at in positions)

    def has_negatives(self, at: int) -> bool:
        return any(shape_of(cell).negative for cell in self.heading.values(at))


def first_best(ranks: dict[int, int]) -> int | None:
    return max(ranks, key=ranks.__getitem__, default=None)


def is_amount_or_blank(cell: str) -> bool:
    shape = shape_of(cell)
    return shape.is_amount or (shape.is_blank and not any(map(str.isalpha, cell)))
