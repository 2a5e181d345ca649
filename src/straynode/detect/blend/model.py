"""What the labels teach, and the score that it gives a node. docs/blend.md has the reasons."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from straynode.detect.blend.classes import Clouds, with_plain_members
from straynode.detect.blend.outliers import fit_outliers
from straynode.detect.blend.walk import CLOSEST, Nodes, smooth, step
from straynode.detect.ridge import Ridge, classify
from straynode.detect.sampling import RANDOM, Sampling
from straynode.detect.task import Scores

# The columns are for a fitted node where labels look like a random sample, for one where they do
# not, and for a new node, whose class may be missing from the fitted graph altogether.
AT_RANDOM, OTHERWISE, NEW = range(3)
WEIGHTS = {
    "misfit": (0.6, 0.24, 0.17),
    "text_misfit": (0.12, 0.15, 0.45),
    "class_distance": (0.0, 0.25, 0.04),
    "class_doubt": (0.2, 0.32, 0.04),
    "isolation": (0.06, 0.08, 0.27),
    "outlier_match": (5.0, 5.0, 5.0),
    "label_gap": (0.22, 1.0, 0.17),
    "remoteness": (1.0, 0.5, 0.0),
    "company": (0.0, 0.0, 0.35),
}
# The walk's restarts, by column. The first holds with trusted links, and rises to the second with
# none: similar texts soon lead out of a small class.
RESTARTS = (0.12, 0.28, 0.2)
# The label gap is how many fewer labels lie around a node than expected. By column, this is the
# weight of the gap among its similar texts, beside its own.
GAP_BY_TEXT = (2, 0)
# The signals of a node alone, which the walk averages: all but the last three.
OWN = list(WEIGHTS)[:-3]
# Where labels are random, a labelled node passes on signals this many deviations from the mean.
VOUCHING = -2
# A text is remote if these signals, before any averaging, have a high mean. Remoteness is 0 and 1
# at these quantiles of the fitted nodes, or sooner at that many deviations.
OF_THE_TEXT = [OWN.index(name) for name in ("text_misfit", "class_distance", "isolation")]
REMOTE_QUANTILES, REMOTE_AT_MOST, LEAST_SPAN = (0.985, 0.997), (1.9, 2.5), 0.2
# A new node is in strange company once its closest texts score this many of the labelled nodes'
# deviations above those nodes.
STRANGE = 2.0
# A first, rough score decides which unlabelled nodes fill in their classes.
ROUGH_RESTART, ROUGH_GAP = 0.4, 2
# Beside the classifier that sees a node's context, the one by text has this say in its class.
TEXT_VOTE = 0.4


@dataclass(frozen=True, eq=False)
class Model:
    """`passed_on` is what each fitted node tells its neighbours: its `OWN` signals, then its gap.

    A node that is not `counted` tells them nothing. `used` is 0 for a signal that is left out.
    """

    in_context: Ridge
    by_text: Ridge
    clouds: Clouds
    means: np.ndarray
    scales: np.ndarray
    used: np.ndarray
    passed_on: np.ndarray
    remote: np.ndarray
    counted: np.ndarray
    strangeness: np.ndarray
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
        column, parts = AT_RANDOM if is_random else OTHERWISE, (nodes.vectors, context)
        # The graph's own mean leans towards whatever has no labels, so it is a form of scarcity.
        origin = None if is_random else np.hstack([part[labelled].mean(axis=0) for part in parts])
        in_context, near = classify(labels, classes, *parts, origin=origin)
        by_text, alone = classify(labels, classes, nodes.features)

        share = labelled.mean()
        missing = (sampling.chance - labelled) / np.sqrt(share * (1 - share) + 1e-3)
        missing = missing[:, None].astype(np.float32) * (without != "label_gap")
        # Links are few, so the labels of similar texts give a steadier count.
        alike = missing[:, 0][nodes.similar].mean(axis=1)[nodes.similar].mean(axis=1, keepdims=True)
        gap = smooth(nodes.walk, missing + GAP_BY_TEXT[column] * alike, _restart(nodes, column))
        members = labels if without == "filling" else _filled(nodes, labels, near, alone, gap)
        left_out = (without, "" if outliers else "outlier_match")
        model = cls(
            in_context=in_context,
            by_text=by_text,
            clouds=Clouds.fit(members, nodes.features, nodes.points, context),
            means=np.zeros(len(OWN), np.float32),
            scales=np.ones(len(OWN), np.float32),
            used=np.array([name not in left_out for name in WEIGHTS], np.float32),
            passed_on=gap,
            remote=np.zeros(2),
            counted=((~labelled | is_random) & (without != "smoothing")).astype(np.float32),
            strangeness=np.zeros(len(labels), np.float32),
            outliers=outliers and fit_outliers(*outliers, nodes.vectors, labels, members),
        )
        own = model._raw(nodes, near, alone)
        # An outlier's match means the same in any graph, so it keeps its scale.
        model.means[:-1], model.scales[:-1] = own.mean(axis=0)[:-1], own.std(axis=0)[:-1] + 1e-6
        own = (own - model.means) / model.scales
        bounds = np.quantile(own[:, OF_THE_TEXT].mean(axis=1), REMOTE_QUANTILES)
        model.remote[:] = np.minimum(bounds, REMOTE_AT_MOST)
        vouching = np.append(np.full(len(OWN) - 1, VOUCHING), 0).astype(np.float32)
        told = np.where(labelled[:, None], vouching, own)
        passed_on = smooth(nodes.walk, told, _restart(nodes, column), model.counted)
        model = replace(model, passed_on=np.hstack([passed_on, gap]))
        scores = model.scores(model.signals(nodes, own, column), near + TEXT_VOTE * alone, column)
        known = scores.score[labelled]
        model.strangeness[~labelled] = (scores.score[~labelled] - known.mean()) / (
            known.std() + 0.05
        )
        return model, scores

    def evidence(self, nodes: Nodes) -> tuple[np.ndarray, np.ndarray]:
        """For new nodes, a column for each of the `OWN` signals, and a column a class."""
        near = self.in_context.outputs(nodes.vectors, nodes.context)
        alone = self.by_text.outputs(nodes.features)
        own = (self._raw(nodes, near, alone) - self.means) / self.scales
        return own, near + TEXT_VOTE * alone

    def signals(self, nodes: Nodes, own: np.ndarray, column: int = NEW) -> np.ndarray:
        """A node's own gap is left out: that it has no label is no evidence against it."""
        restart, padded = _restart(nodes, column), np.pad(own, ((0, 0), (0, 1)))
        signals = step(nodes.walk, self.passed_on, padded, restart, self.counted)
        signals[:, -1] /= 1 - restart
        low, high = self.remote
        remoteness = (own[:, OF_THE_TEXT].mean(axis=1) - low) / max(high - low, LEAST_SPAN)
        company = self.strangeness[nodes.similar[:, :CLOSEST]].mean(axis=1) - STRANGE
        return np.column_stack([signals, remoteness.clip(0), company.clip(0)])

    def scores(self, signals: np.ndarray, outputs: np.ndarray, column: int = NEW) -> Scores:
        weights = self.used * [row[column] for row in WEIGHTS.values()]
        weighted = signals * weights
        parts = zip(WEIGHTS, weighted.T, weights, strict=True)
        named = {name: values for name, values, weight in parts if weight}
        return Scores(weighted.sum(axis=1), outputs.argmax(axis=1), named, outputs)

    def _raw(self, nodes: Nodes, near: np.ndarray, alone: np.ndarray) -> np.ndarray:
        match = self.outliers.outputs(nodes.vectors) if self.outliers else 0 * near
        signals = {
            "misfit": -near.max(axis=1),
            "text_misfit": -alone.max(axis=1),
            "class_distance": self.clouds.distance(nodes.features),
            "class_doubt": self.clouds.doubt(nodes.points, nodes.context),
            "isolation": nodes.isolation,
            "outlier_match": match.max(axis=1),
        }
        return np.column_stack([signals[name] for name in OWN])


def _restart(nodes: Nodes, column: int) -> float:
    lift = (RESTARTS[OTHERWISE] - RESTARTS[AT_RANDOM]) * (1 - nodes.link_trust)
    return RESTARTS[column] + lift * (column == AT_RANDOM)


def _filled(
    nodes: Nodes, labels: np.ndarray, near: np.ndarray, alone: np.ndarray, gap: np.ndarray
) -> np.ndarray:
    misfits = -np.column_stack([near.max(axis=1), alone.max(axis=1)])
    misfits = (misfits - misfits.mean(axis=0)) / (misfits.std(axis=0) + 1e-6)
    rough = (
        smooth(nodes.walk, misfits, ROUGH_RESTART).sum(axis=1)
        + ROUGH_GAP * (nodes.walk @ gap)[:, 0]
    )
    return with_plain_members(labels, smooth(nodes.walk, near + alone, 0.5).argmax(axis=1), rough)
