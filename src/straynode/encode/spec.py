"""Which model turns text into vectors."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
# The default model's own limit, and the one for a model that states none.
DEFAULT_TOKENS = 256


class EncoderSpec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    model: str = Field(
        default=DEFAULT_MODEL,
        description="A Hugging Face encoder or decoder, or a folder that holds one. If none is "
        "named, `detect` and `flag` choose one for the texts' language.",
    )
    revision: str = Field(default="main", description="Branch, tag or commit of the model.")
    prefix: str | None = Field(
        default=None,
        description="Put before every text, in place of the model's default prompt. "
        "E5 models want `query: `.",
    )
    max_tokens: int | None = Field(
        default=None,
        gt=0,
        description="Longer texts are cut to this. By default it is a sentence-transformers "
        f"model's own limit, and {DEFAULT_TOKENS} for any other.",
    )
    pooling: Literal["model", "mean"] = Field(
        default="model",
        description="`model` follows a sentence-transformers model's own settings and layers. "
        "`mean` ignores them all, and averages the last hidden states.",
    )
    precision: Literal["auto", "int8", "float"] = Field(
        default="auto",
        description="`int8` is over twice as fast on a CPU, and is for BERT models. With `auto`, "
        "`detect` and `flag` take it where there is no GPU, and `detection` and `shift` never do.",
    )

    @property
    def is_named(self) -> bool:
        """If not, `detect` chooses the model by the texts' language."""
        return bool({"model", "revision"} & self.model_fields_set)

    def at(self, precision: Literal["int8", "float"]) -> Self:
        return self.model_copy(update={"precision": precision})


def encoder_of_format_1(section: Mapping[str, Any]) -> EncoderSpec:
    """The encoder of a detector saved in format 1, whose vectors were mean-pooled by any model."""
    spec = EncoderSpec(**{"pooling": "mean", **section}, precision="float")
    as_default = EncoderSpec(
        prefix="", max_tokens=DEFAULT_TOKENS, pooling="mean", precision="float"
    )
    return EncoderSpec(precision="float") if spec == as_default else spec
