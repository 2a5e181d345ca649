"""Decides who may ask, and what a browser may do with the answer."""

import re
from secrets import compare_digest
from typing import Any

import anyio
from pydantic_core import to_json
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

API = "/api/"
MAX_BYTES = 4 * 2**20
LINGER_SECONDS = 2
# Any port, since a tunnel may give the server another.
LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Json(Response):
    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return to_json(content, inf_nan_mode="null", fallback=lambda array: array.tolist())


class Refusal(Json):
    """Answers at once, then discards what is still being sent.

    Closing on a client that is sending would reset the connection, and lose the answer.
    """

    def __init__(self, status: int, error: str, headers: Any = None) -> None:
        super().__init__({"error": error}, status, headers)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = {"status": self.status_code, "headers": self.raw_headers}
        await send({"type": "http.response.start", **start})
        await send({"type": "http.response.body", "body": self.body, "more_body": True})
        with anyio.move_on_after(LINGER_SECONDS):
            while not scope.get("is_read") and (await receive()).get("more_body"):
                pass
        await send({"type": "http.response.body"})


class Guard:
    """The page's own files hold nothing of the project's, and need no token."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        await (self._refusal(scope) or self.app)(scope, receive, with_headers)

    def _refusal(self, scope: Scope) -> Refusal | None:
        headers = Headers(scope=scope)
        if not LOOPBACK.fullmatch(host := headers.get("host", "")):
            return Refusal(403, "the Host header must be 127.0.0.1 or localhost")
        if headers.get("origin") not in (None, f"http://{host}"):
            return Refusal(403, "requests from another site's pages are refused")
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scope["path"].startswith(API) and not (
            scheme.lower() == "bearer" and compare_digest(token.strip().encode(), self._token)
        ):
            wanted = "send the server's token as `Authorization: Bearer TOKEN`"
            return Refusal(401, wanted, {"WWW-Authenticate": "Bearer"})
        return None


async def bounded_body(request: Request) -> bytes:
    """A chunked body declares no length, so it is counted as it comes."""
    too_large = HTTPException(413, f"a request may have {MAX_BYTES:,} bytes: send fewer nodes")
    if int(request.headers.get("content-length", 0)) > MAX_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BYTES:
            raise too_large
    request.scope["is_read"] = True
    return bytes(body)
