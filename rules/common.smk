# Reads the config, and gives the rules their words. docs/architecture.md has a worked example.
#
# A rule's output path holds the key of everything that the rule declares, so a job runs only if
# nothing has been made from the same inputs, settings and code yet.

import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

ROOT = Path(str(workflow.current_basedir)).resolve().parent
if (ROOT / "src").is_dir():
    sys.path.insert(0, str(ROOT / "src"))

from straynode.config import parse_config
from straynode.errors import InputError, exit_on_error
from straynode.store.locks import claim_working_directory
from straynode.store.plan import MANIFEST, Plan
from straynode.store.published import check_replaceable
from straynode.workflow.config_files import read_config_file
from straynode.workflow.declarations import Declarations, keys
from straynode.workflow.forecast import bounds
from straynode.workflow.forking import start_server
from straynode.workflow.location import PACKAGE, check_platform
from straynode.workflow.preflight import check_libraries, check_llms
from straynode.workflow.resources import libraries_ahead
from straynode.workflow.wiring import ScriptCall, Stage, Wiring

with exit_on_error():
    for path in workflow.overwrite_configfiles or []:
        read_config_file(Path(path))  # Snakemake's own reader lets a repeated key pass
    CONFIG = parse_config(config)
    if set(str(CONFIG.store)) & set("{}"):
        raise InputError("config key store: Snakemake would read braces as wildcards")

# Snakemake reads braces in this path as wildcards unless they are doubled.
ENVIRONMENT = str(ROOT / "envs" / "straynode.yaml").replace("{", "{{").replace("}", "}}")
IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
PYTHON = "python" if IN_CONDA else sys.executable
PLAN = Plan(ROOT / "scripts", CONFIG.store, CONFIG.cache)
WIRING = Wiring(
    PLAN,
    ancient,
    run_job=[PYTHON, "-u", str(ROOT / "scripts" / "run_job.py")],
    plan_more=lambda: everything(),
    is_dry_run=lambda: workflow.dryrun,
    is_submitted=not workflow.is_main_process,
)
WORDS = Declarations(WIRING)
made_by, each, file, prompt = WORDS.made_by, WORDS.each, WORDS.file, WORDS.prompt
setting, code, model, unkeyed = WORDS.setting, WORDS.code, WORDS.model, WORDS.unkeyed
llm, run_script = WORDS.llm, WORDS.run_script

TEMPLATE = file(lambda case: PACKAGE / "report" / "templates" / "page.html")
# The folders that the config asks for, by the name of the rule that writes each.
PUBLICATIONS = {}
HELD_LOCKS = []


wildcard_constraints:
    key="[0-9a-f]+",


# Not while parsing: a dry run, or a target that asks no LLM, needs no key.
onstart:
    with exit_on_error():
        check_platform()
        HELD_LOCKS.append(claim_working_directory())
        jobs = list(workflow.dag.needrun_jobs())
        planned = [
            WIRING.planned(job.wildcards.key) for job in jobs if job.wildcards.get("key")
        ]
        if not IN_CONDA:
            check_libraries(planned, PLAN.sources)
        check_llms(planned)
        # Only now is it known whether a flag, or a job upstream, makes a folder be published again.
        for job in jobs:
            if job.rule.name.startswith("publish_"):
                check_replaceable(WIRING.artifact_at(job.output))
        if not IN_CONDA:
            start_server([*WIRING.run_job, "--serve"], libraries_ahead(planned))


def complete_rules():
    """Give each rule that runs a script its place in the store, its log and its environment."""
    for item in workflow.rules:
        if isinstance(item.shellcmd, ScriptCall) and "job" not in item.params.keys():
            item.output_modifier = item.log_modifier = workflow.modifier.path_modifier
            if not item.output:
                item.set_output(PLAN.store / item.shellcmd.script.stem / "{key}" / MANIFEST)
            if not item.log:
                name = f"{item.name}/{{key}}" if item.has_wildcards() else item.name
                item.set_log(f"logs/{name}.log")
            item.set_params(job=WIRING.launch)
            item.conda_env = item.conda_env or ENVIRONMENT
            item.message = item.message or "{rule}: {params.job.about}"


def outputs_of(publication):
    return [publication.manifest, *publication.context["outputs"]]


def publish(name, case, folder):
    """Plan a folder, and make its files the rule's outputs. One of them is named after the key.

    With `update`, Snakemake leaves them in place, so the job can refuse to replace an edited one.
    """
    proxy = getattr(rules, name)
    publication = PUBLICATIONS[name] = WIRING.make(Stage(proxy, WIRING.calls), case, folder)
    if workflow.is_main_process:
        WIRING.check(publication)
    proxy.rule.output_modifier = workflow.modifier.path_modifier
    proxy.rule.set_output(publication.manifest)
    for path in map(Path, publication.context["outputs"]):
        caption = ROOT / "rules" / "captions" / f"{path.stem}.rst"
        shown = report(
            update(str(path)),
            caption=str(caption) if caption.exists() else None,
            category=path.parent.name.capitalize(),
            labels={"file": path.name},
        )
        proxy.rule.set_output(shown)
