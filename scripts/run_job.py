"""Runs the script of one job: `run_job.py JOB.json`. Every rule's shell command is this."""

import json
import sys
from pathlib import Path

WORKFLOW = Path(__file__).resolve().parents[1]

if __name__ == "__main__":
    # The library beside the workflow is the one that the keys were computed from. In an installed
    # package that is the parent folder, which goes last so as not to hide a conda environment.
    sys.path[0] = str(WORKFLOW / "src")
    if WORKFLOW.parent.name == "straynode":
        sys.path.append(str(WORKFLOW.parents[1]))

    from straynode.errors import exit_on_error
    from straynode.store.runner import run

    description = json.loads(Path(sys.argv[1]).read_bytes())
    sys.path.append(str(Path.cwd()))  # for a user's own detector
    with exit_on_error():
        run(description)
