"""What the labels teach, and the score that it gives a node. docs/blend.md has the reasons."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from straynode.detect.blend.classes import Clouds, with_plain_members
from straynode.detect.blend.outliers import fit_outliers
from straynode.detect.blend.walk import Nodes, step
from straynode.detect.ridge import Ridge, classify
from straynode.detect.sampling import RANDOM, Sampling
from straynode.detect.task import Scores

# Each pair is for labels that look like a random sample, and for labels that do not.
WEIGHTS = {
    "misfit": (0.6, 0.17),
    "text_misfit": (0.2, 0.13),
    "class_distance": (0.0, 0.28),
    "class_doubt": (0.12, 0.35),
    "isolation": (0.08, 0.07),
    "outlier_match": (5.0, 5.0),
    "label_gap": (0.3, 0.65),
    "remoteness": (1.0, 1.0),
}
RESTARTS, GAP_RESTARTS = (0.12, 0.28), (0.12, 0.35)
# These are averaged over the walk. The last two signals are of the neighbours, and the node, alone.
SMOOTHED = len(WEIGHTS) - 2
# A new node's class may be missing from the fitted graph, so its own text counts for more.
NEW_RESTART = 0.4
# Where labels are random, a labelled node counts as this many deviations from the mean.
VOUCHING = -2
# A text is remote once its first three signals average this many deviations.
REMOTE = 1.7
FIRST_RESTART, FIRST_GAP = 0.4, 2
TEXT_VOTE = 0.7


@dataclass(frozen=True, eq=False)
class Model:
    """`passed_on` is what each fitted node tells its neighbours: its signals, then its gap."""

    in_context: Ridge
    by_text: Ridge
    clouds: Clouds
    means: np.ndarray
    scales: np.ndarray
    weights: np.ndarray
    passed_on: np.ndarray
    counted: np.ndarray
    outliers: Ridge | None = None

    @classmethod
    def learn(
        cls,
        nodes: Nodes,
        labels: np.ndarray,
        classes: int,
        sampling: Sampling,
        outliers: tuple[np.ndarray, list[str]] | None = None,
        without: str = "",
    ) -> tuple[Self, Scores]:
        """The model, and its scores for `nodes`, which are the fitted ones."""
        is_random, labelled, context = sampling.kind == RANDOM, labels >= 0, nodes.context
        # The graph's mean leans towards whatever has no labels, which is evidence only by chance.
        origin = np.concatenate([part[labelled].mean(axis=0) for part in (nodes.vectors, context)])
        in_context, near = classify(
            labels, classes, nodes.vectors, context, origin=origin * (not is_random)
        )
        by_text, alone = classify(labels, classes, nodes.features)

        share, column = labelled.mean(), int(not is_random)
        missing = (sampling.chance - labelled) / np.sqrt(share * (1 - share) + 1e-3)
        gap = smooth(nodes, missing[:, None].astype(np.float32), GAP_RESTARTS[column])
        misfits = _standardised(-np.column_stack([near.max(axis=1), alone.max(axis=1)]))
        first = smooth(nodes, misfits, FIRST_RESTART).sum(axis=1)
        first += FIRST_GAP * (nodes.walk @ gap)[:, 0] * (without != "label_gap")
        predicted = smooth(nodes, near + alone, 0.5).argmax(axis=1)
        members = labels if without == "filling" else with_plain_members(labels, predicted, first)

        model = cls(
            in_context=in_context,
            by_text=by_text,
            clouds=Clouds.fit(members, nodes.features, nodes.points, context),
            means=np.zeros(SMOOTHED, np.float32),
            scales=np.ones(SMOOTHED, np.float32),
            weights=np.array([pair[column] * (name != without) for name, pair in WEIGHTS.items()]),
            passed_on=gap,
            counted=((~labelled | is_random) & (without != "smoothing")).astype(np.float32),
            outliers=outliers and fit_outliers(*outliers, nodes.vectors, labels),
        )
        own = model._own(nodes, near, alone)
        # An outlier's match means the same in any graph, so it keeps its scale.
        model.means[:-1], model.scales[:-1] = own.mean(axis=0)[:-1], own.std(axis=0)[:-1] + 1e-6
        own = (own - model.means) / model.scales
        start = own.copy()
        start[labelled] = np.append(np.full(SMOOTHED - 1, VOUCHING), 0)
        passed_on = smooth(nodes, start, RESTARTS[column], model.counted)
        model = replace(model, passed_on=np.hstack([passed_on, gap]))
        return model, model.scores(
            model._signals(nodes, own, RESTARTS[column]), _votes(near, alone)
        )

    def evidence(self, nodes: Nodes) -> tuple[np.ndarray, np.ndarray]:
        """For new nodes, a column a signal and a column a class."""
        near = self.in_context.outputs(nodes.vectors, nodes.context)
        alone = self.by_text.outputs(nodes.features)
        own = (self._own(nodes, near, alone) - self.means) / self.scales
        return self._signals(nodes, own, NEW_RESTART), _votes(near, alone)

    def scores(self, signals: np.ndarray, outputs: np.ndarray) -> Scores:
        weighted = signals * self.weights
        named = {
            name: column
            for name, column, weight in zip(WEIGHTS, weighted.T, self.weights, strict=True)
            if weight and (self.outliers or name != "outlier_match")
        }
        return Scores(weighted.sum(axis=1), outputs.argmax(axis=1), named, outputs)

    def _own(self, nodes: Nodes, near: np.ndarray, alone: np.ndarray) -> np.ndarray:
        match = self.outliers.outputs(nodes.vectors) if self.outliers else 0 * near
        return np.column_stack(
            [
                *(-near.max(axis=1), -alone.max(axis=1), self.clouds.distance(nodes.features)),
                *(self.clouds.doubt(nodes.points, nodes.context), nodes.isolation),
                match.max(axis=1),
            ]
        )

    def _signals(self, nodes: Nodes, own: np.ndarray, restart: float) -> np.ndarray:
        """A node's own gap is left out: that it has no label is no evidence against it."""
        signals = step(
            nodes.walk, self.passed_on, np.pad(own, ((0, 0), (0, 1))), restart, self.counted
        )
        signals[:, -1] /= 1 - restart
        return np.column_stack([signals, (own[:, :3].mean(axis=1) - REMOTE).clip(0)])


def smooth(
    nodes: Nodes, own: np.ndarray, restart: float, counted: np.ndarray | None = None
) -> np.ndarray:
    """Walks until about a sixth of the weight is still under way."""
    mask = 1 if counted is None else counted[:, None]
    values = own * mask
    for _ in range(round(1.6 / restart)):
        values = step(nodes.walk, values, own, restart, counted) * mask
    return values


def _votes(near: np.ndarray, alone: np.ndarray) -> np.ndarray:
    return near + TEXT_VOTE * alone


def _standardised(columns: np.ndarray) -> np.ndarray:
    return (columns - columns.mean(axis=0)) / (columns.std(axis=0) + 1e-6)
