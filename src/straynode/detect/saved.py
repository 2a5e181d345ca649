"""A fitted detector that scores new nodes, and the folder that it is saved as."""

from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import pandas as pd

from straynode.detect.crossfit import Model, Recipe, judge_new, pack_models, unpack_models
from straynode.detect.groups import Group
from straynode.detect.review import Review, review
from straynode.detect.spec import DATA_FILES, DESCRIPTION, SUBFOLDER, Rate
from straynode.encode.spec import EncoderSpec
from straynode.encode.texts import embed_texts
from straynode.errors import InputError
from straynode.files import atomic, read_arrays, read_json, write_arrays, write_json
from straynode.fingerprint import hash_file
from straynode.graph.model import Graph
from straynode.graph.spec import TableOptions

# Raise this when the files, or what a built-in detector keeps in its state, change meaning.
FORMAT = 1
# Two precisions of one model agree far better than this, and two models far worse.
SAME_ENCODER = 0.98


@dataclass(frozen=True, eq=False)
class SavedDetector:
    """`table` is how the graph was read, and `checks` what was counted then.

    `verdicts` are on the graph's own unlabelled nodes, and `groups` of those flagged at `rate`.
    """

    graph: Graph
    features: np.ndarray
    checks: dict[str, Any]
    table: TableOptions
    encoder: EncoderSpec
    method: str
    recipe: Recipe
    models: list[Model]
    verdicts: pd.DataFrame
    rate: Rate
    groups: list[Group]

    def check_rate(self, rate: Rate) -> None:
        if (held := sum(len(fold.held) for fold, _ in self.models)) < rate.held_out_needed:
            raise InputError(
                f"{rate} needs at least {rate.held_out_needed:,} held-out labelled nodes, and the "
                f"detector has {held:,}: fit it again at that rate, or allow a higher one"
            )

    def score(self, extended: Graph, rate: Rate, cache: Path | None = None) -> Review:
        """Review the nodes that `extended` has after those of the saved graph."""
        self.check_rate(rate)
        old = len(self.graph)
        features = np.concatenate([self.features, self._embed(extended.texts[old:], cache)])
        whole = self.recipe.task(extended, features)
        verdicts = judge_new(self.recipe, self.models, whole, old, rate.held_out_needed)
        return review(extended, features, verdicts, rate, self.recipe.seed, self.groups)

    def save(self, folder: Path) -> None:
        if (folder / SUBFOLDER / DESCRIPTION).exists():
            raise InputError(f"{folder} has a detector in {SUBFOLDER}/: choose another folder")
        taken = [name for name in DATA_FILES if (folder / name).exists()]
        if taken and not (folder / DESCRIPTION).exists():
            raise InputError(f"{folder / taken[0]} would be overwritten: choose another folder")
        self.graph.save(folder)
        with atomic(folder / "verdicts.parquet") as scratch:
            self.verdicts.to_parquet(scratch)
        write_arrays(folder / "features.safetensors", {"features": self.features})
        write_arrays(folder / "models.safetensors", pack_models(self.models))
        local = Path(self.encoder.model)
        model = str(local.resolve()) if local.is_dir() else self.encoder.model
        description = {
            "format": FORMAT,
            "straynode": version("straynode"),
            "method": self.method,
            "checks": self.checks,
            "recipe": asdict(self.recipe),
            "encoder": self.encoder.model_dump() | {"model": model},
            "table": self.table.model_dump(),
            "rate": self.rate.model_dump(),
            "groups": [asdict(group) for group in self.groups],
            "checksums": {name: hash_file(folder / name) for name in DATA_FILES},
        }
        write_json(folder / DESCRIPTION, description)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """`folder` is the detector's own, or the one that `straynode detect` wrote."""
        if (folder / SUBFOLDER / DESCRIPTION).is_file():
            folder = folder / SUBFOLDER
        if not (folder / DESCRIPTION).is_file():
            raise InputError(
                f"{folder} holds no saved detector: give the folder that `detect` wrote"
            )
        try:
            saved = read_json(folder / DESCRIPTION)
            if saved["format"] != FORMAT:
                raise InputError(
                    f"{folder} was saved in format {saved['format']}, and this straynode reads "
                    f"format {FORMAT}: install straynode {saved.get('straynode')}, or fit it again"
                )
            for name in DATA_FILES:
                if hash_file(folder / name) != saved["checksums"][name]:
                    raise ValueError(f"{name} has changed")
            return cls(
                graph=Graph.load(folder),
                features=read_arrays(folder / "features.safetensors")["features"],
                checks=saved["checks"],
                method=saved["method"],
                verdicts=pd.read_parquet(folder / "verdicts.parquet"),
                recipe=Recipe(**saved["recipe"]),
                models=unpack_models(read_arrays(folder / "models.safetensors")),
                encoder=EncoderSpec(**saved["encoder"]),
                table=TableOptions(**saved["table"]),
                rate=Rate(**saved["rate"]),
                groups=[Group(**fields) for fields in saved["groups"]],
            )
        except (FileNotFoundError, KeyError, TypeError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"the detector in {folder} is damaged ({cause})") from error

    def _embed(self, texts: list[str], cache: Path | None) -> np.ndarray:
        """One saved text goes along, to show that the encoder is still the same."""
        vectors, saved = embed([self.graph.texts[0], *texts], self.encoder, cache), self.features[0]
        if vectors[0].shape != saved.shape or vectors[0] @ saved < SAME_ENCODER:
            raise InputError(
                f"the encoder {self.encoder.model} has changed since the detector was fitted: "
                "restore it, or fit the detector again"
            )
        return vectors[1:]


def embed(texts: list[str], encoder: EncoderSpec, cache: Path | None) -> np.ndarray:
    """With no `cache`, nothing is left on disk."""
    with TemporaryDirectory() as scratch:
        return embed_texts(texts, encoder, cache or Path(scratch))
