"""Which model turns text into vectors."""

from pydantic import BaseModel, ConfigDict, Field


class EncoderSpec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    model: str = Field(
        default="sentence-transformers/all-MiniLM-L6-v2",
        description="A Hugging Face encoder or decoder, or a folder that holds one.",
    )
    revision: str = Field(default="main", description="Branch, tag or commit of the model.")
    prefix: str = Field(default="", description="Put before every text; E5 models want `query: `.")
    max_tokens: int = Field(default=256, gt=0, description="Longer texts are cut to this.")
