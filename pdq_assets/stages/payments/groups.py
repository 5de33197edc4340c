"""Files that share a row or a key form a group, which is always worked out as a whole."""

from collections import defaultdict
from collections.abc import Mapping

from pdq_assets.history.deliveries import Delivery
from pdq_assets.stages.payments.listings import Listings
from pdq_assets.stages.payments.staged_rows import FAMILY
from pdq_resources.sql import Connection


def find_groups(connection: Connection, listings: Listings) -> dict[int, int]:
    """For each file of the finished worksheet that is in a group, the group's first file."""
    ties = [(n, *each.neighbours) for n, each in listings.files.items() if each.neighbours]
    sharing = connection.execute(f"""
        SELECT DISTINCT list_sort(list(DISTINCT delivery)) AS files
        FROM settled GROUP BY {FAMILY} HAVING len(files) > 1
    """)
    parents: dict[int, int] = {}

    def first(number: int) -> int:
        while parents.get(number, number) != number:
            number = parents[number]
        return number

    for tied in (*ties, *(files for (files,) in sharing.fetchall())):
        firsts = set(map(first, tied))
        parents |= dict.fromkeys((*firsts, *tied), min(firsts))
    return {number: first(number) for number in parents}


def with_groups(
    files: set[int], groups: Mapping[int, int], known: Mapping[int, Delivery], *, is_new: bool
) -> set[int]:
    """These files, and those that they must be worked out with.

    `is_new` says that files were only added: none that was recorded before has changed.

    A person's answer about one file holds for its whole source. So groups with an answer are always
    needed, and the source's others too if an answer may have changed.
    """
    members = defaultdict(set)
    for number, group in groups.items():
        members[group].add(number)

    def has_answer(numbers: set[int]) -> bool:
        return any(known[number].declared for number in numbers)

    needed = files.union(*(own for own in members.values() if own & files))
    needs_all = not is_new or has_answer(needed)
    sources = {known[number].source for number in needed}
    left = {group: {known[number].source for number in own} for group, own in members.items()}
    while reached := [group for group in left if left[group] & sources]:
        sources.update(*map(left.pop, reached))
        needed.update(*(members[g] for g in reached if needs_all or has_answer(members[g])))
    return needed
