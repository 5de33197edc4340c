"""A new project's first page, and the settings of its books."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from pydantic import Field

from pdq_assets.authoring.editing import files
from pdq_assets.authoring.editing.settings_file import edited_settings
from pdq_assets.console.context import MAX_UPLOAD_BYTES, Admin, CurrentProject, Viewer, render
from pdq_assets.console.reading import form_values
from pdq_assets.history.deliveries import deliveries
from pdq_assets.history.events import RunRequested
from pdq_assets.history.journal import person, record
from pdq_assets.project.folder import SETTINGS_FILE
from pdq_assets.project.layout import Strict
from pdq_assets.queries.catalogue.deliveries import has_figures
from pdq_assets.stages.landing.contracts import review_contracts

router = APIRouter()


class BooksChange(Strict):
    version: str
    currency: str
    fiscal_year_starts: int = Field(ge=1, le=12)
    close_needs_approval: bool = False


@router.get("/start")
def start(request: Request, project: CurrentProject, _: Viewer) -> HTMLResponse:
    contracts = review_contracts(project).contracts
    return render(
        request,
        "start.html",
        settings=project.settings,
        parked=[file for file in deliveries(project) if file.state == "parked"],
        has_figures=has_figures(project),
        most_bytes=MAX_UPLOAD_BYTES,
        **form_values(contracts),
    )


@router.get("/settings/books")
def books_page(request: Request, project: CurrentProject, _: Viewer) -> HTMLResponse:
    version = files.read(project, SETTINGS_FILE).version
    return render(
        request, "settings/books.html", faults=[], version=version, settings=project.settings
    )


@router.post("/settings/books")
def set_books(books: BooksChange, project: CurrentProject, _: Admin) -> dict[str, str]:
    chosen = books.model_dump(exclude={"version"})
    chosen["currency"] = books.currency.strip().upper() or None
    with edited_settings(project, books.version) as data:
        data.update({n: v for n, v in chosen.items() if v != getattr(project.settings, n)})
    if project.sources_in_folder():
        record(project, RunRequested(), person())
    return {"message": "Saved."}
