"""The whole workflow for one config."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from straynode.config import parse_config
from straynode.errors import InputError
from straynode.store.plan import Artifact, Plan
from straynode.workflow.experiments import EXPERIMENTS, plan_experiment
from straynode.workflow.flags import plan_flags
from straynode.workflow.planner import Planner
from straynode.workflow.results import plan_experiment_folder, plan_results


@dataclass(frozen=True)
class Workflow:
    """`views` are the folders that a run publishes, by the name of the rule that writes each."""

    planner: Planner
    views: dict[str, Artifact]

    @property
    def plan(self) -> Plan:
        return self.planner.plan

    def add_experiment(self, name: str) -> Artifact:
        """Plan an experiment that was named as a target."""
        view = plan_experiment_folder(self.planner, name, plan_experiment(self.planner, name))
        return self.views.setdefault(f"publish_{name}", view)

    def add_every_experiment(self) -> None:
        """Plan whatever a target could ask for under this config, publishing none of it."""
        for name in EXPERIMENTS:
            with suppress(InputError):
                plan_experiment(replace(self.planner, checks={}), name)

    def find(self, key: str) -> Artifact | None:
        """A cluster job is not told the targets, so it may have to look through the experiments."""
        for name in EXPERIMENTS:
            if key not in self.plan.artifacts:
                with suppress(InputError):
                    plan_experiment(self.planner, name)
        return self.plan.artifacts.get(key)

    def pending(self) -> list[Artifact]:
        return self.plan.pending(self.views.values())

    def check(self) -> None:
        for check in self.planner.checks.values():
            check()


def assemble(values: Mapping[str, Any], root: Path) -> Workflow:
    """`root` is the folder of the Snakefile. Relative paths start at the working directory."""
    config = parse_config(values)
    if set(str(config.store)) & set("{}"):
        raise InputError("config key store: Snakemake would read braces as wildcards")
    planner = Planner(Plan(root / "scripts", config.store, config.cache), config)
    views = plan_results(planner) | plan_flags(planner)
    if not views:
        raise InputError(
            "the config asks for nothing: add a `detection`, `shift` or `flag` section"
        )
    return Workflow(planner, views)
