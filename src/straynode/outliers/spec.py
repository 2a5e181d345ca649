"""The `outliers` section of the config. Names in brackets are the LLMGuard paper's."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class TuningSpec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    model: str = Field(
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        description="The causal language model whose embeddings feed the edge predictors.",
    )
    revision: str = Field("main", description="Branch, tag or commit of the model.")
    max_tokens: int = Field(96, gt=0, description="Tokens of each text that the model reads.")
    epochs: int = Field(2, ge=0, description="Passes of LoRA tuning; 0 leaves the model untuned.")
    rank: int = Field(8, gt=0, description="LoRA rank.")
    learning_rate: float = Field(1e-3, gt=0, description="Peak learning rate of AdamW.")
    batch_size: int = Field(8, gt=0, description="Texts a step.")


class OutlierSpec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    categories_per_class: int = Field(3, gt=0, description="Categories for each known class (K).")
    hard: bool = Field(
        True, description="False asks for unrelated categories and shows the LLM no node."
    )
    share: float = Field(0.2, gt=0, description="Outliers as a share of the known nodes.")
    limit: int = Field(48, gt=0, description="Most outliers to synthesize, whatever `share` says.")
    subgraph_size: int = Field(
        5, ge=0, description="Nodes within two hops of the anchor that are shown beside it."
    )
    words: int = Field(
        50, gt=0, description="Most words of an outlier, and of its anchor as the LLM sees it."
    )
    neighbours: int = Field(5, ge=0, description="Earlier outliers rated against a new one (L).")
    one_call_per_pair: bool = Field(
        False, description="Rate each of those pairs in its own call, as the paper does."
    )
    eta: int = Field(3, ge=1, le=5, description="Lowest strength, of 1 to 5, that makes an edge.")
    candidates: int = Field(
        10, gt=0, description="Nearest real nodes, and nearest outliers, that may gain an edge."
    )
    completion: Literal["predictors", "llm", "none"] = Field(
        "predictors", description="Who judges the candidates: the two MLPs, the LLM, or nobody."
    )
    tuning: TuningSpec = Field(TuningSpec(), description="The encoder that is tuned.")
