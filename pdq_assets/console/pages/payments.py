"""Searching the payments, and each one's story."""

import codecs
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from pdq_assets.console.addresses import without
from pdq_assets.console.context import CurrentProject, Figures, Page, When, render
from pdq_assets.console.downloads import download
from pdq_assets.history.adopted import adopted_contracts
from pdq_assets.project.exact_text import write_csv
from pdq_assets.queries.cached_view.search import PAGE_ROWS, Search, categories, export_sql, find
from pdq_assets.queries.reports.management import moment_at
from pdq_assets.queries.reports.story import KEY, tell
from pdq_assets.queries.review.showing import decisions_on, linked_to, payments_by_key

router = APIRouter()


class PagedSearch(Search):
    as_of: When = None
    page: Page = 1


@router.get("/payments")
def payments(
    request: Request,
    project: CurrentProject,
    figures: Figures,
    search: Annotated[PagedSearch, Query()],
) -> Response:
    with figures.view(search.as_of) as view:
        found = find(view, search, search.page)
        names = categories(view)
    return render(
        request,
        "payments/list.html",
        search=search,
        found=found,
        paging=(search.page, PAGE_ROWS, found.count),
        categories=names,
        seen=view.seq,
        without=without,
        dimensions=[field.name for field in view.fields.dimensions],
        sources=[
            s for s, kept in adopted_contracts(project).items() if kept.contract.holds_payments
        ],
        moment=search.as_of and moment_at(project, view.seq, search.as_of),
    )


@router.get("/payments/payments.csv")
def export(figures: Figures, search: Annotated[PagedSearch, Query()]) -> Response:
    with figures.view(search.as_of) as view:
        query = export_sql(view, search)
        # Without the mark, Excel takes UTF-8 for the local code page.
        return download(
            "payments.csv", lambda file: write_csv(view.connection, query, file), codecs.BOM_UTF8
        )


@router.get("/payments/{key}")
def story(
    request: Request,
    project: CurrentProject,
    figures: Figures,
    key: str,
    as_of: When = None,
) -> Response:
    with figures.view(as_of) as view:
        if not key.isprintable() or not payments_by_key(view, [key]):
            raise HTTPException(404, "No payment has this key.")
        told = tell(view, key)
        mentioned = KEY.findall(" ".join(what for *_, what in told.happenings))
        return render(
            request,
            "payments/story.html",
            story=told,
            around_keys=KEY.split,
            mentioned={
                k: project.masks.row(r) for k, r in payments_by_key(view, mentioned).items()
            },
            linked=[project.masks.row(row) for row in linked_to(view, key)],
            undoable=decisions_on(view, key),
            categories=categories(view),
            seen=view.seq,
            as_of=as_of,
            moment=as_of and moment_at(project, view.seq, as_of),
        )
