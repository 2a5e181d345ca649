"""The whole workflow for one config."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from straynode.config import parse_config
from straynode.errors import InputError
from straynode.store.plan import Artifact, Plan
from straynode.workflow.planner import Planner
from straynode.workflow.preflight import check_pending
from straynode.workflow.results import plan_results


@dataclass(frozen=True)
class Workflow:
    """`views` are the folders that a run publishes, by the name of the rule that writes each."""

    planner: Planner
    views: dict[str, Artifact]

    @property
    def plan(self) -> Plan:
        return self.planner.plan

    def pending(self) -> list[Artifact]:
        return self.plan.pending(self.views.values())

    def check(self, *, dry_run: bool) -> None:
        for check in self.planner.checks.values():
            check()
        check_pending(self.pending(), dry_run=dry_run)


def assemble(values: Mapping[str, Any], root: Path) -> Workflow:
    """`root` is the folder of the Snakefile. Relative paths start at the working directory."""
    config = parse_config(values)
    if set(str(config.store)) & set("{}"):
        raise InputError("config key store: Snakemake would read braces as wildcards")
    planner = Planner(Plan(root / "scripts", config.store, config.cache), config)
    planned = {"publish_results": plan_results(planner)}
    views = {rule: view for rule, view in planned.items() if view is not None}
    if not views:
        raise InputError("the config asks for nothing: add a `detection` section")
    return Workflow(planner, views)
