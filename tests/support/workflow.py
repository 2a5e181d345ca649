"""The rules' plan for a config, and its jobs run in this process, which saves their imports."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from straynode.cli.working_directory import config_settings, load_workflow
from straynode.store.runner import run


def planned(config, root=None):
    with TemporaryDirectory() as folder:
        (path := Path(folder, "config.json")).write_text(json.dumps(config))
        return load_workflow(config_settings([path]), root)


def checked(config):
    workflow = planned(config)
    workflow.wiring.check(*workflow.publications.values())
    return workflow


def pending(workflow):
    return workflow.plan.pending(workflow.publications.values())


def build(workflow, artifacts=None):
    for artifact in pending(workflow) if artifacts is None else artifacts:
        run(json.loads(workflow.plan.job_description(artifact)))
