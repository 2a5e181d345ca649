"""The config: every key is defined and described here, and an unknown one is an error."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, cast

from pydantic import (
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    NonNegativeInt,
    Tag,
    model_validator,
)

from straynode.detect.spec import FlagSpec
from straynode.encode.spec import EncoderSpec
from straynode.errors import InputError
from straynode.gnn.spec import ClassifierSpec
from straynode.graph.catalog import CATALOG
from straynode.graph.spec import TableOptions
from straynode.llm.spec import LLMSpec
from straynode.outliers.spec import OutlierSpec
from straynode.research.report.experiments.spec import ExperimentName, Experiments
from straynode.research.shift.spec import Shift
from straynode.validation import checked

Regime = Literal["abundant", "rare", "unseen"]
Labelling = Literal[
    "random", "quota", "mix", "long", "popular", "first", "snowball", "easy", "past", "past-600"
]
Role = Literal["categories", "texts", "strengths"]
ENCODER = "encoder"


class Section(BaseModel):
    # YAML reads a class or a data set called 2024 as a number.
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Dataset(TableOptions, Section):
    source: str | None = Field(default=None, description="A built-in data set, instead of files.")
    nodes: Path | None = Field(default=None, description="The nodes file.")
    edges: Path | None = Field(default=None, description="The edges file.")
    domain: str = Field(
        default="documents", description="What the nodes are, for prompts: `support tickets`, say."
    )
    known: list[str] = Field(
        default=[],
        description="The known classes; the others are held out. If there are none, each seed "
        "draws half of the classes, and a `past` labelling takes the past's eight largest.",
    )
    most_known: int | None = Field(
        default=None, ge=10, description="At most this many nodes of known classes take part."
    )
    present_from: float | None = Field(
        default=None,
        description="The year in which a `past` labelling's present begins. By default, half of "
        "the nodes are older.",
    )
    class_names: dict[str, str] = Field(
        default={},
        description="Words for prompts, where a label is a code: `{cs.CV: computer vision}`.",
    )
    exposure_class: str | None = Field(
        default=None,
        description="A class that the `++` methods train on. No method is tested on it.",
    )
    outliers: Path | None = Field(
        default=None, description="A file of example outliers, for `blend` and the `++` methods."
    )
    embeddings: Path | None = Field(
        default=None,
        description="Your own vectors, which `flag` uses in place of an encoder's: a .npy file in "
        "the nodes' order, or a table with their ids.",
    )
    embedding_column: str | None = Field(
        default=None,
        description="The column of your own vectors, in the nodes file or in `embeddings`, where "
        "it is `embedding` by default.",
    )

    @model_validator(mode="before")
    @classmethod
    def _fill_from_source(cls, values: Any) -> Any:
        if not isinstance(values, dict) or values.get("source") is None:
            return values
        if (source := CATALOG.get(str(values["source"]))) is None:
            raise ValueError(f"unknown source {values['source']!r}; there are {', '.join(CATALOG)}")
        return {"domain": source.domain, "known": list(source.known)} | values

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if (self.source is None) == (self.nodes is None) or (self.source and self.edges):
            raise ValueError("give either `nodes` and `edges`, or `source`")
        return self

    @property
    def own_embeddings(self) -> Path | None:
        """The file that has the user's vectors, if there is one."""
        return self.embeddings or (self.nodes if self.embedding_column else None)

    def table_options(self) -> TableOptions:
        return TableOptions(**self.model_dump(include=set(TableOptions.model_fields)))


class Roles(Section):
    categories: str = Field(description="The LLM that names outlier categories.")
    texts: str = Field(description="The LLM that writes outliers and rates their subgraphs.")
    strengths: str = Field(
        description=f"The LLM that rates links among outliers. With `{ENCODER}`, the text "
        "encoder rates all links, the subgraphs' too."
    )


class MixedLLM(Section):
    roles: Roles = Field(description="Another entry of `llms` for each role.")


def _kind_of_llm(value: Any) -> str:
    mixed = "roles" in value if isinstance(value, dict) else isinstance(value, MixedLLM)
    return "<mixed>" if mixed else "<single>"


# Only the larger model names sensible categories. The smaller writes texts as usable, 3x as fast.
# Neither can rate a link.
LOCAL_LLMS: dict[str, LLMSpec | MixedLLM] = {
    "local-large": LLMSpec(provider="transformers", model="HuggingFaceTB/SmolLM2-1.7B-Instruct"),
    "local-small": LLMSpec(provider="transformers", model="HuggingFaceTB/SmolLM2-360M-Instruct"),
    "local": MixedLLM(
        roles=Roles(categories="local-large", texts="local-small", strengths=ENCODER)
    ),
}

AnyLLM = Annotated[
    Annotated[LLMSpec, Tag("<single>")] | Annotated[MixedLLM, Tag("<mixed>")],
    Discriminator(_kind_of_llm),
]


Labellings = Annotated[
    Annotated[list[Labelling], Field(min_length=1), Tag("<list>")]
    | Annotated[dict[str, list[Labelling]], Tag("<map>")],
    Discriminator(lambda value: "<map>" if isinstance(value, dict) else "<list>"),
]


