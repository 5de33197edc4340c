"""The Checks pages: each check's latest result, its history and its failing rows."""

import codecs
from collections import Counter

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from pdq_assets.console.context import CurrentProject, Page, Viewer, render
from pdq_assets.console.downloads import download
from pdq_assets.queries.catalogue import checks
from pdq_assets.queries.catalogue.failing_rows import (
    columns_of,
    failing_rows,
    rows_kept,
    write_failing_rows,
)
from pdq_assets.queries.catalogue.paged_events import TimeWindow
from pdq_assets.queries.catalogue.records import Unknown
from pdq_assets.queries.reports.story import KEY

PAGE_SIZE = 25
PAGE_ROWS = 50
RECENT_RUNS = 12

router = APIRouter(prefix="/checks")


@router.get("")
def list_checks(request: Request, project: CurrentProject) -> HTMLResponse:
    known = checks.check_definitions(project)
    runs = [check.latest for check in known.values() if check.latest]
    return render(
        request,
        "checks/list.html",
        checks=list(known.values()),
        recent={name: checks.recent_verdicts(project, name, RECENT_RUNS) for name in known},
        counts=Counter(run.verdict for run in runs),
        newest=max(runs, key=lambda run: run.event, default=None),
    )


@router.get("/{name}")
def show_check(
    request: Request,
    project: CurrentProject,
    visitor: Viewer,
    name: str,
    event: int | None = None,
    page: Page = 1,
    rows_page: Page = 1,
) -> HTMLResponse:
    check = checks.check_definition(project, name)
    if event is None and check.latest:
        event = check.latest.event
    with_trace = visitor.sees_sensitive
    run = None if event is None else checks.check_run(project, event, with_trace=with_trace)
    if run and run.check != name:
        raise Unknown(f"Event {event} is not a run of {name}")
    start = (rows_page - 1) * PAGE_ROWS
    rows = failing_rows(project, run.event, start, start + PAGE_ROWS) if run else []
    window = TimeWindow(offset=(page - 1) * PAGE_SIZE, limit=PAGE_SIZE, newest_first=True)
    return render(
        request,
        "checks/check.html",
        check=check,
        run=run,
        rows=rows,
        columns=columns_of(rows),
        rows_paging=(rows_page, PAGE_ROWS, rows_kept(project, run.event) if run else 0),
        is_key=KEY.fullmatch,
        history=checks.check_runs(project, window, name),
        page=page,
    )


@router.get("/runs/{event}/rows.csv")
def export_rows(project: CurrentProject, event: int) -> Response:
    checks.check_run(project, event, with_trace=False)  # refuses any other event
    return download(
        "rows.csv", lambda file: write_failing_rows(project, event, file), codecs.BOM_UTF8
    )
