import signal
import subprocess
import sys
import time

import psutil
import pytest

# The grandchild takes no notice of an interruption.
PROGRAM = """
from straynode.cli.children import supervised
script = "trap 'echo tidied; exit' INT; (trap '' INT; echo started; exec sleep 60) & wait"
with supervised(["sh", "-c", script], patience=20):
    pass
"""


def comes_true(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def have_status(processes, status):
    def status_of(process):
        try:
            return process.status()
        except psutil.NoSuchProcess:
            return psutil.STATUS_ZOMBIE

    return lambda: {status_of(process) for process in processes} == {status}


@pytest.fixture
def start():
    started = []

    def start(ignoring=None):
        def set_signals():
            for number in (signal.SIGINT, signal.SIGHUP, signal.SIGTSTP):
                signal.signal(number, signal.SIG_IGN if number == ignoring else signal.SIG_DFL)

        command, pipe = [sys.executable, "-c", PROGRAM], subprocess.PIPE
        parent = subprocess.Popen(
            command, stdout=pipe, stderr=pipe, text=True, preexec_fn=set_signals, process_group=0
        )
        started.append(parent)
        assert parent.stdout.readline() == "started\n"
        return parent, psutil.Process(parent.pid).children(recursive=True)

    yield start
    for parent in started:
        with parent:
            parent.kill()


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_every_process_ends_with_its_parent(start, name):
    parent, children = start()
    parent.send_signal(number := getattr(signal, name))
    assert parent.communicate(timeout=20)[0] == "tidied\n" * (name != "SIGKILL")
    assert parent.returncode in (128 + number, -number)
    assert len(children) == 3
    assert comes_true(have_status(children, psutil.STATUS_ZOMBIE))


@pytest.mark.parametrize("ignored", [signal.SIGHUP, signal.SIGINT])
def test_a_signal_that_is_ignored_stays_so(start, ignored):
    parent, _ = start(ignored)
    parent.send_signal(ignored)
    parent.terminate()
    assert parent.communicate(timeout=20)[0] == "tidied\n"
    assert parent.returncode == 128 + signal.SIGTERM


def test_ctrl_z_suspends_them_all_until_they_are_resumed_or_killed(start):
    parent, children = start()
    everyone = [psutil.Process(parent.pid), *children]
    for number, status in [
        (signal.SIGTSTP, psutil.STATUS_STOPPED),
        (signal.SIGCONT, psutil.STATUS_SLEEPING),
        (signal.SIGTSTP, psutil.STATUS_STOPPED),
        (signal.SIGKILL, psutil.STATUS_ZOMBIE),
    ]:
        parent.send_signal(number)
        assert comes_true(have_status(everyone, status))
