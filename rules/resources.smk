# What a job needs of a machine.

from straynode.workflow.resources import asks_a_server, local_models, model_megabytes

MODEL_THREADS = 8
# Below this a network trains as fast on a CPU, and starting CUDA takes longer than training.
GPU_FROM_MEGABYTES = 25
SUBMITS = workflow.is_main_process and workflow.resource_settings.nodes


def artifact_of(wildcards):
    if key := wildcards.get("key"):
        return WIRING.planned(key)
    return max(PUBLICATIONS.values(), key=lambda publication: publication.megabytes)


def grows(base, per_megabyte):
    """A resource that grows with the graph's files, and with each retry."""
    return lambda wildcards, attempt: attempt * int(
        base + per_megabyte * artifact_of(wildcards).megabytes
    )


def model_memory(wildcards, attempt):
    return grows(model_megabytes(artifact_of(wildcards)), 10)(wildcards, attempt)


def is_large(artifact):
    return artifact.megabytes >= GPU_FROM_MEGABYTES


def asks_a_local_llm(artifact):
    return "llm" in local_models(artifact)


def gpu_if(*reasons):
    """One GPU if any reason holds.

    A cluster is asked only after `--resources gpu=N`: one without GPUs would refuse the job.
    """
    on_cluster = SUBMITS or not workflow.is_main_process
    if on_cluster and not workflow.global_resources.get("gpu").value:
        return 0
    return lambda wildcards: int(any(reason(artifact_of(wildcards)) for reason in reasons))


LIGHT = dict(mem_mb=grows(1000, 10), runtime=grows(10, 0.2))
WHOLE_GRAPH_WORK = dict(mem_mb=grows(2000, 30), runtime=grows(60, 0.5))
TRAINING = dict(mem_mb=grows(2000, 30), runtime=grows(30, 1), gpu=gpu_if(is_large))
MODEL = dict(mem_mb=model_memory, runtime=grows(60, 0.5), gpu=gpu_if(local_models))
ASKING = dict(mem_mb=model_memory, runtime=grows(240, 1), gpu=gpu_if(asks_a_local_llm))
ASKING_OF_EACH_NODE = ASKING | dict(runtime=grows(240, 5))


def graph_threads(wildcards):
    """On a small graph, several jobs side by side are faster than several threads each."""
    return 1 + min(7, int(artifact_of(wildcards).megabytes / 25))


def llm_threads(wildcards):
    return MODEL_THREADS if asks_a_local_llm(artifact_of(wildcards)) else 1


def answering_threads(wildcards):
    return max(llm_threads(wildcards), graph_threads(wildcards))
