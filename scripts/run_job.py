"""Runs one job's script: `run_job.py JOB.json [gpu|cpu [LIBRARY ...]]`.

A rule's `run_script` expands to this. A job that names libraries may be forked from `run_job.py
--serve`, which has imported them.
"""

import json
import os
import sys
from contextlib import ExitStack
from pathlib import Path

WORKFLOW = Path(__file__).resolve().parents[1]


def main(arguments: list[str]) -> None:
    from straynode.workflow.forking import hand_over, serve

    if arguments[0] == "--serve":
        serve(int(arguments[1]), run_job)
        return
    if libraries := arguments[2:]:
        hand_over(arguments[:2], libraries)
    run_job(*arguments[:2])


def run_job(path: str, device: str = "") -> None:
    """Without a `device`, the cluster's scheduler has chosen one."""
    from straynode.errors import exit_on_error
    from straynode.progress import announce
    from straynode.store.code import plug_in_folders
    from straynode.store.runner import run
    from straynode.workflow.gpus import VISIBLE, own_gpu

    description = json.loads(Path(path).read_bytes())
    announce(description["context"]["title"])
    sys.path += plug_in_folders()
    with exit_on_error(), ExitStack() as stack:
        if device == "gpu":
            stack.enter_context(own_gpu())
        elif device == "cpu":
            os.environ[VISIBLE] = ""
        if "ledger" in description["context"] or Path(description["manifest"]).match("results/*"):
            from straynode.workflow.spending import publish_ledger

            stack.callback(publish_ledger)
        run(description)


if __name__ == "__main__":
    # The library beside the workflow is the one that the keys were computed from. In an installed
    # package that is the parent folder, which goes last so as not to hide a conda environment.
    sys.path[0] = str(WORKFLOW / "src")
    if WORKFLOW.parent.name == "straynode":
        sys.path.append(str(WORKFLOW.parents[1]))
    main(sys.argv[1:])
