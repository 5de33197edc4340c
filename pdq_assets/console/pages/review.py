"""The review queue."""

from fastapi import APIRouter, Request, Response

from pdq_assets.console.context import Figures, Page, Reviewer, render
from pdq_assets.queries.cached_view.search import categories
from pdq_assets.queries.review.acts import latest_acts, own_latest_act
from pdq_assets.queries.review.queue import DoubtKind, groups_by_kind, review_queue
from pdq_assets.queries.review.shared_words import marked
from pdq_assets.queries.review.showing import largest_members

router = APIRouter()

PAGE_GROUPS = 20


@router.get("/review")
def review(
    request: Request,
    figures: Figures,
    _: Reviewer,
    kind: DoubtKind | None = None,
    page: Page = 1,
) -> Response:
    with figures.view() as view:
        waiting = groups_by_kind(view)
        total = waiting[kind] if kind else sum(waiting.values())
        page = min(page, max(total - 1, 0) // PAGE_GROUPS + 1)  # the last may just have emptied
        skip = (page - 1) * PAGE_GROUPS
        groups = review_queue(view, kind=kind, limit=PAGE_GROUPS, skip=skip, most="money")
        acts, own = latest_acts(view), own_latest_act(view)
        return render(
            request,
            "review/page.html",
            kind=kind,
            waiting=waiting,
            groups=groups,
            members=largest_members(view, groups),
            paging=(page, PAGE_GROUPS, total),
            acts=[*acts, own] if own and own not in acts else acts,
            own=own,
            categories=categories(view),
            seen=view.seq,
            marked=marked,
        )
