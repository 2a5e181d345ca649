"""The one function that fits a detector to a user's graph, and what it yields."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from straynode.detect import crossfit
from straynode.detect.algorithm import BLEND, Algorithm
from straynode.detect.basis import AUDITED, UNCALIBRATED, Basis
from straynode.detect.blend.detector import Learning
from straynode.detect.calibration import FEWEST_AUDITED, Calibration
from straynode.detect.copies import Copies, node_keys
from straynode.detect.findings import at_places, findings_of, guessed
from straynode.detect.folds import ENOUGH_HELD_OUT, NO_NODES, can_calibrate, deal_folds
from straynode.detect.look_alikes import LookAlikes
from straynode.detect.packing import pack, unpack, within
from straynode.detect.spec import Rate
from straynode.detect.task import Task
from straynode.encode import rows
from straynode.errors import InputError
from straynode.files import Arrays, read_arrays, read_json, write_arrays, write_json
from straynode.graph.model import UNLABELLED

# This many unlabelled nodes, the crowd, are kept to rank others against, or more for a lower rate.
CROWD = 4_000
# `blend` fits quickly, so it holds out a tenth of the labels at a time in a graph of any size.
BLEND_PARTS = 10


@dataclass(frozen=True, eq=False)
class Reviewed:
    """Nodes that did not get their labels along with the rest.

    `picked` ones train but never calibrate. `audited` ones were drawn at random, and do both.
    `strays` have no label, and are known to be of no class.
    """

    picked: np.ndarray = field(default_factory=NO_NODES.copy)
    audited: np.ndarray = field(default_factory=NO_NODES.copy)
    strays: np.ndarray = field(default_factory=NO_NODES.copy)


@dataclass(frozen=True, eq=False)
class Fitted:
    """`findings` has a row for each unlabelled node. `models` know one node of each of `copies`.

    With too few labels there is no `calibration`, and no finding has a p-value.
    """

    copies: Copies
    findings: pd.DataFrame
    basis: Basis
    calibration: Calibration | None
    models: Arrays

    @property
    def points(self) -> rows.Matrix | None:
        """On a large graph, `blend`'s vectors of meaning and words, for one of each of `copies`."""
        return self._in_bytes("ground/index/directions")

    @property
    def surroundings(self) -> rows.Matrix | None:
        """Likewise, what the texts around each of them are about."""
        return self._in_bytes("ground/surroundings")

    def _in_bytes(self, name: str) -> rows.Matrix | None:
        return unpack(rows.Rows, arrays) if (arrays := within(self.models, name)) else None

    def check_rate(self, rate: Rate) -> None:
        """Refuse a rate that no node could reach. The default is always taken."""
        calibration = self.calibration
        if not calibration or rate == Rate() or calibration.smallest_p <= rate.level + 1e-12:
            return
        if calibration.uses_crowd:
            raise InputError(
                f"{rate} is out of reach: the labels are no random sample, so flags rest on the "
                "unlabelled nodes or on an audit, and those give no p-value below "
                f"{calibration.smallest_p:.2g}. Allow a higher rate"
            )
        raise InputError(
            f"{rate} needs at least {rate.held_out_needed:,} held-out labelled nodes, and the "
            f"detector has {calibration.known.shape[1]:,} different ones: fit it again at "
            "that rate, or allow a higher one"
        )

    def save(self, folder: Path) -> None:
        self.findings.to_parquet(folder / "findings.parquet")
        write_json(folder / "basis.json", asdict(self.basis))
        parts = {"copies": self.copies, "calibration": self.calibration, "models": self.models}
        write_arrays(folder / "fitted.safetensors", pack(parts))

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays = read_arrays(folder / "fitted.safetensors")
        calibration = within(arrays, "calibration")
        return cls(
            copies=unpack(Copies, within(arrays, "copies")),
            findings=pd.read_parquet(folder / "findings.parquet"),
            basis=Basis(**read_json(folder / "basis.json")),
            calibration=unpack(Calibration, calibration) if calibration else None,
            models=within(arrays, "models"),
        )


def fit_detector(
    algorithm: Algorithm,
    whole: Task,
    *,
    held_out: int = ENOUGH_HELD_OUT,
    anchors: np.ndarray = NO_NODES,
    reviewed: Reviewed | None = None,
) -> Fitted:
    """Merge copies, hold labels out, fit the method, and turn its scores into p-values.

    About `held_out` labels calibrate it, but no `anchors`, which outliers were written from.
    """
    copies, reviewed = Copies.among(whole.graph, whole.features), reviewed or Reviewed()
    graph, features = copies.once(whole.graph), rows.picked(whole.features, copies.originals)
    labels = graph.labels
    roles = reviewed.picked, reviewed.audited, reviewed.strays
    picked, audited, strays = map(copies.places_of, roles)
    fixed = np.union1d(picked, copies.places_of(anchors))
    # A verdict on one copy is a verdict on all, so an audited text may have been picked too.
    audited = np.setdiff1d(audited[labels[audited] != UNLABELLED], fixed)
    if not can_calibrate(labels):
        found = guessed(graph, features, features)
        return Fitted(copies, _unlabelled(found, copies, whole), Basis(UNCALIBRATED), None, {})

    keys, parts = node_keys(graph), BLEND_PARTS if algorithm.module == BLEND else None
    # Where nearly every label was picked, the crowd must calibrate, beside whatever is held out.
    only_picked = not can_calibrate(np.delete(labels, fixed))
    fixed = copies.places_of(anchors) if only_picked else fixed
    folds = deal_folds(
        labels, keys, algorithm.seed, held_out, fixed=fixed, first=audited, parts=parts
    )
    crowd = np.setdiff1d(np.flatnonzero(labels == UNLABELLED), strays)[: max(CROWD, held_out)]
    apart = np.concatenate([picked, audited, strays])
    if algorithm.module == BLEND:
        learning = Learning.of(graph, features, whole.outliers, **algorithm.fit_options)
        attempt = learning.attempt(folds, apart, crowd)
        del learning
    else:
        attempt = crossfit.attempt(algorithm, copies.task(whole), folds, apart, crowd)
    if only_picked and len(crowd):
        attempt = replace(attempt, sampling=attempt.sampling.from_the_queue())
    calibration = Calibration.of(attempt, labels, audited)
    kind = (
        AUDITED if np.isin(attempt.held, audited).sum() >= FEWEST_AUDITED else attempt.sampling.kind
    )
    found = findings_of(attempt.evidence, calibration, labels)
    found = LookAlikes.of(labels, whole.features, copies.originals).spared(found, features)
    basis = Basis(kind, attempt.sampling.differences)
    return Fitted(copies, _unlabelled(found, copies, whole), basis, calibration, attempt.models)


def _unlabelled(found: Arrays, copies: Copies, whole: Task) -> pd.DataFrame:
    nodes = np.flatnonzero(whole.graph.labels == UNLABELLED)
    return pd.DataFrame(at_places(found, copies.place[nodes]) | {"node": nodes})
