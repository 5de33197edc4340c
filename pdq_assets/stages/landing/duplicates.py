"""Tells which earlier delivery had the same bytes. `deliveries` works out which one counts."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from pdq_assets.history.deliveries import Delivery
from pdq_assets.history.events import ContractAdopted
from pdq_assets.project.contract import Contract
from pdq_resources.inbox import Arrival


class Originals:
    """The deliveries that an arriving file could be a duplicate of."""

    def __init__(
        self,
        known: Sequence[Delivery],
        contracts: Mapping[str, ContractAdopted],
        in_folder: Collection[str],
    ) -> None:
        self._contracts, self._in_folder = contracts, in_folder
        earlier = [delivery for delivery in known if not delivery.is_copy]
        in_force_last = sorted(earlier, key=lambda d: d.in_force)
        self._own = {(d.source, d.landed.object): d.number for d in in_force_last}
        self._with_bytes = defaultdict(list)
        for delivery in earlier:
            self._with_bytes[delivery.landed.object].append(delivery)

    def claim(
        self, source: str, name: str, arrival: Arrival, number: int
    ) -> tuple[int | None, bool]:
        """The delivery that already has these bytes, and whether this is that very file, moved."""
        own = self._contracts[source].contract
        others = [
            d
            for d in reversed(self._with_bytes[name])
            if d.source != source and _would_count_twice(own, self._contracts[d.source].contract)
        ]
        for other in others:
            is_as_old = other.sighting and other.sighting.modified_at == arrival.modified_at
            if is_as_old and other.source not in self._in_folder:
                return other.number, True
        if (first := self._own.setdefault((source, name), number)) != number:
            return first, False
        # A source that could not read the file does not keep it from one that can.
        return next((other.number for other in others if other.staged), None), False


def _would_count_twice(one: Contract, other: Contract) -> bool:
    same_rows = one.format.sheet == other.format.sheet
    return one.holds_payments and one.role == other.role and same_rows
