"""`straynode serve`: the review page and the scoring API."""

import os
import re
import secrets
import signal
import socket

from straynode.cli import review
from straynode.cli.main import Parser
from straynode.errors import InputError

VARIABLE, HOST = "STRAYNODE_TOKEN", "127.0.0.1"
DESCRIPTION = f"""Serve the review page and POST /api/score, to this machine only. Both want a
token: that in {VARIABLE}, or else one that is made at start-up and printed."""


def main(arguments: list[str]) -> None:
    parser = Parser("serve", DESCRIPTION)
    review.add_folder(parser)
    parser.add_argument("--port", type=int, default=8000, help="0 takes any free one (8000)")
    review.add_detector_options(parser)
    asked = parser.parse_args(arguments)
    if asked.port not in range(2**16):
        parser.error("--port must be from 0 to 65535")
    given = os.environ.get(VARIABLE, "").strip()
    if not re.fullmatch("[ -~]*", given):
        raise InputError(f"{VARIABLE} must be printable ASCII, or no HTTP header can carry it")
    token = given or secrets.token_urlsafe(24)

    with _listen(asked.port) as listener:
        from straynode.project.server.app import Server

        project = review.open_project(asked)
        project.next(1)  # so that the first page finds everything loaded
        address = f"http://{HOST}:{listener.getsockname()[1]}/"
        print(project.progress())
        # A browser sends nothing after the #, and the page takes it out of the address bar.
        print(f"Review page: {address}" + ("" if given else f"#token={token}"))
        print(f"Scoring API: POST {address}api/score")
        print(f"Token: {f'as in {VARIABLE}' if given else token}")
        print("Every verdict is saved as it is given. Ctrl-C stops the server.", flush=True)
        # Once the server has stopped, Ctrl-C ends the process without waiting for a fit.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        Server(project, token).serve_on(listener)


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(f"port {port} cannot be used ({cause}): choose another --port") from error
    # Connections inherit this. Without it, each answer waits 40 ms between its head and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener
