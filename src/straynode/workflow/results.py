"""Plans results/, the readable view of the store, from the parts that each task adds."""

from dataclasses import replace
from pathlib import Path

from straynode.store.plan import Artifact
from straynode.workflow.experiments import plan_experiment
from straynode.workflow.planner import Planner
from straynode.workflow.results_detection import detection_parts
from straynode.workflow.results_view import Part, plan_view
from straynode.workflow.shift import shift_parts

RESULTS = Path("results")


def plan_results(planner: Planner) -> dict[str, Artifact]:
    """results/ and the folders of the experiments that the config lists, by their rules' names."""
    parts: list[Part] = []
    views: dict[str, Artifact] = {}
    if detection := planner.config.detection:
        parts += detection_parts(planner, detection)
        for name in dict.fromkeys(detection.experiments):
            part = plan_experiment(planner, name)
            views[f"publish_{name}"] = plan_experiment_folder(planner, name, part)
            parts.append(replace(part, files=False))
    if shift := planner.config.shift:
        parts += shift_parts(planner, shift)
    if parts:
        views["publish_results"] = plan_view(planner, RESULTS, "straynode results", parts, "tables")
    return views


def plan_experiment_folder(planner: Planner, name: str, part: Part) -> Artifact:
    return plan_view(planner, RESULTS / name, "An experiment of the LLMGuard paper", [part])
