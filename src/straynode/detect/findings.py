"""What a detector finds of each node: how strange it is, and which class it is likeliest of."""

import numpy as np

from straynode.detect.algorithm import Evidence
from straynode.detect.calibration import Calibration
from straynode.detect.space import class_sums
from straynode.encode.cosine import unit
from straynode.encode.rows import Matrix, by_blocks
from straynode.files import Arrays
from straynode.graph.model import UNLABELLED, Graph

# The row of a node that nothing is known of. -1 is no class.
NOTHING: dict[str, float | str] = {
    "score": np.nan,
    "p_value": np.nan,
    "predicted": UNLABELLED,
    "confidence": np.nan,
    "runner_up": UNLABELLED,
    "signal": "",
}
COPY_SCORE = -5.0


def findings_of(evidence: Evidence, calibration: Calibration, labels: np.ndarray) -> Arrays:
    """`labels` holds the class of each node that is a copy of a labelled one, and else -1."""
    (p_values, scores), copied = calibration.rank(evidence), labels != UNLABELLED
    chances = calibration.chances(evidence.outputs)
    chances[copied, labels[copied]] = 2
    predicted, runner_up = _best_two(chances)
    columns = (
        *(np.where(copied, COPY_SCORE, scores), np.where(copied, 1, p_values)),
        *(predicted, chances.max(axis=1).clip(max=1), runner_up, evidence.signal),
    )
    return dict(zip(NOTHING, columns, strict=True))


def guessed(graph: Graph, features: Matrix, queries: Matrix) -> Arrays:
    """With too few labels to calibrate: the classes with the nearest centres, and no more."""
    centres = unit(class_sums(features, graph.labels, len(graph.classes)))
    predicted, runner_up = _best_two(
        by_blocks(lambda rows: queries[rows] @ centres.T, len(queries))
    )
    nothing = {name: np.full(len(queries), none) for name, none in NOTHING.items()}
    return nothing | {"predicted": predicted, "runner_up": runner_up}


def at_places(found: Arrays, places: np.ndarray) -> Arrays:
    """The rows `places` of `found`, with their `place`. Place -1 is a row of `NOTHING`."""
    columns = {name: np.append(found[name], none)[places] for name, none in NOTHING.items()}
    return columns | {"place": places}


def _best_two(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    padded = np.pad(values, ((0, 0), (0, 2)), constant_values=-np.inf)
    best = np.argsort(-padded, axis=1, kind="stable")[:, :2]
    first, second = np.where(best < values.shape[1], best, UNLABELLED).T
    return first, second
