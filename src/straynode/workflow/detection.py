"""Which detection runs a config asks for."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from straynode.config import Config, Detection
from straynode.errors import InputError
from straynode.store.code import Sources
from straynode.workflow.case import NONE, Case
from straynode.workflow.methods import Method, describe_method

COLUMNS = ("dataset", "regime", "labelling", "method", "llm", "seed", "outliers")


@dataclass(frozen=True, eq=False)
class Run(Case):
    """One row of detection.tsv. `outliers` is `none`, `exposure`, `file` or `llm`."""

    detection: Detection = field(kw_only=True)
    detector: Method = field(kw_only=True)
    method: str = ""
    regime: str = "abundant"
    labelling: str = "random"
    outliers: str = NONE
    control: str = ""

    @property
    def columns(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in COLUMNS}

    @property
    def split_seed(self) -> int:
        return self.seed if self.detection.split_seed is None else self.detection.split_seed

    @property
    def known(self) -> list[str]:
        return self.data.known

    @property
    def labelled_share(self) -> float | None:
        """None if the labels do not tell how many nodes are of known classes."""
        return None if self.detection.labels_per_class else self.detection.labelled_share

    @property
    def writes_outliers(self) -> bool:
        return self.outliers == "llm"

    @property
    def links_outliers(self) -> bool:
        return self.detector.outliers == "linked" and self.writes_outliers

    @property
    def outlier_file(self) -> bool:
        return self.outliers == "file"

    @property
    def with_random_outliers(self) -> list["Run"]:
        return [replace(self, config=self.config.override({"outliers": {"hard": False}}))]

    @property
    def protocol(self) -> str:
        labels = "" if self.labelling == "random" else f", {self.labelling} labels"
        return f"{self.dataset}, {self.regime}{labels}"

    @property
    def split(self) -> str:
        return f"{self.protocol}, split {self.split_seed}"

    @property
    def name(self) -> str:
        source = {"llm": f", LLM {self.llm}", "file": ", outlier file"}.get(self.outliers, "")
        return f"{self.method}{source}" + (f", {self.control} control" if self.control else "")

    @property
    def trained(self) -> str:
        own = self.detector.fit_module == self.detector.module
        return self.name if own else "shared classifier"


def detection_runs(config: Config, detection: Detection, sources: Sources) -> list[Run]:
    methods = {
        name: describe_method(sources, name, config.detectors.get(name, {}))
        for name in [*detection.methods, *config.detectors]
    }
    for dataset in detection.labellings if isinstance(detection.labellings, dict) else ():
        config.dataset(dataset)  # refuses a misspelt name
    grid = dict.fromkeys(
        (dataset, *cell)
        for dataset in detection.datasets
        for cell in product(detection.regimes, detection.labellings_of(dataset), detection.methods)
    )
    return [
        Run(
            *(config, dataset, llm, seed, name, regime, labelling, outliers),
            detection=detection,
            detector=methods[name],
        )
        for dataset, regime, labelling, name in grid
        for outliers, llm in _outlier_sources(config, dataset, name, methods[name], detection.llms)
        for seed in dict.fromkeys(detection.seeds)
    ]


def _outlier_sources(
    config: Config, dataset: str, name: str, method: Method, llms: list[str]
) -> Iterator[tuple[str, str]]:
    """The `outliers` and `llm` columns of each way in which a method is run."""
    data = config.dataset(dataset)
    if method.outliers == "linked" and not llms:
        raise InputError(f"{name} needs an LLM: list one, such as `local`, under detection.llms")
    if method.outliers in ("linked", "optional") and llms and not data.known:
        raise InputError(f"an LLM writes outliers for named classes: give {dataset!r} its `known`")
    if method.outliers == "real" and not (data.exposure_class or data.outliers):
        raise InputError(
            f"{name} needs real outliers: give data set {dataset!r} an `exposure_class` "
            "or an `outliers` file"
        )
    if method.outliers in (None, "optional"):
        yield NONE, NONE
    if method.outliers == "real" and data.exposure_class:
        yield "exposure", NONE
    if method.outliers in ("real", "optional") and data.outliers:
        yield "file", NONE
    if method.outliers in ("linked", "optional"):
        yield from (("llm", llm) for llm in dict.fromkeys(llms))
