"""A case is one thing to run, such as a method on a data set with a seed.

Rules ask it where other workflows ask their wildcards, so renaming a data set changes no path.
"""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from straynode.config import Config, Dataset, Role
from straynode.graph.catalog import CATALOG, Source
from straynode.llm.spec import LLMSpec

# In a results table, for a run that has no LLM or no outliers.
NONE = "none"
BYTES_A_NODE = 1500


@dataclass(frozen=True, eq=False)
class Case:
    """What every rule may ask. `Run`, `Flagging` and `ShiftRun` add what their own rules ask."""

    config: Config
    dataset: str = ""
    llm: str = NONE
    seed: int = 0
    encoder_name: str = field(default="encoder", kw_only=True)

    @cached_property
    def data(self) -> Dataset:
        return self.config.dataset(self.dataset)

    @property
    def source(self) -> Source | None:
        """Of a built-in data set."""
        return CATALOG[self.data.source] if self.data.source else None

    @property
    def downloads(self) -> list[dict[str, Any]]:
        return [vars(item) for item in self.source.downloads] if self.source else []

    @property
    def megabytes(self) -> float:
        if self.source:
            return self.source.nodes * BYTES_A_NODE / 1e6
        files = (self.data.nodes, self.data.edges, self.own_embeddings)
        return sum(path.stat().st_size for path in set(files) if path and path.is_file()) / 1e6

    @property
    def is_flagging(self) -> bool:
        """Whether the graph is a user's to flag nodes in, and not one to measure methods on."""
        return False

    @property
    def own_embeddings(self) -> Path | None:
        return self.data.own_embeddings if self.is_flagging else None

    @property
    def graph_sample(self) -> int | None:
        return None

    @property
    def encoder(self) -> Any:
        return self.config.encoder

    @property
    def predicts_edges(self) -> bool:
        return self.config.outliers.completion == "predictors"

    @property
    def asks_about_edges(self) -> bool:
        return self.config.outliers.completion == "llm"

    @property
    def rates_by_encoder(self) -> bool:
        return self.config.rates_by_encoder(self.llm)

    @property
    def known_class_names(self) -> dict[str, str]:
        names, known = self.data.class_names, None if self.is_flagging else self.data.known
        return {name: names[name] for name in known or names if name in names}

    def llm_for(self, role: Role) -> LLMSpec | None:
        return self.config.llm(self.llm, role)
