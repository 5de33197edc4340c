"""Turns errors into a page for a browser, and into JSON for a script."""

from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from pdq_assets.console.context import API_PREFIX, render
from pdq_assets.deciding.conflicts import AlreadyDecided
from pdq_assets.editing.files import ChangedOnDisk
from pdq_assets.review.queue import GroupGone
from resources.errors import PdqError

NOT_UNDERSTOOD = HTTPStatus.UNPROCESSABLE_ENTITY


def wants_a_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "") and not request.url.path.startswith(
        API_PREFIX
    )


def refusal(request: Request, status: int, detail: str) -> Response:
    if wants_a_page(request):
        heading = "That cannot be done" if status == NOT_UNDERSTOOD else HTTPStatus(status).phrase
        return render(request, "error.html", status, heading=heading, detail=detail)
    return JSONResponse({"detail": detail}, status)


def explain_errors(app: FastAPI) -> None:
    @app.exception_handler(PdqError)
    def pdq_error(request: Request, error: PdqError) -> Response:
        is_stale = isinstance(error, AlreadyDecided | GroupGone | ChangedOnDisk)
        return refusal(request, HTTPStatus.CONFLICT if is_stale else NOT_UNDERSTOOD, str(error))

    @app.exception_handler(HTTPException)
    def http_error(request: Request, error: HTTPException) -> Response:
        response = refusal(request, error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(RequestValidationError)
    def bad_request(request: Request, error: RequestValidationError) -> Response:
        faults = (f"{'.'.join(map(str, e['loc'][1:]))}: {e['msg']}" for e in error.errors()[:5])
        return refusal(request, NOT_UNDERSTOOD, "; ".join(faults) + ".")

    @app.exception_handler(OSError)
    def disk_error(request: Request, error: OSError) -> Response:
        return refusal(request, 500, f"A file could not be read or written: {error.strerror}.")
