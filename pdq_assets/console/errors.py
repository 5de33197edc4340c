"""Turns errors into a page for a browser, and into JSON for a script."""

import json
from contextlib import suppress
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from pdq_assets.authoring.editing.files import ChangedOnDisk
from pdq_assets.console.context import API_PREFIX, UPLOAD_PREFIX, render, site_of
from pdq_assets.console.remedies import on_screen
from pdq_assets.model.deciding.conflicts import AlreadyDecided
from pdq_assets.project.faults import fault_in_words
from pdq_assets.queries.catalogue.records import Unknown
from pdq_assets.queries.catalogue.secrets import Secrets
from pdq_assets.queries.review.queue import GroupGone
from pdq_resources.errors import PdqError, UsageError

NOT_UNDERSTOOD = HTTPStatus.UNPROCESSABLE_ENTITY

_STATUSES: dict[type[PdqError], int] = {
    Unknown: HTTPStatus.NOT_FOUND,
    **dict.fromkeys((AlreadyDecided, GroupGone, ChangedOnDisk), HTTPStatus.CONFLICT),
}


def wants_a_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "") and not request.url.path.startswith(
        API_PREFIX
    )


def refusal(request: Request, status: int, detail: str) -> Response:
    if wants_a_page(request):
        heading = "That cannot be done" if status == NOT_UNDERSTOOD else HTTPStatus(status).phrase
        return render(request, "error.html", status, heading=heading, detail=detail)
    is_for_a_script = request.url.path.startswith(API_PREFIX)
    return JSONResponse({"detail": detail if is_for_a_script else on_screen(detail)}, status)


async def refuse_broken_text(request: Request) -> None:
    """JSON can spell half a character, as in text that was cut inside an emoji. No file can."""
    if request.method == "POST" and not request.url.path.startswith(UPLOAD_PREFIX):
        with suppress(ValueError, RecursionError):  # the route refuses what is not JSON
            try:
                json.dumps(await request.json(), ensure_ascii=False).encode()
            except UnicodeEncodeError:
                raise UsageError("The text holds half a character", remedy="Retype it.") from None


def explain_errors(app: FastAPI) -> None:
    @app.exception_handler(PdqError)
    def pdq_error(request: Request, error: PdqError) -> Response:
        secrets = Secrets(site_of(request).last_valid_project)
        status = _STATUSES.get(type(error), NOT_UNDERSTOOD)
        return refusal(request, status, secrets.removed_from(str(error)))

    @app.exception_handler(HTTPException)
    def http_error(request: Request, error: HTTPException) -> Response:
        response = refusal(request, error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(RequestValidationError)
    def bad_request(request: Request, error: RequestValidationError) -> Response:
        faults = (
            f"{'.'.join(map(str, fault['loc'][1:])) or 'The request'}: {fault_in_words(fault)}"
            for fault in error.errors()[:5]
        )
        return refusal(request, NOT_UNDERSTOOD, "; ".join(faults) + ".")

    @app.exception_handler(OSError)
    def disk_error(request: Request, error: OSError) -> Response:
        return refusal(request, 500, f"A file could not be read or written: {error.strerror}.")

    @app.exception_handler(Exception)
    def own_fault(request: Request, error: Exception) -> Response:
        """The server still logs the error."""
        return refusal(request, 500, "This is a fault in pdq. The server's log says where.")
