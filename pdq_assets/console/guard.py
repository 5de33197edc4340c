"""Stands before every route, so that no other web page can read from or act through the console."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pdq_assets.console.context import MAX_BODY_BYTES, MAX_UPLOAD_BYTES, UPLOAD_PREFIX
from pdq_assets.project.sign_in import is_loopback

READING = ("GET", "HEAD")

_RESPONSE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; style-src-attr 'unsafe-inline';"
        " object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp, public_url: str | None) -> None:
        self._public_url = public_url
        self._ordinary = RequestBodyLimitMiddleware(app, MAX_BODY_BYTES)
        self._upload = RequestBodyLimitMiddleware(app, MAX_UPLOAD_BYTES)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_RESPONSE_HEADERS)
                # Static files have an ETag, and are asked for again each time.
                headers["Cache-Control"] = "no-cache" if "etag" in headers else "no-store"
            await send(message)

        app: ASGIApp = self._ordinary
        if scope["type"] == "http":
            if objection := self._objection(scope["method"], Headers(scope=scope)):
                app = JSONResponse({"detail": objection}, 403)
            elif scope["path"].startswith(UPLOAD_PREFIX):
                app = self._upload
        await app(scope, receive, send_guarded)

    def _objection(self, method: str, headers: Headers) -> str | None:
        host = headers.get("host", "").lower()
        if self._public_url and host == urlsplit(self._public_url).netloc:
            own_origin = self._public_url
        elif _is_this_machine(host):
            own_origin = f"http://{host}"
        else:
            return "The console does not answer to this host name."
        # Another port of this machine is another site, too.
        foreign = headers.get("origin", own_origin).lower() != own_origin
        fetched_by = headers.get("sec-fetch-site", "none")
        if foreign or (method not in READING and fetched_by not in ("same-origin", "none")):
            return "The console takes no requests from other web pages."
        return None


def _is_this_machine(host: str) -> bool:
    try:
        parts = urlsplit(f"//{host}")
    except ValueError:
        return False
    return parts.netloc == host and "@" not in host and is_loopback(parts.hostname or "")
