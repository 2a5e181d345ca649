"""What a job needs of a machine, as far as the plan can tell."""

from functools import cache
from pathlib import Path

from straynode.extras import LOCAL_LLM
from straynode.gnn.spec import DGL_BACKBONES
from straynode.hub import cached_snapshot, model_folder
from straynode.store.code import Sources
from straynode.store.models import model_specs
from straynode.store.plan import Artifact

FORK_SAFE = ("numpy", "pydantic", "scipy.sparse", "pandas", "sklearn", "torch")
# Imported on a spare core while `detect` cleans and embeds the texts, for the jobs that follow.
AHEAD_OF_A_FIT = (
    "pandas",
    "scipy.stats",
    "sklearn.linear_model",
    "sklearn.manifold",
    "matplotlib.figure",
)
LIBRARIES_MB = 3000
# float32 weights, and half as much again for loading them, activations and attention's cache.
BYTES_A_PARAMETER = 6
# For a model that is not on disk yet. `prefetch` puts it there.
UNKNOWN_PARAMETERS = 2e9


def local_models(artifact: Artifact) -> dict[str, tuple[str, str]]:
    """The name and revision of each Hugging Face model that a job loads, by its role."""
    return {
        role: (spec["model"], spec["revision"])
        for role, spec in model_specs(artifact.context).items()
        if not spec.get("replay")
    }


def fetch_models(artifacts: list[Artifact]) -> None:
    for model in sorted({model for item in artifacts for model in local_models(item).values()}):
        print(f"{model[0]} is in {model_folder(*model)}")


def asks_a_server(artifact: Artifact) -> bool:
    return artifact.context.get("llm", {}).get("provider", "transformers") != "transformers"


def shared_libraries(artifact: Artifact, sources: Sources) -> list[str]:
    """What the fork server is to import for a job; nothing if it needs a process of its own."""
    if "llm" in artifact.context:
        return []
    unsure = {"torch"} - needed_libraries(artifact, sources)  # too slow to import just in case
    imported = sources.imports(artifact.code.values()) - unsure
    return [name for name in FORK_SAFE if name in imported]


def needed_libraries(artifact: Artifact, sources: Sources) -> set[str]:
    """What a job is sure to import, apart from what runs its encoder."""
    settings, code = artifact.recipe["settings"], artifact.code
    roots = (f"scripts/{artifact.stage}.py", settings.get("module"), settings.get("fit_module"))
    needed = set().union(*(sources.loaded_with(code[name]) for name in roots if name in code))
    network = settings.get("algorithm", settings).get("network") or {}
    if "torch" in needed and network.get("backbone") in DGL_BACKBONES:
        needed.add("dgl")
    return needed.union(LOCAL_LLM if "llm" in local_models(artifact) else ())


def libraries_ahead(planned: list[Artifact]) -> tuple[str, ...]:
    return AHEAD_OF_A_FIT if any(artifact.stage == "fit_folds" for artifact in planned) else ()


def model_megabytes(artifact: Artifact) -> int:
    parameters = sum(count_parameters(*model) for model in local_models(artifact).values())
    return LIBRARIES_MB + int(parameters * BYTES_A_PARAMETER / 1e6)


@cache
def count_parameters(model: str, revision: str) -> float:
    """From the weights on disk, taken to be of 16 bits."""
    folder = Path(model) if Path(model).is_dir() else cached_snapshot(model, revision)
    if folder and (size := sum(path.stat().st_size for path in folder.glob("*.safetensors"))):
        return size / 2
    return UNKNOWN_PARAMETERS
