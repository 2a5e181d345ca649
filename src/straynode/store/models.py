"""The Hugging Face models that a job's context names."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from straynode.hub import cached_snapshot


def model_specs(context: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """The settings of each model that runs on this machine, by its role."""
    return {
        role: spec
        for role, spec in context.items()
        if isinstance(spec, dict) and {"model", "revision"} <= spec.keys()
        if spec.get("provider", "transformers") == "transformers"
    }


def cached_commits(context: Mapping[str, Any]) -> dict[str, str]:
    """The commit that each hub model's revision stands for on this machine, by role."""
    snapshots = {
        role: cached_snapshot(spec["model"], spec["revision"])
        for role, spec in model_specs(context).items()
        if not Path(spec["model"]).is_dir()
    }
    return {role: folder.name for role, folder in snapshots.items() if folder}
