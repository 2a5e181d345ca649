import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from support.hosted_llm import wait_for

from straynode.workflow.forking import ADDRESS, ONE_THREAD

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="jobs are forked on Linux only")

PROGRAM = """
import os, sys
from straynode.workflow.forking import *

def work(code):
    exec(code)

role, argument = sys.argv[1:]
if role == "start":
    start_server([sys.executable, "-u", __file__, "serve"])
    print(os.environ[ADDRESS])
    input()
elif role == "serve":
    serve(int(argument), work)
else:
    hand_over([argument], ["colorsys"])
    work(argument)
"""
IS_FORK = "print('colorsys' in sys.modules)"


@pytest.fixture
def start(tmp_path):
    """Starts jobs beside a running server, which must end when its parent is killed."""
    (program := tmp_path / "program.py").write_text(PROGRAM)

    def launch(*arguments, folder=tmp_path, **environment):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [sys.executable, "-u", program, *arguments]
        return subprocess.Popen(
            command, cwd=folder, env=os.environ | environment, text=True, **pipes
        )

    parent = launch("start", "")
    usual = ONE_THREAD | {ADDRESS: parent.stdout.readline().strip()}
    assert Path(usual[ADDRESS]).parent.stat().st_mode & 0o077 == 0
    yield lambda code, **changes: launch("job", code, **usual | changes)
    parent.kill()
    assert parent.communicate(timeout=30) == ("", "")


def test_a_fork_has_the_libraries_and_its_jobs_folder_and_environment(start, tmp_path):
    (folder := tmp_path / "other").mkdir()
    job = start(f"{IS_FORK}; print(os.getcwd(), os.environ['NAME'])", folder=folder, NAME="é\n")
    assert job.communicate() == (f"True\n{folder} é\n\n", "")
    assert job.returncode == 0


def test_one_job_leaves_nothing_to_the_next(start):
    start("import wave; os.environ['LEFT'] = ''").communicate()
    job = start("print('wave' in sys.modules, 'LEFT' in os.environ)")
    assert job.communicate()[0] == "False False\n"


@pytest.mark.parametrize("changes", [{"OMP_NUM_THREADS": "2"}, {ADDRESS: "gone"}])
def test_with_more_threads_or_no_server_a_job_runs_in_its_own_process(start, changes):
    assert start(IS_FORK, **changes).communicate() == ("False\n", "")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("sys.exit('no such file')", "no such file"),
        ("1 / 0", "ZeroDivisionError"),
        ("os.kill(os.getpid(), 9)", "a job was killed"),
    ],
)
def test_a_failed_fork_fails_its_job(start, code, message):
    job = start(code)
    assert message in job.communicate()[1]
    assert job.returncode == 1


def test_killing_a_job_ends_its_fork(start):
    job = start("import time; print(os.getpid()); time.sleep(60)")
    fork = int(job.stdout.readline())
    assert fork != job.pid
    job.send_signal(signal.SIGKILL)
    wait_for(lambda: not psutil.pid_exists(fork))
    job.communicate()
