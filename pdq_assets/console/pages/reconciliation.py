"""The reconciliation, on which people match lines and explain them."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from pdq_assets.console.asking import refuse_to_reveal
from pdq_assets.console.context import CurrentProject, Figures, Page, Reviewer, When, render
from pdq_assets.console.pages.deciding import Done, EventNumber
from pdq_assets.model.deciding import requests
from pdq_assets.model.reconciliation import matching
from pdq_assets.model.reconciliation.states import EXPLAINABLE, STATES, State
from pdq_assets.project.folder import Project
from pdq_assets.project.money import by_currency
from pdq_assets.project.wording import counted
from pdq_assets.queries.cached_view.figures import LiveFigures
from pdq_assets.queries.cached_view.search import PAGE_ROWS, Text
from pdq_assets.queries.reconciliation.kept import Reconciliation, reconciliation_of
from pdq_assets.queries.reconciliation.summary import LARGEST_FIRST, OPEN_LISTS, OpenList
from pdq_assets.queries.reports.management import moment_at
from pdq_assets.queries.review.acts import latest_acts

router = APIRouter(prefix="/reconciliation")


class Wanted(BaseModel):
    on: date | None = None
    state: State | None = None
    text: str = Field(default="", max_length=200)
    as_of: When = None
    page: Page = 1


class Picked(BaseModel):
    payments: list[Text] = Field(min_length=1, max_length=matching.MOST_PICKED)
    reason: Text = ""
    seen: EventNumber


def reconciliation_for(
    project: Project, figures: LiveFigures, on: date | None, as_of: str | None
) -> Reconciliation:
    refuse_to_reveal("reconciliation", project.masks.hidden_from_totals())
    return reconciliation_of(figures.at(as_of), project, on)


@router.get("")
def page(
    request: Request, project: CurrentProject, figures: Figures, wanted: Annotated[Wanted, Query()]
) -> Response:
    found = reconciliation_for(project, figures, wanted.on, wanted.as_of)
    state, skipped = wanted.state, (wanted.page - 1) * PAGE_ROWS
    shown = [OpenList(state.capitalize(), (state,), LARGEST_FIRST)] if state else OPEN_LISTS
    lists = {
        one: found.find(one.states, wanted.text, one.order, skipped, PAGE_ROWS) for one in shown
    }
    may_decide = request.state.visitor.may("reviewer") and not wanted.as_of
    with figures.view(wanted.as_of) as view:
        acts = latest_acts(view) if may_decide else []
    return render(
        request,
        "reconciliation/page.html",
        wanted=wanted,
        summary=found.summary,
        lists=lists,
        paging=(wanted.page, PAGE_ROWS, max(count for _, count in lists.values())),
        states=STATES,
        pickable=EXPLAINABLE if may_decide else (),
        acts=acts,
        seen=found.seq,
        moment=wanted.as_of and moment_at(project, found.seq, wanted.as_of),
    )


@router.post("/match")
def match(picked: Picked, figures: Figures, _: Reviewer) -> Done:
    with figures.view() as view:
        made, difference = matching.match(view, picked.payments, picked.reason, picked.seen)
    rest = f" Orders less payouts: {by_currency(difference)}." * any(difference.values())
    message = f"{counted(len(picked.payments), 'line')} matched.{rest}"
    return Done(first=made[0].seq, last=made[-1].seq, message=message)


@router.post("/explain")
def explain(picked: Picked, figures: Figures, _: Reviewer) -> Done:
    asked = [requests.Request("explain", key, picked.reason) for key in picked.payments]
    with figures.view() as view:
        made = requests.decide(view.project, asked, view=view, seen=picked.seen)
    message = f"{counted(len(made), 'line')} explained."
    return Done(first=made[0].seq, last=made[-1].seq, message=message)
