"""What a job needs of a machine, as far as the plan can tell."""

import re
from functools import cache
from pathlib import Path

from straynode.hub import cached_snapshot
from straynode.store.code import Sources
from straynode.store.models import model_specs
from straynode.store.plan import Artifact

# Below this a network trains as fast on a CPU, and starting CUDA takes longer than training.
GPU_FROM_MEGABYTES = 25
# Other jobs give the encoder a few hundred texts at most.
ENCODING_STAGES = {"embed_nodes", "embed_view"}
FORK_SAFE = ("numpy", "pydantic", "scipy.sparse", "pandas", "sklearn", "torch")
LIBRARIES_MB = 3000
# float32 weights, and half as much again for loading them, activations and attention's cache.
BYTES_A_PARAMETER = 6
UNKNOWN_PARAMETERS = 1e9
SIZE_IN_NAME = re.compile(r"(?<![a-z0-9.])(?:(\d+)x)?(\d+(?:\.\d+)?)([bm])(?![a-z0-9])")


def local_models(artifact: Artifact) -> dict[str, tuple[str, str]]:
    """The name and revision of each Hugging Face model that a job loads, by its role."""
    return {
        role: (spec["model"], spec["revision"])
        for role, spec in model_specs(artifact.context).items()
        if not spec.get("replay")
    }


def asks_a_server(artifact: Artifact) -> bool:
    return artifact.context.get("llm", {}).get("provider", "transformers") != "transformers"


def wants_gpu(artifact: Artifact) -> bool:
    if roles := set(local_models(artifact)):
        return artifact.stage in ENCODING_STAGES or roles != {"encoder"}
    return "straynode.hardware" in artifact.code and artifact.megabytes >= GPU_FROM_MEGABYTES


def shared_libraries(artifact: Artifact, sources: Sources) -> list[str]:
    """What the fork server is to import for a job; nothing if it needs a process of its own."""
    if wants_gpu(artifact) or "llm" in artifact.context:
        return []
    imported = sources.imports(artifact.code.values())
    return [name for name in FORK_SAFE if name in imported]


def model_megabytes(artifact: Artifact) -> int:
    parameters = sum(count_parameters(*model) for model in local_models(artifact).values())
    return LIBRARIES_MB + int(parameters * BYTES_A_PARAMETER / 1e6)


@cache
def count_parameters(model: str, revision: str) -> float:
    """From the weights on disk, taken to be of 16 bits, or else from a name such as `Qwen3-8B`."""
    folder = Path(model) if Path(model).is_dir() else cached_snapshot(model, revision)
    if folder and (size := sum(path.stat().st_size for path in folder.glob("*.safetensors"))):
        return size / 2
    if named := SIZE_IN_NAME.search(model.lower()):
        return int(named[1] or 1) * float(named[2]) * {"m": 1e6, "b": 1e9}[named[3]]
    return UNKNOWN_PARAMETERS
