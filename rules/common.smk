# Plans the run, and gives the rules their helpers.
#
# A rule's output path holds the key of its recipe, so a job runs only if nothing has been made from
# that recipe yet. Raw files, prompts and code are part of the key, not inputs of the rule.

import shlex
import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

ROOT = Path(str(workflow.current_basedir)).resolve().parent
if (ROOT / "src").is_dir():
    sys.path.insert(0, str(ROOT / "src"))

from straynode.errors import exit_on_error
from straynode.files import write_text
from straynode.fingerprint import hash_bytes
from straynode.store.locks import LOCAL, claim_working_directory
from straynode.store.plan import MANIFEST
from straynode.store.views import check_replaceable
from straynode.workflow.assemble import assemble
from straynode.workflow.config_files import read_config_file
from straynode.workflow.forking import start_server
from straynode.workflow.location import check_platform
from straynode.workflow.preflight import check_llms
from straynode.workflow.resources import shared_libraries, wants_gpu

with exit_on_error():
    for path in workflow.overwrite_configfiles or []:
        read_config_file(Path(path))  # Snakemake's own reader lets a repeated key pass
    WORKFLOW = assemble(config, ROOT)
    if workflow.is_main_process:
        WORKFLOW.check()

PLAN = WORKFLOW.plan
# Snakemake reads braces in this path as wildcards unless they are doubled.
ENVIRONMENT = str(ROOT / "envs" / "straynode.yaml").replace("{", "{{").replace("}", "}}")
IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
PYTHON = "python" if IN_CONDA else sys.executable
RUN_JOB = [PYTHON, "-u", str(ROOT / "scripts" / "run_job.py")]
HELD_LOCKS = []
ABOUT = "{rule}: {params.about}"
RUN = "{params.command} 2>&1 | tee {log:q}"


wildcard_constraints:
    key="[0-9a-f]+",


# Not while parsing: a dry run, or a target that asks no LLM, needs no key.
onstart:
    with exit_on_error():
        check_platform()
        HELD_LOCKS.append(claim_working_directory())
        jobs = list(workflow.dag.needrun_jobs())
        check_llms(planned(job.wildcards.key) for job in jobs if job.wildcards.get("key"))
        # Only now is it known whether a flag, or a job upstream, makes a view run again.
        for job in jobs:
            if job.rule.name.startswith("publish_"):
                check_replaceable(artifact_of(job.output))
        if not IN_CONDA:
            start_server([*RUN_JOB, "--serve"])


def stored(stage):
    return PLAN.store / stage / "{key}" / MANIFEST


def planned(key):
    if WORKFLOW.find(key) is None:
        sys.exit(f"straynode: the config, files and code no longer lead to {key}; run again")
    return PLAN.artifacts[key]


def upstream(wildcards):
    return inputs_of(planned(wildcards.key))


def inputs_of(artifact):
    # Their keys are in this job's key, so their timestamps say nothing.
    return [ancient(item.manifest) for item in dict.fromkeys(artifact.inputs.values())]


def files_of(view):
    return [view.manifest, *view.context.get("outputs", [])]


def artifact_of(output):
    manifest = Path(output[0])
    return planned(manifest.parent.name if manifest.name == MANIFEST else manifest.stem[1:])


# Params that take `output` are left out of Snakemake's own rerun triggers, as names should be.
def about(wildcards, output):
    return artifact_of(output).about.replace("{", "(").replace("}", ")")


def command(wildcards, output):
    artifact = artifact_of(output)
    description = PLAN.job_description(artifact)
    path = LOCAL / f"{hash_bytes(description.encode())}.json"
    if not workflow.dryrun and not path.exists():
        write_text(path, description)
    # A submitted job runs in a Snakemake of its own, on the device that the cluster gave it.
    if not workflow.is_main_process:
        return shlex.join([*RUN_JOB, str(path)])
    device = "gpu" if wants_gpu(artifact) else "cpu"
    return shlex.join([*RUN_JOB, str(path), device, *shared_libraries(artifact, PLAN.sources)])
