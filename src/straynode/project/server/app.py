"""The web application, and the server that runs it on this machine's loopback address."""

import mimetypes
import socket
from collections.abc import Awaitable, Callable
from pathlib import Path

import uvicorn
from anyio import CapacityLimiter, to_thread
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from straynode.errors import InputError, StraynodeError
from straynode.project.project import Project
from straynode.project.server.calls import CALLS
from straynode.project.server.desk import Desk
from straynode.project.server.guard import API, Guard, Json, Refusal, bounded_body
from straynode.project.server.refitter import Refitter
from straynode.project.server.service import Call, Service

STATIC = Path(__file__).with_name("static")
THREADS = {"look": 16, "change": 4, "score": 1, "export": 1}
STOP_SECONDS = 3
LONGEST_KEY = 40


class Server(uvicorn.Server):
    """`serve_on` blocks until a signal comes, or `should_exit` is set."""

    def __init__(self, project: Project, token: str) -> None:
        self.service = Service(project, Desk(project), Refitter(project))
        config = uvicorn.Config(
            Guard(_application(self.service), token),
            lifespan="off",
            ws="none",
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=STOP_SECONDS,
        )
        super().__init__(config)

    def serve_on(self, listener: socket.socket) -> None:
        self.service.refitter.start()
        try:
            self.run([listener])
        finally:
            self.service.refitter.stop()


def _application(service: Service) -> Starlette:
    # Some systems map .js to plain text, which a browser does not run as a module.
    mimetypes.add_type("text/javascript", ".js")
    lanes = {lane: CapacityLimiter(count) for lane, count in THREADS.items()}

    def endpoint(kind: type[Call]) -> Callable[[Request], Awaitable[Response]]:
        def respond(call: Call) -> Response:
            answer = call.answer(service)
            return answer if isinstance(answer, Response) else Json(answer)

        async def handle(request: Request) -> Response:
            call = _read(kind, await bounded_body(request))
            return await to_thread.run_sync(respond, call, limiter=lanes[kind.lane])

        return handle

    async def page(request: Request) -> Response:
        return FileResponse(STATIC / "index.html")

    routes = [Route(API + name, endpoint(kind), methods=["POST"]) for name, kind in CALLS.items()]
    failures = (HTTPException, ClientDisconnect, StraynodeError, OSError, Exception)
    return Starlette(
        routes=[*routes, Route("/", page), Mount("/static", StaticFiles(directory=STATIC))],
        exception_handlers=dict.fromkeys(failures, _explain),
    )


def _read(kind: type[Call], body: bytes) -> Call:
    """An error names its place in the request, and quotes no value."""
    try:
        return kind.model_validate_json(body)
    except ValidationError as error:
        first = error.errors()[0]
        steps = (
            f"[{at}]" if isinstance(at, int) else f".{at[:LONGEST_KEY]}" for at in first["loc"]
        )
        place = "".join(steps).lstrip(".") or "the request"
        raise InputError(f"{place}: {first['msg']}") from error


async def _explain(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            return Refusal(error.status_code, error.detail, error.headers)
        case InputError() | ClientDisconnect():
            return Refusal(400, str(error))
        case StraynodeError() | OSError():
            return Refusal(503, str(error))
    return Refusal(500, "straynode failed: the terminal that runs it has the details")
