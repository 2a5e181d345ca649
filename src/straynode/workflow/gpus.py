"""Shares this machine's GPUs among local jobs: one job on each at a time."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count

from filelock import FileLock, Timeout

from straynode.fingerprint import fingerprint
from straynode.store.locks import LOCAL

VISIBLE = "CUDA_VISIBLE_DEVICES"


def visible_gpus() -> list[str]:
    """Found without torch, which would fix the choice by starting CUDA."""
    if VISIBLE in os.environ:
        names = os.environ[VISIBLE].replace(",", " ").split()
        return [] if "-1" in names else names
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    listed = subprocess.run(query, capture_output=True, text=True, check=False)
    return [] if listed.returncode else listed.stdout.split()


@contextmanager
def own_gpu() -> Iterator[None]:
    """Wait for a free GPU, if the machine has any, and hide the others."""
    if not (gpus := visible_gpus()):
        yield
        return
    for attempt in count():
        for gpu in gpus:
            lock = FileLock(LOCAL / f"gpu-{fingerprint(gpu)}.lock", timeout=0)
            with suppress(Timeout):
                lock.acquire()
            if lock.is_locked:
                os.environ[VISIBLE] = gpu
                try:
                    yield
                finally:
                    lock.release()
                return
        if attempt == 0:
            print("Waiting for a free GPU")
        time.sleep(0.2)
