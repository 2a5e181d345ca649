"""Runs a command whose processes all end with this one, however that ends."""

import os
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

# It leads the group, and kills it once its input closes, as it does even on a SIGKILL of ours.
WATCHDOG = ["/bin/sh", "-c", "trap '' INT HUP TERM; echo; read line; kill -s KILL 0"]


@contextmanager
def supervised(
    command: Sequence[str], patience: float, **options: Any
) -> Iterator[subprocess.Popen[str]]:
    """`Popen`, which is waited for at the end of the block.

    On Ctrl-C, SIGTERM, SIGHUP or an error, the command and all that it started are interrupted.
    They are killed after `patience` seconds, or at a second signal.
    """
    pipe = subprocess.PIPE
    with ExitStack() as stack:
        watchdog = stack.enter_context(
            subprocess.Popen(WATCHDOG, stdin=pipe, stdout=pipe, process_group=0)
        )
        assert watchdog.stdout is not None
        watchdog.stdout.readline()  # its traps are set
        group = watchdog.pid
        stack.enter_context(_handling(signal.SIGTERM, _exit))
        stack.enter_context(_handling(signal.SIGHUP, _exit))
        stack.enter_context(_handling(signal.SIGTSTP, partial(_suspend, group)))
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            process_group=group,
            # A script's background command inherits an ignored SIGINT.
            preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL),
            **options,
        )
        with process:
            try:
                yield process
                process.wait()
            except BaseException:
                os.killpg(group, signal.SIGINT)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(patience)
                raise
            finally:
                os.killpg(group, signal.SIGKILL)


@contextmanager
def _handling(number: int, handler: Callable[..., None]) -> Iterator[None]:
    """A signal that is ignored, as under `nohup`, or handled already, is left so."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(number) != signal.SIG_DFL:
        yield
        return
    signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, signal.SIG_DFL)


def _exit(number: int, _: object) -> None:
    raise SystemExit(128 + number)


def _suspend(group: int, number: int, _: object) -> None:
    """The terminal's Ctrl-Z reaches only this process's own group."""
    os.killpg(group, number)
    handler = signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    signal.signal(number, handler)
    os.killpg(group, signal.SIGCONT)
