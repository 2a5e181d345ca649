"""Estimates LLM use by running each asking stage's own script against an LLM that only counts.

Inputs that are not stored yet are built in a scratch folder: for real where that is cheap, and
otherwise from stand-ins. The store, the caches and the ledger are only read.
"""

import io
import runpy
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np

from straynode.encode.spec import EncoderSpec
from straynode.encode.texts import vectors_folder
from straynode.errors import StraynodeError
from straynode.graph.catalog import Download
from straynode.graph.download import mirrored
from straynode.llm.spec import LLMSpec
from straynode.store.job import Job
from straynode.store.plan import Artifact, Plan
from straynode.store.runner import is_intact
from straynode.workflow.forecast.samples import SAMPLED, run_sample
from straynode.workflow.forecast.stand_ins import STAND_INS, cached_or_random
from straynode.workflow.forecast.tally import COUNTS, CountingLLM, Tally

# With the stages that ask an LLM, these need neither a model nor the network.
CHEAP = {
    *("retrieve_dataset", "build_graph", "read_graph", "sample_graph", "embed_nodes"),
    *("split_nodes", "split_shift", "choose_anchors", "find_candidates"),
    *("clean_texts", "read_embeddings"),
}
NEVER_RUN = {"annotate_nodes", "embed_hosted"}


class Unavailable(StraynodeError):
    """Only a real run can make this."""


@dataclass
class Rehearsal:
    """Without a `sample` size, every request is counted, and kept in its job's tally."""

    plan: Plan
    scratch: Path
    sample: int | None
    _tallies: dict[Artifact, Tally] = field(default_factory=dict)
    _asked: set[str] = field(default_factory=set)

    def tally(self, artifact: Artifact) -> Tally:
        """What a job would ask that neither the cache nor an earlier job answers."""
        if artifact not in self._tallies:
            tally = self._tallies[artifact] = Tally(unsent=None if self.sample else [])
            try:
                self._rehearse(artifact, tally)
            except StraynodeError as error:
                tally.counts, tally.problem = dict.fromkeys(COUNTS), str(error)
        return self._tallies[artifact]

    def folder(self, artifact: Artifact, user: Tally) -> Path:
        if artifact not in self._tallies and is_intact(artifact.manifest):
            return artifact.folder
        if problem := self.tally(artifact).problem:
            raise Unavailable(problem)
        user.exact &= self.tally(artifact).exact
        user.scale = max(user.scale, self.tally(artifact).scale)
        return self.scratch / artifact.key

    def _rehearse(self, artifact: Artifact, tally: Tally) -> None:
        main = self._main(artifact, tally)
        # Should a script reach a real client after all, that client sends nothing.
        more = {"llm": artifact.context["llm"] | {"replay": True}} if _asks(artifact) else {}
        if artifact.stage == "build_graph":
            more["named_classes"] = list(self._named_classes(artifact))
        job = Job(
            stage=artifact.stage,
            settings=artifact.recipe["settings"],
            inputs=cast(dict[str, Path], _Inputs(artifact, partial(self.folder, user=tally))),
            files=artifact.files,
            context=artifact.context | more,
            cache=self.plan.cache,
            output=self.scratch / artifact.key,
            make_llm=lambda _, **options: CountingLLM(
                LLMSpec(**artifact.context["llm"]), tally=tally, asked=self._asked, **options
            ),
            embed=partial(_vectors, tally),
        )
        job.output.mkdir()
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            main(job)

    def _main(self, artifact: Artifact, tally: Tally) -> Callable[[Job], None]:
        stage = artifact.stage
        if stage in STAND_INS and (stage in NEVER_RUN or not self._inputs_are_real(artifact)):
            tally.exact = stage == "embed_hosted"  # which sends the graph's own texts
            return lambda job: STAND_INS[stage](job, tally)
        if not (stage in CHEAP or _asks(artifact)) or _would_download(artifact):
            raise Unavailable(f"it depends on {stage}, which has not run")
        main = runpy.run_path(str(self.plan.scripts / f"{stage}.py"))["main"]
        if self.sample and stage in SAMPLED:
            return partial(run_sample, main, tally=tally, size=self.sample)
        return main

    def _named_classes(self, graph: Artifact) -> Iterator[str]:
        for split in self.plan.artifacts.values():
            if split.stage == "split_nodes" and split.inputs["graph"] is graph:
                settings = split.recipe["settings"]
                yield from filter(None, [*settings["known"], settings["exposure_class"]])

    def _inputs_are_real(self, artifact: Artifact) -> bool:
        probe = Tally()
        try:
            for upstream in artifact.inputs.values():
                self.folder(upstream, probe)
        except Unavailable:
            return False
        return probe.exact


@dataclass
class _Inputs(Mapping[str, Path]):
    """A job's inputs, each built when the script first opens it."""

    artifact: Artifact
    folder: Callable[[Artifact], Path]

    def __getitem__(self, role: str) -> Path:
        return self.folder(self.artifact.inputs[role])

    def __iter__(self) -> Iterator[str]:
        return iter(self.artifact.inputs)

    def __len__(self) -> int:
        return len(self.artifact.inputs)


def _asks(artifact: Artifact) -> bool:
    return "llm" in artifact.context


def _would_download(artifact: Artifact) -> bool:
    downloads = artifact.recipe["settings"].get("downloads", [])
    return not all(mirrored(Download(**item), artifact.context["mirror"]) for item in downloads)


def _vectors(tally: Tally, texts: Sequence[str], spec: EncoderSpec, cache: Path) -> np.ndarray:
    vectors, missing = cached_or_random(texts, vectors_folder(spec, cache))
    tally.exact &= not missing
    return vectors
