"""The `outliers` section of the config. Names in brackets are the LLMGuard paper's."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

# The JSON Schema of a link's strength.
STRENGTH = {"type": "integer", "enum": [1, 2, 3, 4, 5]}
# What the strengths mean, in every prompt that asks for them.
SCALE = (
    "1 unrelated, 2 the same broad field, 3 a shared problem, object or method, "
    "4 the same problem and method, 5 built directly on it"
)


class TuningSpec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    model: str = Field(
        default="HuggingFaceTB/SmolLM2-135M-Instruct",
        description="The causal language model whose embeddings feed the edge predictors.",
    )
    revision: str = Field(default="main", description="Branch, tag or commit of the model.")
    max_tokens: int = Field(
        default=96, gt=0, description="Tokens of each text that the model reads."
    )
    epochs: int = Field(
        default=2, ge=0, description="Passes of LoRA tuning; 0 leaves the model untuned."
    )
    rank: int = Field(default=8, gt=0, description="LoRA rank.")
    learning_rate: float = Field(default=1e-3, gt=0, description="Peak learning rate of AdamW.")
    batch_size: int = Field(default=8, gt=0, description="Texts a step.")


class OutlierSpec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    categories_per_class: int = Field(
        default=3, gt=0, description="Categories for each known class (K)."
    )
    hard: bool = Field(
        default=True, description="False asks for unrelated categories and shows the LLM no node."
    )
    share: float = Field(default=0.2, gt=0, description="Outliers as a share of the known nodes.")
    limit: int = Field(
        default=60, gt=0, description="Most outliers to synthesize, whatever `share` says."
    )
    subgraph_size: int = Field(
        default=5, ge=0, description="Nodes within two hops of the anchor that are shown beside it."
    )
    words: int = Field(
        default=50,
        gt=0,
        description="Most words of an outlier, and of its anchor as the LLM sees it.",
    )
    tries: int | None = Field(
        default=None,
        gt=0,
        description="Most texts to ask for an outlier, until one is sound. By default 3 from a "
        "model on this machine, and 1 from a server.",
    )
    neighbours: int = Field(
        default=5, ge=0, description="Earlier outliers rated against a new one (L)."
    )
    one_call_per_pair: bool = Field(
        default=False, description="Rate each of those pairs in its own call, as the paper does."
    )
    eta: int = Field(
        default=3, ge=1, le=5, description="Lowest strength, of 1 to 5, that makes an edge."
    )
    candidates: int = Field(
        default=10,
        gt=0,
        description="Nearest real nodes, and nearest outliers, that may gain an edge.",
    )
    completion: Literal["predictors", "llm", "none"] = Field(
        default="predictors",
        description="Who judges the candidates: the two MLPs, the LLM, or nobody.",
    )
    tuning: TuningSpec = Field(default=TuningSpec(), description="The encoder that is tuned.")
