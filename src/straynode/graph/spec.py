"""How to read a nodes table and an edges table."""

import codecs
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator


class TableOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    id_column: str = Field(
        default="id", description="The column of node ids, which are read as text."
    )
    text_columns: list[str] = Field(
        default=["text"],
        min_length=1,
        description="The columns of a node's text; several are joined.",
    )
    label_column: str = Field(
        default="label",
        description="The column of classes, in which empty is unlabelled. `''` reads no labels.",
    )
    missing_labels: list[str] = Field(
        default=[], description="Labels that mean no label, beside those that plainly do."
    )
    keep_labels: list[str] = Field(
        default=[],
        description="Labels that are classes, though they look like no label: `NA`, say.",
    )
    time_column: str | bool = Field(
        default=True,
        description="The column of dates or years. True takes `year` or `time`, if there is one "
        "that can be read; false takes none. `year_column` is another name for this key.",
    )
    day_first: bool | None = Field(
        default=None,
        description="Whether 01/02/2024 is in February. Null goes by the column's other dates.",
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
    encoding: str | None = Field(
        default=None, description="Of the text files, such as `cp1252`. Null detects each file's."
    )
    quotes: bool | None = Field(
        default=None,
        description='Whether `"` encloses fields. Null says yes, unless the lines show otherwise.',
    )

    @model_validator(mode="before")
    @classmethod
    def _accept_year_column(cls, values: Any) -> Any:
        """Config files and saved detectors have this key, in which `year` may be absent."""
        if not isinstance(values, dict) or "year_column" not in values:
            return values
        name = values["year_column"]
        others = {key: value for key, value in values.items() if key != "year_column"}
        return others | {"time_column": name == "year" or name or False}

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, name: str | None) -> str | None:
        if name is None:
            return None
        try:
            "".encode(name)
        except LookupError:
            raise ValueError(f"{name!r} is not a text encoding; try cp1252 or utf-16") from None
        return codecs.lookup(name).name
