"""Turns what the rules declare into artifacts and their keys.

Snakemake's wildcards hold a key and nothing else. So before Snakemake builds its DAG, the rules'
declarations are evaluated on cases, from the published folders upstream. When Snakemake then calls
a declaration with a job's wildcards, it gets the value that went into that job's key.
"""

import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from inspect import Signature, signature
from operator import attrgetter
from pathlib import Path
from typing import Any

from straynode.files import write_text
from straynode.store.locks import LOCAL
from straynode.store.plan import MANIFEST, Artifact, Plan
from straynode.workflow.case import Case
from straynode.workflow.resources import shared_libraries

Check = Callable[[Any, Artifact], object]


@dataclass
class Declared:
    """The arguments of `Plan.add`, as a rule's declarations fill them in."""

    case: Any
    settings: dict[str, Any] = field(default_factory=dict)
    inputs: dict[str, Artifact] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)
    modules: list[str] = field(default_factory=list)
    context: dict[str, Any] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Declaration:
    """`find` gives its value for a case, and `enter` puts that in a `Declared` under its name."""

    wiring: "Wiring"
    find: Callable[[Any], Any]
    enter: Callable[[Declared, str, Any], None]
    makers: tuple[str, ...] = ()

    @cached_property
    def __signature__(self) -> Signature:
        """Snakemake asks for it several times a job, which took a sixth of a dry run."""
        return signature(self.__call__)  # type: ignore[operator]


class Input(Declaration):
    def __or__(self, other: "Input") -> "Input":
        return replace(
            self,
            find=lambda case: self.find(case) or other.find(case),
            makers=self.makers + other.makers,
        )

    def only(self, when: Callable[[Any], object]) -> "Input":
        return replace(self, find=lambda case: self.find(case) if when(case) else None)

    def __call__(self, wildcards: Any) -> list[str]:
        """Snakemake is shown no raw file: it would read braces in a user's path as wildcards."""
        found = dict.fromkeys(_artifacts_in(self.wiring.value(self, wildcards)))
        # Their keys are in this job's key, so their timestamps say nothing.
        return [self.wiring.ancient(str(artifact.manifest)) for artifact in found]


class Param(Declaration):
    # `output` is unused. Taking it stops Snakemake from rerunning jobs for a changed param.
    def __call__(self, wildcards: Any, output: Any) -> Any:
        return self.wiring.value(self, wildcards)


@dataclass(frozen=True)
class Command:
    """`params.job` of a rule."""

    about: str
    line: str


class Launch(Param):
    def __call__(self, wildcards: Any, output: Any, resources: Any) -> Command:  # type: ignore[override]
        artifact = self.wiring.artifact_at(output)
        about = artifact.about.replace("{", "(").replace("}", ")")
        return Command(about, self.wiring.command(artifact, bool(resources.get("gpu"))))


class ScriptCall(str):
    """A rule's shell command, which remembers the arguments of `run_script`."""

    script: Path
    about: str
    check: Check | None
    at_most: Any


class Stage:
    """A rule, as `rules.NAME` gives it, that runs a script. The stage has the script's name."""

    def __init__(self, proxy: Any, calls: Mapping[str, ScriptCall]) -> None:
        rule = proxy.rule
        self.declared: dict[str, Declaration] = {**rule.input, **rule.params}
        given = [*rule.input, *rule.params]
        if len(given) != len(self.declared) or not all(isinstance(i, Declaration) for i in given):
            raise TypeError(
                f"rule {rule.name}: each input and param needs a name of its own, and a word of "
                "straynode.workflow.declarations, or the key would miss it"
            )
        # Snakemake drops the command of a rule that an importing workflow does not use.
        self.call: ScriptCall = rule.shellcmd or calls.get(rule.name) or calls["publish_results"]
        self.name = self.call.script.stem
        self.title: str = (rule.docstring or self.name).partition("\n")[0].rstrip(".")
        self.rule = rule


