"""The case of the `flag` section: calibrated flags for a user's own graph."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from straynode.config import Config
from straynode.detect.folds import check_labels, held_out_for
from straynode.detect.spec import DESCRIPTION, PUBLISHED, SUBFOLDER, FlagSpec, Rate
from straynode.encode.spec import EncoderSpec
from straynode.errors import InputError
from straynode.llm.spec import LLMSpec
from straynode.store.code import Sources
from straynode.store.plan import Artifact
from straynode.store.published import check_replaceable, withdraw_if_incomplete
from straynode.workflow.case import NONE, Case
from straynode.workflow.methods import Method, describe_method
from straynode.workflow.preflight import read_labels
from straynode.workflow.reports import RESULTS

READ_TWICE_UP_TO_MB = 10


@dataclass(frozen=True, eq=False)
class Flagging(Case):
    """It shares the rules of outliers.smk with `Run`, so it has the properties that they read."""

    spec: FlagSpec = field(kw_only=True)
    detector: Method = field(kw_only=True)
    labelled_share: None = None
    known: tuple[()] = ()  # Every class that has a label is known.

    @property
    def is_flagging(self) -> bool:
        return True

    @property
    def split(self) -> str:
        return self.dataset

    @property
    def split_seed(self) -> int:
        return self.seed

    @property
    def chooses_encoder(self) -> bool:
        return not (self.config.encoder.is_named or self.own_embeddings)

    @property
    def writes_outliers(self) -> bool:
        takes = self.detector.outliers in ("linked", "optional")
        return takes and self.spec.llm is not None and not self.own_embeddings

    @property
    def needs_outliers(self) -> bool:
        return self.detector.outliers != "optional"

    @property
    def links_outliers(self) -> bool:
        return self.detector.outliers == "linked"

    @property
    def outlier_file(self) -> bool:
        return self.data.outliers is not None

    @property
    def algorithm(self) -> dict[str, Any]:
        return algorithm_of(self.detector, self.config.gnn.model_dump(), self.seed)

    @property
    def held_out(self) -> int:
        return held_out_for(self.spec.rate)

    @property
    def namer(self) -> LLMSpec:
        """A group that gets no name keeps its key terms."""
        return self.config.llm(self.llm, "categories").model_copy(update={"max_failed_share": 1.0})

    @property
    def out(self) -> Path:
        """Without `..`: Snakemake's backups, at backups/<path>, would land on the user's files."""
        return self.spec.out.resolve() if ".." in self.spec.out.parts else self.spec.out

    @property
    def outputs(self) -> list[str]:
        return [str(self.out / name) for name in PUBLISHED]

    @property
    def pointers(self) -> list[str]:
        return [str(self.out / SUBFOLDER / DESCRIPTION)]


def flagging(config: Config, spec: FlagSpec, sources: Sources) -> Flagging:
    method = describe_method(sources, spec.method, config.detectors.get(spec.method, {}))
    case = Flagging(config, spec.dataset, spec.llm or NONE, spec.seed, spec=spec, detector=method)
    if case.data.nodes is None:
        raise InputError(
            f"config key flag.dataset: {spec.dataset!r} is built in, and has no unlabelled node"
        )
    if set(str(case.out)) & set("{}") or case.out.resolve() == RESULTS.resolve():
        raise InputError(f"config key flag.out: name a folder other than {RESULTS}, with no braces")
    check_outliers(spec.method, method, file=case.outlier_file, llm=spec.llm is not None)
    check_encoder(config.encoder, own=bool(case.own_embeddings), linked=case.links_outliers)
    return case


def algorithm_of(method: Method, network: dict[str, Any], seed: int) -> dict[str, Any]:
    """The fields of a `straynode.detect.algorithm.Algorithm`, which a dry run does not import."""
    fields = ("module", "fit_module", "fit_options", "score_options")
    return {key: getattr(method, key) for key in fields} | {"network": network, "seed": seed}


def check_outliers(name: str, method: Method, *, file: bool, llm: bool) -> None:
    if method.outliers == "linked" and not llm:
        raise InputError(f"{name} needs an LLM: give `straynode detect` one with --llm")
    if method.outliers == "real" and not file:
        raise InputError(f"{name} needs real outliers: give a file of them with --outliers")
    if method.outliers in (None, "linked") and file:
        raise InputError(f"{name} takes no file of outliers; blend, gnnsafe++ and nodesafe++ do")


def check_encoder(encoder: EncoderSpec, *, own: bool, linked: bool) -> None:
    """`own` says that the user brings embeddings, and `linked` that an LLM must write outliers."""
    if own and linked:
        raise InputError(
            "this method embeds texts that an LLM writes, and cannot use your embeddings"
        )
    if own and encoder.is_named:
        raise InputError("give either an encoder or your own embeddings, and not both")


def check_enough_labels(case: Flagging, cleaned: Artifact) -> None:
    anchor_limit = case.config.outliers.limit if case.writes_outliers else 0
    # Any labels will do then, and the first job finds bad input as soon as a second reading would.
    if case.spec.rate == Rate() and not case.spec.llm and cleaned.megabytes > READ_TWICE_UP_TO_MB:
        return
    check_labels(read_labels(case.data, cleaned.inputs["graph"])[1], case.spec.rate, anchor_limit)


def check_folder(case: Flagging, publication: Artifact) -> None:
    withdraw_if_incomplete(publication)
    if not publication.stored:
        data = case.data
        check_replaceable(publication, [data.nodes, data.edges, data.outliers, data.embeddings])
