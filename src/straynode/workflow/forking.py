"""Forks small jobs from a process that has imported their libraries already.

Importing torch takes far longer than scoring a small graph. Only jobs of one thread and no GPU are
forked, as neither a thread pool nor CUDA survives a fork. The server imports no project code, so
each job reads that afresh.
"""

import atexit
import gc
import json
import os
import signal
import socket
import subprocess
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from select import select
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any, NoReturn

ADDRESS, AHEAD = "STRAYNODE_FORK_SERVER", "STRAYNODE_IMPORT_AHEAD"
# Snakemake sets these to a job's threads, and libraries read them once, on loading.
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
STREAMS = [0, 1, 2]


def start_server(command: list[str], ahead: Sequence[str] = ()) -> None:
    """`command` calls `serve` with its last argument. The server ends with this process.

    While it has no job to fork, it imports the libraries `ahead`.
    """
    folder = TemporaryDirectory(prefix="straynode-")  # which no other user can enter
    atexit.register(folder.cleanup)
    address = f"{folder.name}/jobs"
    if sys.platform != "linux":  # The system libraries of macOS cannot be used after a fork.
        return
    try:
        listener = socket.create_server(address, family=socket.AF_UNIX, backlog=socket.SOMAXCONN)
    except OSError:  # The path is too long for a socket, or its file system has none.
        return
    with listener:
        server = subprocess.Popen(
            [*command, str(listener.fileno())],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            env=os.environ | ONE_THREAD | {"CUDA_VISIBLE_DEVICES": "", AHEAD: " ".join(ahead)},
        )
    atexit.register(server.communicate)
    os.environ[ADDRESS] = address


def hand_over(arguments: list[str], libraries: list[str]) -> None:
    """Exit with the status of a fork that did this process's work; return if none can."""
    with socket.socket(socket.AF_UNIX) as connection:
        single = ONE_THREAD.items() <= os.environ.items()
        if not single or ADDRESS not in os.environ or connection.connect_ex(os.environ[ADDRESS]):
            return
        request = {"arguments": arguments, "libraries": libraries}
        place = {"folder": str(Path.cwd()), "environment": dict(os.environ)}
        socket.send_fds(connection, [b"\n"], STREAMS)
        connection.sendall(f"{json.dumps(request | place)}\n".encode())
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the fork, which tidies up.
        status = connection.recv(1)
    sys.exit(status[0] if status else "straynode: a job was killed, perhaps for lack of memory")


def serve(descriptor: int, work: Callable[..., None]) -> None:
    """Fork `work(*arguments)` for each `hand_over`, until standard input closes."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Nothing waits for the forks.
    ahead = os.environ.get(AHEAD, "").split()
    with socket.socket(fileno=descriptor) as listener, suppress(KeyboardInterrupt):
        while sys.stdin not in (
            ready := select([listener, sys.stdin], [], [], 0 if ahead else None)[0]
        ):
            if not ready:
                _load(ahead.pop(0))
                continue
            with listener.accept()[0] as connection, connection.makefile() as lines:
                streams = socket.recv_fds(connection, 1, len(STREAMS))[1]
                if not (line := lines.readline()):  # Its job was killed meanwhile.
                    continue
                request = json.loads(line)
                for name in request["libraries"]:
                    _load(name)
                gc.freeze()  # or each fork's collector would copy the libraries' memory
                if not os.fork():
                    listener.close()
                    _stand_in(connection, streams, request, work)
                for stream in streams:
                    os.close(stream)


def _load(library: str) -> None:
    with suppress(Exception):  # The job will say so in its own log.
        import_module(library)


def _stand_in(
    connection: socket.socket,
    streams: list[int],
    request: dict[str, Any],
    work: Callable[..., None],
) -> NoReturn:
    """Take the place of the process at the other end, and die if that one does."""
    status = 1
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for theirs, own in zip(streams, STREAMS, strict=True):
            os.dup2(theirs, own)
        os.chdir(request["folder"])
        os.environ.update(request["environment"])
        Thread(target=_exit_on_hang_up, args=[connection], daemon=True).start()
        work(*request["arguments"])
        status = 0
    except SystemExit as error:
        print(error, file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(OSError):
            connection.sendall(bytes([status]))
        os._exit(status)


def _exit_on_hang_up(connection: socket.socket) -> None:
    connection.recv(1)
    os._exit(1)
