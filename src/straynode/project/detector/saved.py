"""A fitted detector that scores new nodes, and the folder that it is saved as."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np

from straynode.detect.algorithm import Algorithm
from straynode.detect.fitting import Fitted, Reviewed, fit_detector
from straynode.detect.folds import NO_NODES, held_out_for
from straynode.detect.groups import Group
from straynode.detect.origin import check_origin
from straynode.detect.packing import pack, unpack
from straynode.detect.spec import DESCRIPTION, SUBFOLDER, Rate
from straynode.detect.task import Outliers
from straynode.encode.rows import is_large
from straynode.errors import InputError
from straynode.files import Arrays, read_arrays, read_json, write_arrays, write_json
from straynode.graph.model import Graph
from straynode.graph.spec import TableOptions
from straynode.graph.stored import read_mapping
from straynode.privacy import Privacy
from straynode.project.detector.labelled import Labelled
from straynode.project.detector.newcomers import Judge
from straynode.project.detector.reading import Reading
from straynode.project.detector.review import Review, as_frame, group_nodes, review
from straynode.store.versions import new_version, read_version

# Raise this when the files, or what a built-in detector keeps in its state, change meaning.
FORMAT = 2
LABELLED = "labelled.safetensors"


@dataclass(frozen=True, eq=False)
class SavedDetector:
    """`table` is how the graph was read, and `checks` what was counted then.

    `groups` are of the nodes flagged at `rate`. `outliers` and their `anchors` are kept for refits.
    The graph's texts are as `reading` left them, and `originals` has those that it changed, by id.
    `privacy` is that of the files which the texts came from. A large graph's `labelled` is saved
    too, since making it would read from all over the graph.
    """

    graph: Graph
    features: np.ndarray
    checks: dict[str, Any]
    table: TableOptions
    reading: Reading
    method: str
    algorithm: Algorithm
    fitted: Fitted
    rate: Rate
    groups: list[Group]
    outliers: Outliers | None = None
    anchors: np.ndarray = field(default_factory=NO_NODES.copy)
    originals: Mapping[str, str] = field(default_factory=dict)
    privacy: Privacy = field(default_factory=Privacy)
    labelled: Labelled | None = None

    def review(self) -> Review:
        """The graph's own unlabelled nodes."""
        return review(self.graph, self.features, self.fitted, self.rate, self.groups)

    def at_rate(self, rate: Rate) -> Self:
        self.fitted.check_rate(rate)
        groups = group_nodes(self.graph, self.features, self.fitted, rate)
        return replace(self, rate=rate, groups=groups)

    def refit(
        self,
        graph: Graph,
        features: np.ndarray,
        reviewed: Reviewed,
        earlier: list[Group],
        last_number: int,
    ) -> Self:
        """The same algorithm, on a graph that has other labels, and perhaps more nodes at its end.

        The `earlier` groups keep their numbers and names, and new ones count on from `last_number`.
        """
        outliers = self.outliers
        if outliers:
            moved = outliers.edges + (outliers.edges >= len(self.graph)) * (
                len(graph) - len(self.graph)
            )
            outliers = replace(outliers, edges=moved)
        whole = self.algorithm.task(graph, features, outliers)
        held_out = held_out_for(self.rate)
        fitted = fit_detector(
            self.algorithm, whole, held_out=held_out, anchors=self.anchors, reviewed=reviewed
        )
        groups = group_nodes(graph, features, fitted, self.rate, earlier, last_number)
        return replace(
            self,
            graph=graph,
            features=features,
            fitted=fitted,
            groups=groups,
            outliers=outliers,
            labelled=None,
        )

    def original_text(self, node: int) -> str:
        return self.originals.get(self.graph.ids[node], self.graph.texts[node])

    def read(
        self, texts: list[str], cache: Path | None = None, own: np.ndarray | None = None
    ) -> tuple[list[str], np.ndarray]:
        """New texts, cleaned as the graph's were, and their vectors."""
        return self._checked_reading.read(texts, self.features.shape[1], cache, own)

    def count_old(self, extended: Graph) -> int:
        """How many nodes of `extended` are the saved graph's. They come before the new ones."""
        position = self.graph.position
        return next(
            (at for at, id_ in enumerate(extended.ids) if id_ not in position), len(extended)
        )

    def score(
        self, extended: Graph, rate: Rate, cache: Path | None = None, own: np.ndarray | None = None
    ) -> Review:
        """Review the new nodes of `extended`, whose other nodes are some or all of the saved ones.

        `own` holds the new nodes' vectors, if the detector was fitted on the user's.
        """
        flags = as_frame(self.columns(extended, rate, cache, own))
        return Review(flags, self.groups, rate, self.fitted.basis)

    def columns(
        self, extended: Graph, rate: Rate, cache: Path | None = None, own: np.ndarray | None = None
    ) -> Arrays:
        """What `score` makes its table of, in the nodes' order."""
        self.fitted.check_rate(rate)
        old = self.count_old(extended)
        texts, vectors = self.read(extended.texts[old:], cache, own)
        saved = [self.graph.position[id_] for id_ in extended.ids[:old]]
        nodes = np.append(saved, len(self.graph) + np.arange(len(texts))).astype(np.int64)
        ends = np.concatenate([extended.edges, extended.edges[:, ::-1]])
        rows, others = ends[ends[:, 0] >= old].T
        blank = np.array([own is None and not text.strip() for text in texts], bool)
        # As in the fit, a node with no text says nothing of its neighbours.
        kept = ~np.pad(blank, (old, 0))[others]
        arrivals = self.fitted.copies.arrivals(
            texts, vectors, rows[kept] - old, nodes[others[kept]]
        )
        return self._judge.flags(extended.ids[old:], arrivals, blank, rate, self.groups)

    @cached_property
    def _judge(self) -> Judge:
        return Judge(self.algorithm, self.graph, self.features, self.fitted, self.labelled)

    @cached_property
    def _checked_reading(self) -> Reading:
        self.reading.check_encoder(self.graph.texts[0], self.features[0])
        return self.reading

    def save(self, folder: Path) -> None:
        """Whenever this is cut short, `folder` holds the detector that it had, or this one."""
        if (folder / SUBFOLDER / DESCRIPTION).exists():
            raise InputError(f"{folder} has a detector in {SUBFOLDER}/: choose another folder")
        description = {
            "format": FORMAT,
            "straynode": version("straynode"),
            "method": self.method,
            "checks": self.checks,
            "recipe": asdict(self.algorithm),
            **self.reading.to_json(),
            "table": self.table.model_dump(),
            "rate": self.rate.model_dump(),
            "groups": list(map(vars, self.groups)),
        }
        pointer = folder / DESCRIPTION
        with self.privacy.kept_in(pointer), new_version(pointer, description) as files:
            self.graph.save(files)
            self.fitted.save(files)
            write_json(files / "originals.json", dict(self.originals), indent=None)
            arrays = {"features": self.features, "anchors": self.anchors}
            if outliers := self.outliers:
                write_json(files / "outliers.json", [outliers.texts, outliers.categories])
                arrays |= {"outliers": outliers.features, "outlier_edges": outliers.edges}
            write_arrays(files / "features.safetensors", arrays)
            if is_large(len(self.graph)):
                write_arrays(files / LABELLED, pack(self._judge.labelled))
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
                f"{folder} holds no saved detector: give the folder that `detect` wrote, or run "
                "`detect` again if you have restored only its project.db"
            )

        def accept(saved: dict[str, Any]) -> None:
            if saved["format"] not in range(1, FORMAT + 1):
                raise InputError(
                    f"{folder} was saved in format {saved['format']}, and this straynode reads "
                    f"up to {FORMAT}: install straynode {saved.get('straynode')}, or fit it again"
                )
            algorithm = saved["recipe"]
            check_origin(saved["method"], algorithm["module"], algorithm["fit_module"], method)

        try:
            return read_version(folder / DESCRIPTION, cls._read, accept)
        except (AttributeError, FileNotFoundError, KeyError, TypeError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"the detector in {folder} is damaged ({cause})") from error

    @classmethod
    def _read(cls, saved: dict[str, Any], files: Path) -> Self:
        graph, arrays = Graph.load(files, lazily=True), read_arrays(files / "features.safetensors")
        algorithm, rate, table = Algorithm(**saved["recipe"]), Rate(**saved["rate"]), saved["table"]
        groups, outliers = [Group(**fields) for fields in saved["groups"]], None
        originals: Mapping[str, str] = {}
        if saved["format"] == 1:
            from straynode.project.detector import format_1

            whole = algorithm.task(graph, arrays["features"])
            algorithm, fitted, outliers, anchors = format_1.upgraded(files, algorithm, whole, rate)
            groups, table = (
                format_1.with_members(groups, whole, fitted, rate),
                format_1.table(table),
            )
        else:
            fitted, originals = Fitted.load(files), read_mapping(files / "originals.json")
            anchors = arrays["anchors"]
            if "outliers" in arrays:
                texts, categories = read_json(files / "outliers.json")
                outliers = Outliers(texts, categories, arrays["outliers"], arrays["outlier_edges"])
        has_labelled = LABELLED in saved["checksums"]
        return cls(
            graph=graph,
            features=arrays["features"],
            checks=saved["checks"],
            table=TableOptions(**table),
            reading=Reading.from_json(saved),
            method=saved["method"],
            algorithm=algorithm,
            fitted=fitted,
            rate=rate,
            groups=groups,
            outliers=outliers,
            anchors=anchors,
            originals=originals,
            privacy=Privacy.of(files / name for name in saved["checksums"]),
            labelled=unpack(Labelled, read_arrays(files / LABELLED)) if has_labelled else None,
        )