@dataclass
class Wiring:
    """`ancient` is Snakemake's, which the library does not import. `run_job` starts a command line.

    A cluster job is not told the targets, so `plan_more` is called if a key is not known.
    """

    plan: Plan
    ancient: Callable[[str], str]
    run_job: list[str]
    plan_more: Callable[[], object]
    is_dry_run: Callable[[], bool]
    is_submitted: bool = False
    calls: dict[str, ScriptCall] = field(default_factory=dict)
    origins: dict[Artifact, tuple[Stage, Case]] = field(default_factory=dict)
    _made: dict[tuple[Any, Case], Artifact] = field(default_factory=dict)
    _values: dict[str | None, dict[Declaration, Any]] = field(default_factory=dict)
    _checks: dict[Artifact, dict[Any, Case]] = field(default_factory=dict)

    def make(self, stage: Stage, case: Case, folder: Path | None = None) -> Artifact:
        """Add the stage's artifact for `case` to the plan, with all that it rests on.

        It is published in `folder`, if there is one, and not stored.
        """
        if made := self._made.get((stage.rule, case)):
            return made
        entered, values = Declared(case), {}
        for name, declaration in stage.declared.items():
            values[declaration] = declaration.find(case)
            declaration.enter(entered, name, values[declaration])
        artifact = self._made[stage.rule, case] = self.plan.add(
            stage.name,
            re.sub(r"{(.*?)}", lambda name: str(attrgetter(name[1])(case)), stage.call.about),
            settings=entered.settings,
            inputs=entered.inputs,
            files=entered.files,
            modules=entered.modules,
            context=entered.context | {"title": stage.title},
            megabytes=case.megabytes if case.dataset and not entered.inputs else 0,
            folder=folder,
        )
        if llm := entered.context.get("llm"):
            artifact.context["llm"] = max(artifact.context["llm"], llm, key=_caution)
        self._values.setdefault(artifact.key, values)
        if folder:  # A listed publication's jobs have no `key` wildcard to look their values up by.
            self._values.setdefault(None, {}).update(values)
        self.origins.setdefault(artifact, (stage, case))
        for check in filter(None, [*entered.checks, stage.call.check]):
            self._checks.setdefault(artifact, {}).setdefault((check, case.dataset), case)
        return artifact

    def planned(self, key: str) -> Artifact:
        if key not in self.plan.artifacts:
            self.plan_more()
        if artifact := self.plan.artifacts.get(key):
            return artifact
        raise SystemExit(
            f"straynode: the config, files and code no longer lead to {key}; run again"
        )

    def artifact_at(self, output: Any) -> Artifact:
        path = Path(output[0])
        return self.planned(path.parent.name if path.name == MANIFEST else path.stem[1:])

    def value(self, declaration: Declaration, wildcards: Any) -> Any:
        key = wildcards.get("key")
        return self._values[key and self.planned(key).key][declaration]

    def check(self, *targets: Artifact) -> None:
        """Run each check behind `targets` once, upstream first."""
        for artifact in self.plan.behind(targets):
            for (check, _), case in self._checks.pop(artifact, {}).items():
                check(case, artifact)

    @cached_property
    def launch(self) -> Launch:
        return Launch(self, lambda case: None, lambda entered, name, value: None)

    def command(self, artifact: Artifact, on_gpu: bool) -> str:
        path = LOCAL / f"{artifact.key}.json"
        if not self.is_dry_run():
            description = self.plan.job_description(artifact)
            if not (path.exists() and path.read_text() == description):
                write_text(path, description)
        # A submitted job runs in a Snakemake of its own, on the device that the cluster gave it.
        device = ["gpu"] if on_gpu else ["cpu", *shared_libraries(artifact, self.plan.sources)]
        return shlex.join([*self.run_job, str(path), *([] if self.is_submitted else device)])


def _artifacts_in(found: Any) -> Iterator[Artifact]:
    if isinstance(found, Artifact):
        yield found
    elif isinstance(found, list):
        for item in found:
            yield from _artifacts_in(item)


def _caution(llm: Mapping[str, Any]) -> tuple[bool, float]:
    """Entries of `llms` that give the same replies share a job, which runs as the most careful."""
    price = llm["price"]
    return llm["replay"], price["input"] + price["output"] if price else 0
