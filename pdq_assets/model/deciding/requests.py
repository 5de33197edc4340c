"""Turns what people ask for into decision events, all or none."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache

from pdq_assets.history.events import Decision, DecisionUndone, Event
from pdq_assets.history.journal import person, record_all, replay
from pdq_assets.model.deciding.conflicts import AlreadyDecided, record_unless_decided
from pdq_assets.model.deciding.kinds import KINDS, Kind, Request, kind_of
from pdq_assets.model.deciding.references import Found, find_among, find_payments
from pdq_assets.model.reconciliation.lines import open_amounts
from pdq_assets.model.view import View, open_view
from pdq_assets.project.folder import Project
from pdq_resources.errors import PdqError

__all__ = ["MAX_TEXT_CHARACTERS", "RecordedDecision", "Request", "decide", "undo", "undo_all"]

MAX_TEXT_CHARACTERS = 10_000


@dataclass(frozen=True)
class RecordedDecision:
    seq: int
    decision: Decision
    about: str


def decide(
    project: Project,
    requests: Sequence[Request],
    *,
    draft: bool = False,
    view: View | None = None,
    seen: int | None = None,
) -> list[RecordedDecision]:
    """An open `view` makes the look-up quicker.

    With `seen`, the newest event that the person knew of, raises `AlreadyDecided` if someone has
    decided the same matter since.
    """
    references = {
        name for r in requests if r.action in KINDS for name in KINDS[r.action].references(r)
    }
    if view:
        found = find_among(project, view.connection, references)
    else:
        found = find_payments(project, references, draft=draft)
    with ExitStack() as stack:

        @cache
        def opened() -> View:
            return view or stack.enter_context(open_view(project, draft=draft))

        found.open_books = lambda: (opened().connection, opened().fields)
        found.find_open_amounts = lambda keys: open_amounts(opened(), keys)
        made = [_decided(request, found) for request in requests]
    numbers = record_unless_decided(project, [decision for decision, _ in made], seen)
    return [RecordedDecision(seq, *pair) for seq, pair in zip(numbers, made, strict=True)]


def _decided(request: Request, found: Found) -> tuple[Decision, str]:
    try:
        kind = kind_of(request.action)
        _check_wording(kind, request)
        return kind.decide(request, found)
    except PdqError as error:
        place = ", ".join(filter(None, (request.place, error.place)))
        remedy = f"{error.remedy} Nothing was recorded."
        raise PdqError(error.cause, place=place, remedy=remedy.strip()) from None


def undo(project: Project, seq: int, reason: str = "") -> RecordedDecision:
    return undo_all(project, [seq], reason)[0]


def undo_all(project: Project, numbers: Sequence[int], reason: str = "") -> list[RecordedDecision]:
    """All or none."""
    if len(reason) > MAX_TEXT_CHARACTERS:
        raise PdqError(f"A reason is over {MAX_TEXT_CHARACTERS:,} characters")
    head = project.log.head()
    first, last = min(max(min(numbers), 1), head + 1), max(min(max(numbers), head), 0)
    events = {e.seq: e.event for e in replay(project, Event, after=first - 1, until=last)}
    undoings = {e.event.event: e for e in replay(project, DecisionUndone, after=first)}
    decisions = []
    for seq in numbers:
        if (decision := events.get(seq)) is None:
            raise PdqError(f"There is no event {seq}", remedy="`pdq log` lists them.")
        if not isinstance(decision, Decision):
            raise PdqError(
                f"Event {seq} is {decision.TYPE}, not a decision",
                remedy="Only decisions can be undone; `pdq log --decisions` lists them.",
            )
        if earlier := undoings.get(seq):
            raise AlreadyDecided(
                f"Event {seq} was already undone, by {earlier.actor} in event {earlier.seq}"
            )
        decisions.append(decision)
    made = record_all(project, [DecisionUndone(event=n, reason=reason) for n in numbers], person())
    return [
        RecordedDecision(seq, decision, "") for seq, decision in zip(made, decisions, strict=True)
    ]


def _check_wording(kind: Kind, request: Request) -> None:
    if not request.subject.strip():
        raise PdqError(f"No {kind.arguments[0]} is named", remedy="Fill in the column `payment`.")
    if len(kind.arguments) > 1 and not request.value.strip():
        wanted = kind.arguments[1] if kind.arguments[1] in ("category", "payout") else "value"
        raise PdqError(f"This decision needs a {wanted}", remedy="Fill that in.")
    if max(len(request.value), len(request.reason)) > MAX_TEXT_CHARACTERS:
        raise PdqError(f"A category or reason is over {MAX_TEXT_CHARACTERS:,} characters")
