"""Editing the rules: see what would move, then adopt."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from pdq_assets.authoring.editing.new_rule import NewRule, columns_offered, with_rule
from pdq_assets.authoring.editing.rules import rules_file, save_and_adopt
from pdq_assets.console.context import CurrentProject, Figures, Reviewer, render
from pdq_assets.console.recounting import count_again
from pdq_assets.history.events import RulesAdopted
from pdq_assets.history.journal import latest
from pdq_assets.model.view import open_view
from pdq_assets.project.rules import Outcome
from pdq_assets.queries.cached_view.search import Text, categories
from pdq_assets.queries.reports.totals import Figure, added_up
from pdq_assets.stages.actuality.adoption import rules_are_edited
from pdq_assets.stages.actuality.diff import diff_rules, largest_changes
from pdq_resources.errors import PdqError
from pdq_resources.sql import records

router = APIRouter(prefix="/rules")

CHANGES_SHOWN = 25


class DraftRules(BaseModel):
    text: str


class Adoption(DraftRules):
    version: str


class DraftWithRule(DraftRules):
    rule: NewRule


@router.get("")
def rules(
    request: Request,
    project: CurrentProject,
    figures: Figures,
    _: Reviewer,
    payment: Text | None = None,
    then: Outcome = "include",
    category: Text = "",
) -> Response:
    """The parameters fill in the form for a new rule."""
    with figures.view() as view:
        columns, names = columns_offered(view, payment), categories(view)
    return render(
        request,
        "rules/page.html",
        written=rules_file(project),
        columns=columns,
        categories=names,
        then=then,
        category=category,
        adopted=latest(project, RulesAdopted),
        zone=project.settings.zone,
        is_edited=rules_are_edited(project),
    )


@router.post("/add")
def add(asked: DraftWithRule, _: Reviewer) -> DraftRules:
    """Saves nothing."""
    return DraftRules(text=with_rule(asked.text, asked.rule))


@router.post("/preview")
def preview(request: Request, draft: DraftRules, project: CurrentProject, _: Reviewer) -> Response:
    """A fault in the rules is an ordinary outcome of trying them."""
    with open_view(project) as view:
        try:
            diff = diff_rules(view, draft.text)
        except PdqError as fault:
            return render(request, "rules/preview.html", fault=fault)
        rows = records(view.connection, largest_changes(CHANGES_SHOWN, only_orders=True))
    totals = added_up(
        ((moved.change, moved.currency), Figure(moved.payments, moved.amount))
        for moved in diff.movements
        if moved.role == "orders"
    )
    return render(request, "rules/preview.html", fault=None, diff=diff, totals=totals, rows=rows)


@router.post("/adopt")
def adopt(
    asked: Adoption, project: CurrentProject, figures: Figures, _: Reviewer
) -> dict[str, str]:
    save_and_adopt(project, asked.version, asked.text)
    count_again(project)
    figures.load()
    return {"message": "The rules are adopted, and the report follows them."}
