# Helpers that say what a job needs, and where it runs.

from functools import cache

from straynode.workflow.resources import asks_a_server, local_models, model_megabytes

MODEL_THREADS = 8
HAS_GPUS = bool(workflow.global_resources.get("gpu").value)


def megabytes(wildcards):
    if key := wildcards.get("key"):
        return planned(key).megabytes
    return max(view.megabytes for view in WORKFLOW.views.values())


def grows(base, per_megabyte):
    """A resource that grows with the graph's files, and with each retry."""
    return lambda wildcards, attempt: attempt * int(base + per_megabyte * megabytes(wildcards))


def model_memory(wildcards, attempt):
    return grows(model_megabytes(planned(wildcards.key)), 10)(wildcards, attempt)


def gpu(wildcards):
    """Asked for only after `--resources gpu=N`: a cluster without GPUs would refuse the job."""
    return int(HAS_GPUS and wants_gpu(planned(wildcards.key)))


def graph_threads(wildcards):
    """On a small graph, several jobs side by side are faster than several threads each."""
    return 1 + min(7, int(megabytes(wildcards) / 25))


def local_llm(wildcards):
    return planned(wildcards.key).context["llm"]["provider"] == "transformers"


def llm_threads(wildcards):
    return MODEL_THREADS if local_llm(wildcards) else 1


# A job that takes its answers from a recording has no LLM.
def answering_threads(wildcards):
    asks = "llm" in planned(wildcards.key).context
    return max(llm_threads(wildcards) if asks else 1, graph_threads(wildcards))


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


def online_keys():
    """By stage, the jobs that stay on the login node. Only a cluster run sets `nodes`."""
    keys = {}
    submits = workflow.is_main_process and workflow.resource_settings.nodes
    for item in everything() if submits and WORKFLOW.planner.config.login_node else []:
        if item.stage == "retrieve_dataset" or asks_a_server(item):
            keys.setdefault(item.stage, []).append(item.key)
    return keys
