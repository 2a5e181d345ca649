"""The `shift` section of the config."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    NonNegativeInt,
    PositiveInt,
    Tag,
    ValidationInfo,
    field_validator,
    model_validator,
)

from straynode.encode.spec import EncoderSpec
from straynode.gnn.spec import NetworkSpec
from straynode.llm.prices import Price
from straynode.llm.spec import LLMSpec

ShiftName = Literal[
    "concept-degree",
    "concept-word",
    "concept-time",
    "covariate-degree",
    "covariate-word",
    "covariate-time",
]
Selection = Literal["pagerank", "degree", "density", "featprop", "random", "entropy", "hybrid"]
Share = Annotated[float, Field(ge=0, le=1)]

_TRAINING = {"dropout": 0.5, "weight_decay": 5e-4, "select": "accuracy", "patience": 40}
NETWORKS: dict[str, dict[str, Any]] = {
    "gcn": _TRAINING | {"backbone": "gcn"},
    "mlp": _TRAINING | {"backbone": "mlp", "batch_norm": False},
}


class _Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )


class WordSpec(_Settings):
    words: Literal["tfidf", "word2vec"] = Field(description="How words become a vector.")
    terms: int | None = Field(
        default=None,
        gt=0,
        description="TF-IDF's vocabulary. By default the paper's size, or else 1,000.",
    )
    vectors: Path | None = Field(
        default=None,
        description="Word vectors in word2vec's format, binary if named `.bin` or `.bin.gz`. "
        "By default they are trained on the graph's own texts.",
    )


def _kind_of_encoder(value: Any) -> str:
    keys = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    return next((f"<{key}>" for key in ("words", "provider") if key in keys), "<model>")


Encoder = Annotated[
    Annotated[WordSpec, Tag("<words>")]
    | Annotated[LLMSpec, Tag("<provider>")]
    | Annotated[EncoderSpec, Tag("<model>")],
    Discriminator(_kind_of_encoder),
]

LLAMA = "huggyllama/llama-7b"
PAPER_ENCODERS: dict[str, WordSpec | LLMSpec | EncoderSpec] = {
    "tfidf": WordSpec(words="tfidf"),
    "word2vec": WordSpec(words="word2vec"),
    "deberta": EncoderSpec(model="microsoft/deberta-base", max_tokens=512),
    "llama": EncoderSpec(model=LLAMA, max_tokens=512),
    "sbert": EncoderSpec(model="sentence-transformers/all-MiniLM-L6-v2"),
    "e5": EncoderSpec(model="intfloat/e5-large-v2", prefix="query: ", max_tokens=512),
    "ada": LLMSpec(provider="openai", model="text-embedding-ada-002"),
}


class Recording(_Settings):
    file: Path = Field(description="JSON Lines, with `id` and `response` on each line.")
    aliases: dict[str, str] = Field(
        default={}, description="Other words for a class: `{ML: Machine Learning}`."
    )
    price: Price | None = Field(default=None, description="Turns the lines' `usage` into dollars.")


class QuestionSpec(_Settings):
    words: int = Field(
        default=300, gt=0, description="Most words of a node's text that an LLM is shown."
    )
    reply_words: int = Field(
        default=120,
        ge=10,
        description="Most words of an explanation, a summary or a node's glossary.",
    )
    terms: int = Field(default=5, gt=0, description="Most technical terms that KEA asks for.")
    examples: int = Field(default=3, gt=0, description="Training nodes in a few-shot prompt.")
    neighbours: int = Field(
        default=10, gt=0, description="Nodes within two hops that are summarised."
    )
    neighbour_words: int = Field(
        default=200, gt=0, description="Most words shown of each of those."
    )


class AnnotatorSpec(_Settings):
    llmgnn_selection: Selection = Field(
        default="pagerank", description="How LLMGNN chooses its nodes."
    )
    llmgnn_per_class: int = Field(
        default=20, gt=0, description="LLMGNN annotates so many nodes a class."
    )
    llmttt_selection: Selection = Field(
        default="hybrid", description="How LLMTTT chooses its nodes."
    )
    llmttt_share: float = Field(
        default=0.1,
        gt=0,
        le=1,
        description="The share of the OOD test nodes that LLMTTT annotates.",
    )
    llmttt_learning_rate: float = Field(
        default=3e-4, gt=0, description="Adam's step size in both stages."
    )
    filtered_share: float = Field(
        default=0.2, ge=0, lt=1, description="The share of annotations that the post-filter drops."
    )


class StudySpec(_Settings):
    datasets: list[str] = Field(
        default=[], description="Those of `shift.datasets` to study; empty is all."
    )
    shifts: list[ShiftName] = Field(
        default=["concept-degree"], min_length=1, description="Its shifts."
    )
    selections: list[Selection] = Field(
        default=["random", "density", "pagerank", "entropy", "hybrid"],
        min_length=1,
        description="The ways of choosing nodes to compare.",
    )
    accuracies: list[Share] = Field(
        default=[0.5, 0.75, 1.0],
        min_length=1,
        description="Shares of the true labels left unchanged.",
    )


class InstructSpec(_Settings):
    model: str = Field(default=LLAMA, description="The causal language model to tune.")
    revision: str = Field(default="main", description="Branch, tag or commit of the model.")
    modules: list[str] = Field(
        default=["q_proj", "k_proj", "v_proj", "o_proj", "lm_head"],
        description="Layers that LoRA adapts.",
    )
    rank: int = Field(default=16, gt=0, description="LoRA's rank, and its alpha.")
    epochs: int = Field(default=2, gt=0, description="Passes over the training nodes.")
    prompts: int = Field(
        default=4, gt=0, description="Prompts drawn for each training node in a pass."
    )
    link_share: Share = Field(default=0.25, description="Link prompts added for each of those.")
    max_tokens: int = Field(
        default=512, gt=0, description="Neighbours are added up to this length."
    )
    words: int = Field(default=150, gt=0, description="Most words of the centre node's text.")
    learning_rate: float = Field(default=8e-5, gt=0, description="Peak learning rate of AdamW.")
    batch_size: int = Field(default=4, gt=0, description="Prompts a forward pass.")
    accumulation: int = Field(default=8, gt=0, description="Forward passes an optimiser step.")


class Shift(_Settings):
    datasets: list[str] = Field(min_length=1, description="Data sets to run on.")
    llms: list[str] = Field(
        default=[], description="Entries of `llms` or of `shift.answers` to ask. No other is used."
    )
    shifts: list[ShiftName] = Field(
        default=["concept-degree"],
        min_length=1,
        description="`concept-` or `covariate-`, then `degree`, `word` or `time`.",
    )
    methods: list[str] = Field(
        default=["gcn-sbert", "multiview"], min_length=1, description="Classifiers, by name."
    )
    seeds: list[NonNegativeInt] = Field(
        default=[0], min_length=1, description="One split for each."
    )
    test_sample: PositiveInt | tuple[NonNegativeInt, PositiveInt] | None = Field(
        default=None,
        description="LLM predictors classify only so many nodes of each test set. A pair, such as "
        "`[0, 200]`, is for the ID and the OOD set.",
    )
    graph_sample: int | None = Field(
        default=None, gt=0, description="Cut each graph to so many nodes, for a cheap trial."
    )
    encoders: dict[str, Encoder] = Field(
        default={},
        description="Encoders by name, for `gcn-NAME` and `mlp-NAME`: a Hugging Face `model`, "
        "a hosted `provider` and `model`, or `words`. One may replace a built-in entry.",
    )
    text_encoder: str = Field(default="e5", description="The Hugging Face encoder of TAPE and KEA.")
    answers: dict[str, dict[str, Recording]] = Field(
        default={},
        description="Recorded answers: under a name for `shift.llms`, a file for each data set.",
    )
    gcn: NetworkSpec = Field(
        default=NetworkSpec(**NETWORKS["gcn"]), description="The `gcn-` network."
    )
    mlp: NetworkSpec = Field(
        default=NetworkSpec(**NETWORKS["mlp"]), description="The `mlp-` network."
    )
    questions: QuestionSpec = Field(
        default=QuestionSpec(), description="The sizes of prompts and replies."
    )
    annotators: AnnotatorSpec = Field(default=AnnotatorSpec(), description="LLMGNN and LLMTTT.")
    study: StudySpec | None = Field(
        default=None,
        description="Also study node selection and annotation accuracy, with true labels.",
    )
    instructglm: InstructSpec = Field(
        default=InstructSpec(), description="The model that InstructGLM tunes."
    )

    @field_validator("gcn", "mlp", mode="before")
    @classmethod
    def _keep_other_defaults(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given, dict):
            return given
        if given.get("backbone", info.field_name) != info.field_name:
            raise ValueError(f"the backbone must stay {info.field_name}")
        return NETWORKS[str(info.field_name)] | given

    @model_validator(mode="after")
    def _names_are_defined(self) -> Self:
        for name in (self.text_encoder, "sbert"):
            if not isinstance(self.all_encoders.get(name), EncoderSpec):
                raise ValueError(f"the encoder {name!r} must be a Hugging Face model")
        if self.study and (others := set(self.study.datasets) - set(self.datasets)):
            raise ValueError(f"study.datasets has {min(others)!r}, which `datasets` lacks")
        return self

    @property
    def all_encoders(self) -> dict[str, WordSpec | LLMSpec | EncoderSpec]:
        return PAPER_ENCODERS | self.encoders
