"""The shape of a graph network, and how it is trained."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

DGL_BACKBONES = ("sage", "gat")
DECAY, DECAY_WITHOUT_NORM = 0.3, 0.0005

Selection = Literal["loss", "accuracy", "last"]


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
    momentum: float = Field(
        0.1, gt=0, le=1, description="Weight of the latest epoch in batch norm's statistics."
    )
    dropout: float = Field(0.0, ge=0, lt=1, description="Dropout after each hidden layer.")
    epochs: int = Field(200, gt=0, description="Optimiser steps.")
    learning_rate: float = Field(0.01, gt=0, description="Adam's step size.")
    weight_decay: float = Field(0.01, ge=0, description="L2 penalty on every weight.")
    select: Selection = Field(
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


def _described(name: str) -> str | None:
    return NetworkSpec.model_fields[name].description


class ClassifierSpec(NetworkSpec):
    """The detectors' network, with the defaults that found the most on development splits."""

    momentum: float = Field(1.0, gt=0, le=1, description=_described("momentum"))
    epochs: int = Field(100, gt=0, description=_described("epochs"))
    learning_rate: float = Field(0.002, gt=0, description=_described("learning_rate"))
    weight_decay: float | None = Field(  # type: ignore[assignment]
        None,
        ge=0,
        description=f"L2 penalty on every weight. By default {DECAY} over the square root of the "
        f"number of known classes, or {DECAY_WITHOUT_NORM} without batch norm.",
    )
    select: Selection = Field(
        "last",
        description="`last` trains on all labels. `loss` and `accuracy` train on half, and keep "
        "the epoch that is best on the other half.",
    )

    def for_classes(self, classes: int) -> NetworkSpec:
        """Each of many classes pulls less on the weights, so the decay must pull less too."""
        default = DECAY / classes**0.5 if self.batch_norm else DECAY_WITHOUT_NORM
        decay = default if self.weight_decay is None else self.weight_decay
        return NetworkSpec(**self.model_dump() | {"weight_decay": decay})
