"""The `flag` section of the config, which `straynode detect` writes for you."""

import math
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

SUBFOLDER, DESCRIPTION = "detector", "detector.json"
# The rule's outputs in `out`. The detector is none: when a job fails, Snakemake copies its earlier
# outputs back, in place and one by one.
PUBLISHED = ("flags.csv", "flags.parquet", "groups.csv", "report.html", "summary.txt")


class Rate(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    false_alarm_rate: float = Field(
        default=0.05,
        ge=1e-6,
        lt=1,
        description="Share of the known-class nodes that may be flagged.",
    )
    fdr: float | None = Field(
        default=None,
        ge=1e-6,
        lt=1,
        description="Share of the flags that may be false. It replaces `false_alarm_rate`.",
    )

    @property
    def level(self) -> float:
        return self.fdr or self.false_alarm_rate

    @property
    def held_out_needed(self) -> int:
        """With n held-out nodes, no p-value is below 1 / (n + 1)."""
        return math.ceil(round(1 / self.level, 6)) - 1

    def __str__(self) -> str:
        kind = "false-discovery" if self.fdr else "false-alarm"
        return f"a {kind} rate of {100 * self.level:g}%"


class FlagSpec(Rate):
    dataset: str = Field(description="The data set whose unlabelled nodes are judged.")
    method: str = Field(default="blend", description="The detector, by name or by import path.")
    llm: str | None = Field(
        default=None, description="An LLM that writes outliers and names groups."
    )
    seed: NonNegativeInt = Field(
        default=0, description="Seeds the folds, the fits and every sample."
    )
    out: Path = Field(
        default=Path("results/flags"), description="The folder for flags and the report."
    )

    @property
    def rate(self) -> Rate:
        return Rate(false_alarm_rate=self.false_alarm_rate, fdr=self.fdr)
