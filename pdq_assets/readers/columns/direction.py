"""Finds the column that says which way unsigned amounts go, when its words are not known."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise

from pdq_assets.project.headers import header_key
from pdq_assets.project.layout import MARK_MEANINGS
from pdq_assets.project.remedies import Option, Remedy
from pdq_assets.readers.columns.by_content import values_of
from pdq_assets.readers.columns.candidates import Candidates
from pdq_assets.readers.columns.heading import Heading
from pdq_assets.readers.places import marks_remedy, quoted
from pdq_assets.readers.result import UnreadableFile
from pdq_assets.readers.values.kinds import is_wording
from pdq_assets.readers.words.currencies import is_currency
from pdq_assets.readers.words.folding import words
from pdq_assets.readers.words.header_words import (
    AMOUNT_IN_KNOWN_LANGUAGE,
    ATTRIBUTE,
    CARD,
    SUPPLIER,
)
from pdq_assets.readers.words.headers import any_mentions, fields_suggested, is_ruled_out
from pdq_assets.readers.words.marks import is_neutral, is_no, is_refund, is_yes, side_of

MOST_KINDS = 20  # of entry, in a column such as "Type"
_MOST_MARKS = 3
_MOST_STEPS = 0.8
_LONGEST_MARK = 24
_UNMARKED_SIDE = {"cr": "out", "credit": "out", "dr": "in"}


def sides_by_balance(columns: Candidates) -> tuple[int, dict[str, str]] | None:
    """Where the balance both rises and falls by unsigned amounts: the column whose words show
    which, and what each word means."""
    heading = columns.heading
    if not (sides := steps_both_ways(heading, columns.chosen)):
        return None
    is_owed = any_mentions(CARD, heading.written)
    for at in sorted(columns.free(), key=lambda at: len(set(heading.values(at)))):
        cells = [row[at].strip() for row in heading.payments]
        repeats = len(set(cells)) < len(cells) or "kind" in fields_suggested(heading.headers[at])
        if not (repeats and all(map(could_be_mark, cells))):
            continue
        seen = defaultdict(set)
        for row, side in sides.items():
            seen[cells[row]].add("in" if (side > 0) != is_owed else "out")
        if all(len(meanings) == 1 for meanings in seen.values()):
            return at, {word: meanings.pop() for word, meanings in seen.items()}
    return None


def steps_both_ways(heading: Heading, positions: dict[str, int]) -> dict[int, int]:
    """By row, whether the balance steps up or down by the amount; empty unless it does both."""
    if "balance" not in positions:
        return {}
    amount, balance = positions["amount"], positions["balance"]
    rows = list(enumerate(zip(*(values_of(heading, at) for at in (amount, balance)), strict=True)))
    walks = [
        {
            row: 1 if after > before else -1
            for (_, (_, before)), (row, (size, after)) in pairwise(ordered)
            if size and before is not None and after is not None and abs(after - before) == size
        }
        for ordered in (rows, rows[::-1])
    ]
    best = max(walks, key=len)
    moves = sum(before != after for (_, (_, before)), (_, (_, after)) in pairwise(rows))
    return best if len(best) > _MOST_STEPS * moves and len(set(best.values())) > 1 else {}


def could_be_mark(cell: str) -> bool:
    word = cell.strip()
    is_sign = word in ("+", "-")
    is_word = is_wording(word) and not any(map(str.isdigit, word)) and not is_currency(word)
    return is_sign or (is_word and len(word) <= _LONGEST_MARK)


def mark_candidates(columns: Candidates, *, only_named: bool) -> tuple[int, ...]:
    """The columns that hold a few words in every row of the sample, nearest the amount first.

    A contract that names no direction is doubted only for a column whose header says direction.
    """
    heading = columns.heading
    found = [
        at
        for at in columns.free()
        if len(cells := {row[at].strip() for row in heading.payments}) <= MOST_KINDS
        and all(map(could_be_mark, cells))
        and _could_head_marks(heading.headers[at], only_named)
    ]
    return tuple(sorted(found, key=lambda at: abs(at - columns.chosen["amount"])))


def _could_head_marks(header: str, only_named: bool) -> bool:
    fields = fields_suggested(header)
    if "direction" in fields or only_named:
        return "direction" in fields
    is_attribute = any_mentions(ATTRIBUTE, [header]) and "kind" not in fields
    is_other_field = fields - {"kind", "debit", "credit"}
    return not (is_attribute or is_other_field or is_ruled_out("direction", header))


def may_give_direction(heading: Heading, at: int, amount: int, marks: Counter[str]) -> bool:
    """Whether a column of a few words could say more than a way of paying."""
    fields = fields_suggested(heading.headers[at])
    if "direction" in fields:
        return True
    is_ledger = any_mentions(SUPPLIER, heading.written)
    sides = {1 if is_refund(mark) else side_of(mark) for mark in marks if len(mark) > 2}
    if len(marks) > _MOST_MARKS or len(marks) == marks.total():
        return "kind" in fields and 1 in sides and not is_ledger
    if any(sides):
        return True
    if is_ledger or all(is_yes(m) or is_no(m) for m in marks):
        return False
    is_near = abs(at - amount) == 1 or not any_mentions(
        AMOUNT_IN_KNOWN_LANGUAGE, [heading.headers[amount]]
    )
    return (is_near or "kind" in fields) and not all(map(is_neutral, marks))


def unknown_marks(header: str, marks: Sequence[str]) -> UnreadableFile:
    """`marks` has the commonest first."""
    return UnreadableFile(
        f"the amounts have no signs, and column {quoted(header)} holds "
        f"{' or '.join(map(quoted, marks))}, which may say which way the money went",
        remedy=Remedy(
            meanings_remedy(marks),
            " If the column gives no direction, pass ",
            Option("column", "", "direction"),
            ", or leave `direction:` empty in the contract.",
        ),
    )


def meanings_remedy(marks: Sequence[str], known: Collection[str] = ()) -> str:
    """Its example guesses that the commonest word is money out, and a third mark a transfer."""
    meanings = {mark: "in" if side_of(mark) > 0 else "out" for mark in marks if side_of(mark)}
    meanings |= {mark: "in" for mark in marks if is_refund(mark)}
    if len(marks) > _MOST_MARKS or any(map(is_neutral, marks)):  # types of entry
        meanings = dict.fromkeys(marks, "out") | meanings
    left = iter([side for side in ("out", "in") if side not in meanings.values()])
    guessed = {m: meanings.get(m) or next(left, "transfer") for m in marks if m not in known}
    return Remedy(f"Say what each word means: {', '.join(MARK_MEANINGS)}. ", marks_remedy(guessed))


def marked_on_one_side(columns: Candidates) -> tuple[int, dict[str, str]] | None:
    """Card statements often write CR beside a refund, and nothing beside a purchase."""
    for at in columns.free():
        cells = {words(row[at]) for row in columns.heading.payments}
        if "" in cells and len(cells) == 2 and (meaning := _UNMARKED_SIDE.get(max(cells))):
            return at, {"": meaning}
    return None


def column_with_marks(columns: Candidates, marks: dict[str, str]) -> int | None:
    """The column that holds the words which a person has called money out or in."""
    named = {header_key(word) for word, meaning in marks.items() if meaning in ("out", "in")}
    counts = {
        at: sum(header_key(cell) in named for cell in columns.heading.values(at))
        for at in (columns.free() if named else ())
    }
    return max(filter(counts.__getitem__, counts), key=counts.__getitem__, default=None)
