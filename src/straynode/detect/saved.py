"""A fitted detector that scores new nodes, and the folder that it is saved as."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from straynode.detect.crossfit import Model, Recipe, judge_new, pack_models, unpack_models
from straynode.detect.groups import Group, labelled_mean
from straynode.detect.origin import check_origin
from straynode.detect.reading import Reading
from straynode.detect.review import Review, review_new
from straynode.detect.spec import DESCRIPTION, SUBFOLDER, Rate
from straynode.errors import InputError
from straynode.files import read_arrays, read_json, write_arrays, write_json
from straynode.graph.model import Graph
from straynode.graph.spec import TableOptions
from straynode.privacy import Privacy
from straynode.store.versions import new_version, read_version

# Raise this when the files, or what a built-in detector keeps in its state, change meaning.
FORMAT = 2


@dataclass(frozen=True, eq=False)
class SavedDetector:
    """`table` is how the graph was read, and `checks` what was counted then.

    `verdicts` are on the graph's own unlabelled nodes, and `groups` of those flagged at `rate`.
    The graph's texts are as `reading` left them, and `originals` has those that it changed, by id.
    `privacy` is that of the files which the texts came from.
    """

    graph: Graph
    features: np.ndarray
    checks: dict[str, Any]
    table: TableOptions
    reading: Reading
    method: str
    recipe: Recipe
    models: list[Model]
    verdicts: pd.DataFrame
    rate: Rate
    groups: list[Group]
    originals: dict[str, str] = field(default_factory=dict)
    privacy: Privacy = field(default_factory=Privacy)

    @cached_property
    def _origin(self) -> np.ndarray:
        return labelled_mean(self.graph, self.features)

    def check_rate(self, rate: Rate) -> None:
        if (held := sum(len(fold.held) for fold, _ in self.models)) < rate.held_out_needed:
            raise InputError(
                f"{rate} needs at least {rate.held_out_needed:,} held-out labelled nodes, and the "
                f"detector has {held:,}: fit it again at that rate, or allow a higher one"
            )

    def original_text(self, node: int) -> str:
        return self.originals.get(self.graph.ids[node], self.graph.texts[node])

    def read(
        self, texts: list[str], cache: Path | None = None, own: np.ndarray | None = None
    ) -> tuple[list[str], np.ndarray]:
        """New texts, cleaned as the graph's were, and their vectors."""
        return self.reading.read(texts, (self.graph.texts[0], self.features[0]), cache, own)

    def score(
        self, extended: Graph, rate: Rate, cache: Path | None = None, own: np.ndarray | None = None
    ) -> Review:
        """Review the nodes that `extended` has after those of the saved graph.

        `own` holds their vectors, if the detector was fitted on the user's.
        """
        self.check_rate(rate)
        old = len(self.graph)
        texts, vectors = self.read(extended.texts[old:], cache, own)
        extended = replace(extended, texts=self.graph.texts + texts)
        features = np.concatenate([self.features, vectors])
        whole = self.recipe.task(extended, features)
        verdicts = judge_new(self.recipe, self.models, whole, old, rate.held_out_needed)
        seed = self.recipe.seed
        return review_new(extended, features, verdicts, rate, seed, self.groups, self._origin)

    def save(self, folder: Path) -> None:
        """Whenever this is cut short, `folder` holds the detector that it had, or this one."""
        if (folder / SUBFOLDER / DESCRIPTION).exists():
            raise InputError(f"{folder} has a detector in {SUBFOLDER}/: choose another folder")
        description = {
            "format": FORMAT,
            "straynode": version("straynode"),
            "method": self.method,
            "checks": self.checks,
            "recipe": asdict(self.recipe),
            **self.reading.to_json(),
            "table": self.table.model_dump(),
            "rate": self.rate.model_dump(),
            "groups": [asdict(group) for group in self.groups],
        }
        pointer = folder / DESCRIPTION
        with self.privacy.kept_in(pointer), new_version(pointer, description) as files:
            self.graph.save(files)
            write_json(files / "originals.json", self.originals, indent=None)
            self.verdicts.to_parquet(files / "verdicts.parquet")
            write_arrays(files / "features.safetensors", {"features": self.features})
            write_arrays(files / "models.safetensors", pack_models(self.models))
            self.privacy.restrict(files)

    @classmethod
    def load(cls, folder: Path, method: str | None = None) -> Self:
        """`folder` is the detector's own, or the one that `straynode detect` wrote.

        A plug-in's code is run only if `method` names it.
        """
        if (folder / SUBFOLDER / DESCRIPTION).is_file():
            folder = folder / SUBFOLDER
        if not (folder / DESCRIPTION).is_file():
            raise InputError(
                f"{folder} holds no saved detector: give the folder that `detect` wrote"
            )

        def accept(saved: dict[str, Any]) -> None:
            if saved["format"] not in range(1, FORMAT + 1):
                raise InputError(
                    f"{folder} was saved in format {saved['format']}, and this straynode reads "
                    f"up to {FORMAT}: install straynode {saved.get('straynode')}, or fit it again"
                )
            recipe = saved["recipe"]
            check_origin(saved["method"], recipe["module"], recipe["fit_module"], method)

        try:
            return read_version(folder / DESCRIPTION, cls._read, accept)
        except (AttributeError, FileNotFoundError, KeyError, TypeError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"the detector in {folder} is damaged ({cause})") from error

    @classmethod
    def _read(cls, saved: dict[str, Any], files: Path) -> Self:
        return cls(
            graph=Graph.load(files),
            features=read_arrays(files / "features.safetensors")["features"],
            checks=saved["checks"],
            method=saved["method"],
            verdicts=pd.read_parquet(files / "verdicts.parquet"),
            recipe=Recipe(**saved["recipe"]),
            models=unpack_models(read_arrays(files / "models.safetensors")),
            reading=Reading.from_json(saved),
            table=TableOptions(**saved["table"]),
            rate=Rate(**saved["rate"]),
            groups=[Group(**fields) for fields in saved["groups"]],
            originals={} if saved["format"] == 1 else read_json(files / "originals.json"),
            privacy=Privacy.of(files / name for name in saved["checksums"]),
        )
