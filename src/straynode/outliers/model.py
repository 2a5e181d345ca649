"""A synthesized node."""

from dataclasses import asdict, dataclass
from pathlib import Path

from straynode.files import read_json, write_json


@dataclass(frozen=True)
class Outlier:
    """`strengths` are the LLM's, of 1 to 5, for the real nodes in `shown`, if it rated them."""

    category: str
    text: str
    anchor: int
    shown: list[int]
    strengths: list[int]


def save_outliers(outliers: list[Outlier], folder: Path) -> None:
    write_json(folder / "outliers.json", [asdict(outlier) for outlier in outliers])


def load_outliers(folder: Path) -> list[Outlier]:
    return [Outlier(**fields) for fields in read_json(folder / "outliers.json")]
