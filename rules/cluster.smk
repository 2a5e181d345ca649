# What needs the network, which compute nodes may lack.

from straynode.workflow.resources import asks_a_server, local_models


@cache
def everything():
    WORKFLOW.add_every_experiment()
    return list(PLAN.artifacts.values())


def downloads(wildcards):
    return [item.manifest for item in everything() if item.stage == "retrieve_dataset"]


def prefetch_command(wildcards):
    models = {model for item in everything() for model in local_models(item).values()}
    words = [word for model in sorted(models) if not Path(model[0]).is_dir() for word in model]
    return shlex.join([PYTHON, str(ROOT / "scripts" / "prefetch.py"), *words])


rule prefetch:
    """Download the data sets and models of the config and of its experiments."""
    input:
        downloads,
    log:
        "logs/prefetch.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
        runtime=120,
    params:
        command=prefetch_command,
    shell:
        RUN


def online_keys():
    """By stage, the jobs that stay on the login node. Only a cluster run sets `nodes`."""
    keys = {}
    submits = workflow.is_main_process and workflow.resource_settings.nodes
    for item in everything() if submits and WORKFLOW.planner.config.login_node else []:
        if item.stage == "retrieve_dataset" or asks_a_server(item):
            keys.setdefault(item.stage, []).append(item.key)
    return keys


# Snakemake places whole rules, and one stage may ask both a hosted LLM and a local one.
for stage, keys in online_keys().items():

    rule:
        name:
            f"{stage}_online"
        input:
            upstream,
        output:
            stored(stage),
        log:
            f"logs/{stage}/{{key}}.log",
        wildcard_constraints:
            key="|".join(keys),
        retries: 0
        localrule: True
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=model_memory,
            runtime=grows(240, 1),
        params:
            command=command,
            about=about,
        message:
            ABOUT
        shell:
            RUN

    workflow.ruleorder(f"{stage}_online", stage)