class Detection(Section):
    datasets: list[str] = Field(min_length=1, description="Data sets to run on.")
    llms: list[str] = Field(
        default=[], description="LLMs that synthesize outliers. No other is used."
    )
    methods: list[str] = Field(
        default=["msp", "energy", "gnnsafe", "blend"],
        min_length=1,
        description="Detectors, by name or by import path.",
    )
    regimes: list[Regime] = Field(
        default=["abundant"], min_length=1, description="Any of `abundant`, `rare` and `unseen`."
    )
    labellings: Labellings = Field(
        default=cast(list[Labelling], ["random"]),
        description="How the labelled nodes are [chosen](results.md#the-field-protocol). A map "
        "gives each data set a list of its own.",
    )
    seeds: list[NonNegativeInt] = Field(default=[0], min_length=1, description="One run for each.")
    split_seed: NonNegativeInt | None = Field(
        default=None,
        description="Fixes the split and its outliers, so that `seeds` vary training alone.",
    )
    labelled_share: float = Field(
        default=0.2, gt=0, lt=1, description="Share of each known class that is labelled."
    )
    labels_per_class: int | None = Field(
        default=None, ge=2, description="A fixed number of labels a class, instead of a share."
    )
    experiments: list[ExperimentName] = Field(
        default=[],
        description="The paper's experiments that the default target builds and reports.",
    )

    def labellings_of(self, dataset: str) -> list[Labelling]:
        if isinstance(self.labellings, dict):
            return self.labellings.get(dataset) or ["random"]
        return self.labellings


class Config(Section):
    datasets: dict[str, Dataset] = Field(
        default={}, description="Graphs by name. The built-in ones are defined already."
    )
    llms: dict[str, AnyLLM] = Field(
        default={},
        description="LLMs by name. `local`, `local-small` and `local-large` are defined already.",
    )
    detection: Detection | None = Field(default=None, description="The detection runs to make.")
    shift: Shift | None = Field(default=None, description="The shift runs to make.")
    flag: FlagSpec | None = Field(default=None, description="Flags for your own graph.")
    experiments: Experiments = Field(
        default=Experiments(), description="What each experiment runs on."
    )
    encoder: EncoderSpec = Field(
        default=EncoderSpec(), description="The text encoder of every detector."
    )
    gnn: ClassifierSpec = Field(
        default=ClassifierSpec(), description="The network that detectors train."
    )
    outliers: OutlierSpec = Field(
        default=OutlierSpec(), description="How outliers are synthesized."
    )
    detectors: dict[str, dict[str, Any]] = Field(
        default={}, description="Settings by detector, such as `{llmguard: {weight: 0.1}}`."
    )
    budget_usd: float = Field(
        default=5,
        ge=0,
        allow_inf_nan=False,
        description="Cap on all spending from the working directory.",
    )
    prompts: Path | None = Field(
        default=None,
        description="A folder whose files replace the built-in prompts of the same name.",
    )
    mirror: Path | None = Field(default=None, description="A folder to take downloads from.")
    login_node: bool = Field(
        default=True,
        description="On a cluster, keep downloads and hosted LLMs' steps on the login node.",
    )
    store: Path = Field(default=Path("store"), description="Where artifacts are kept.")
    cache: Path = Field(
        default=Path("cache"), description="Where LLM replies and embeddings are kept."
    )

    def dataset(self, name: str) -> Dataset:
        if name in self.datasets:
            return self.datasets[name]
        if name not in CATALOG:
            names = ", ".join([*self.datasets, *CATALOG])
            raise InputError(f"data set {name!r} is not defined; there are {names}")
        return Dataset.model_validate({"source": name})

    def llm(self, name: str, role: Role = "texts") -> LLMSpec:
        """Where the encoder gives the strengths, `completion: llm` asks the texts' writer."""
        entry = self._llm_entry(name)
        if role == "strengths" and self.rates_by_encoder(name):
            role = "texts"
        if isinstance(entry, MixedLLM):
            entry = self._llm_entry(getattr(entry.roles, role))
        if isinstance(entry, MixedLLM):
            raise InputError(f"llms.{name}.roles.{role} must name a single LLM, not a mixed one")
        return entry

    def rates_by_encoder(self, name: str) -> bool:
        entry = self._llm_entry(name)
        named = isinstance(entry, MixedLLM) and entry.roles.strengths == ENCODER
        return named and ENCODER not in self.llms

    def _llm_entry(self, name: str) -> LLMSpec | MixedLLM:
        defined = LOCAL_LLMS | self.llms
        if name not in defined:
            raise InputError(f"LLM {name!r} is not defined; there are {', '.join(defined)}")
        return defined[name]

    def override(self, changes: Mapping[str, Any]) -> "Config":
        """A copy with `changes` merged in: maps are merged, and other values replaced."""
        return parse_config(merge(self.model_dump(exclude_unset=True), changes))


def parse_config(values: Mapping[str, Any]) -> Config:
    return checked(Config, values)


def merge(base: Any, changes: Any) -> Any:
    if not (isinstance(base, Mapping) and isinstance(changes, Mapping)):
        return changes
    return {**base, **{key: merge(base.get(key), value) for key, value in changes.items()}}
