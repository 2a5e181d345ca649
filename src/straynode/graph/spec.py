"""How to read a nodes table and an edges table."""

import codecs

from pydantic import BaseModel, ConfigDict, Field, field_validator


class TableOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    id_column: str = Field(
        default="id", description="The column of node ids, which are read as text."
    )
    text_columns: list[str] = Field(
        default=["text"],
        min_length=1,
        description="The columns of a node's text; several are joined.",
    )
    label_column: str = Field(
        default="label", description="The column of classes; empty is unlabelled."
    )
    year_column: str | None = Field(
        default="year",
        description="The column of years. `year` may be absent; null reads no years.",
    )
    source_column: str = Field(
        default="source", description="The column of each edge's first node."
    )
    target_column: str = Field(
        default="target", description="The column of each edge's second node."
    )
    drop_missing_edges: bool = Field(
        default=False,
        description="Drop and count edges to ids that no node has, instead of stopping.",
    )
    encoding: str = Field(
        default="utf-8",
        description="Of the text files. Excel's plain CSV is `cp1252` in Western Europe and the "
        "Americas, and its Unicode Text is `utf-16`.",
    )
    quotes: bool = Field(
        default=True,
        description='False if `"` is an ordinary character, and never encloses a field.',
    )

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, name: str) -> str:
        try:
            "".encode(name)
        except LookupError:
            raise ValueError(f"{name!r} is not a text encoding; try cp1252 or utf-16") from None
        return codecs.lookup(name).name
