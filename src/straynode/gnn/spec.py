"""The shape of a graph network, and how it is trained."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

DGL_BACKBONES = ("sage", "gat")


class NetworkSpec(BaseModel):
    """The defaults are those of GNNSAFE (Wu et al., 2023)."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    backbone: Literal["gcn", "sage", "gat", "mlp"] = Field(
        "gcn", description="`sage` and `gat` need DGL and run on the CPU; `mlp` ignores edges."
    )
    layers: int = Field(2, ge=2, description="Number of layers, the output layer included.")
    hidden: int = Field(64, gt=0, description="Width of each hidden layer.")
    heads: int = Field(2, gt=0, description="Attention heads of `gat`; they share the width.")
    batch_norm: bool = Field(True, description="Normalise each hidden layer before its ReLU.")
    dropout: float = Field(0.0, ge=0, lt=1, description="Dropout after each hidden layer.")
    epochs: int = Field(200, gt=0, description="Optimiser steps.")
    learning_rate: float = Field(0.01, gt=0, description="Adam's step size.")
    weight_decay: float = Field(0.01, ge=0, description="L2 penalty on every weight.")
    select: Literal["loss", "accuracy", "last"] = Field(
        "loss", description="Keep the epoch with the best validation loss or accuracy, or the last."
    )
    patience: int | None = Field(
        None, gt=0, description="Stop after this many epochs without a better validation result."
    )
    full_batch_nodes: int = Field(
        500_000, ge=0, description="Graphs with more nodes are trained with neighbour sampling."
    )
    batch_size: int = Field(4096, ge=2, description="Training nodes per step, when sampling.")
    fanout: int = Field(10, gt=0, description="Neighbours per node and hop, when sampling.")

    @model_validator(mode="after")
    def _heads_share_the_width(self) -> Self:
        if self.backbone == "gat" and self.hidden % self.heads:
            raise ValueError(f"hidden ({self.hidden}) must be a multiple of heads ({self.heads})")
        return self
