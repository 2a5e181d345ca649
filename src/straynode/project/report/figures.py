"""The scores beside their threshold, and a map of the flagged nodes."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from scipy.special import ndtr
from sklearn.manifold import TSNE

from straynode.detect.basis import AUDITED
from straynode.detect.conformal import known_share
from straynode.detect.groups import labelled_mean, positions
from straynode.detect.sampling import RANDOM
from straynode.graph.model import Graph
from straynode.project.detector.review import Review, excerpt
from straynode.report.figures import COLOURS, GREY, RED, Picture, panels

FLAGGED_MAPPED, OTHERS_MAPPED = 400, 600
MAP_COMPONENTS = 30
BIN_WIDTH = 0.4
# A score far past every held-out node's says no more than one just past them.
LOWEST, HIGHEST = -4, 5
PALE = "#c9d1da"
MARKERS = "o^s"
GROUPS_COLOURED, STRAY = 15, -1


def scores_and_map(review: Review, graph: Graph, features: np.ndarray, seed: int) -> Picture:
    with panels(1, 3, (3.9, 3.5), width_ratios=[5, 5, 3]) as (figure, axes):
        _draw_scores(axes[0, 0], review)
        _draw_map(axes[0, 1], review, graph, features, np.random.default_rng(seed))
        keys = axes[0, 1].get_legend_handles_labels()
        axes[0, 2].legend(*keys, loc="center left", markerscale=1.8, handletextpad=0.2)
        axes[0, 2].set_axis_off()
    caption = (
        "Left: the scores, and a curve of what known nodes explain where that can be known. "
        "Right: a t-SNE map of a sample, by text and neighbours, with the flagged nodes in their "
        "groups' colours."
    )
    return Picture("Scores and map", figure, caption)


def _draw_scores(axes: Axes, review: Review) -> None:
    flags = review.flags
    score, flagged = flags["score"].clip(LOWEST, HIGHEST).to_numpy(), flags["flagged"].to_numpy()
    threshold = score[flagged].min() if flagged.any() else score.max() + 1e-9
    steps = np.arange(-40, 41) * BIN_WIDTH + threshold
    edges = steps[(steps > score.min() - BIN_WIDTH) & (steps <= score.max() + BIN_WIDTH)]
    parts, labels = [score[~flagged], score[flagged]], ["not flagged", "flagged"]
    axes.hist(parts, edges.tolist(), stacked=True, color=[PALE, RED], label=labels, rwidth=0.92)
    known = min(1, known_share(flags["p_value"].to_numpy())) * len(score)
    at = np.linspace(edges[0], edges[-1], 100)
    expected = known * (ndtr(at + BIN_WIDTH / 2) - ndtr(at - BIN_WIDTH / 2))
    if review.basis.kind in (RANDOM, AUDITED):
        axes.plot(at, expected, color="black", linewidth=1, label="expected of known nodes")
    if flagged.any():
        label = f"threshold, {flags['score'][flagged].min():.2f}"
        axes.axvline(threshold, color=GREY, linestyle="--", linewidth=1, label=label)
    clipped = "" if (score == flags["score"]).all() else f", clipped to [{LOWEST}, {HIGHEST}]"
    axes.set(xlabel=f"score{clipped}", ylabel="unlabelled nodes")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, columnspacing=1)


def _draw_map(
    axes: Axes, review: Review, graph: Graph, features: np.ndarray, rng: np.random.Generator
) -> None:
    flags = review.flags[review.flags["flagged"] | review.flags["group"].notna()]
    numbers = np.zeros(len(graph), int)
    numbers[pd.Index(graph.ids).get_indexer(flags["id"])] = flags["group"].fillna(STRAY)
    others = rng.permutation(np.flatnonzero(numbers == 0))[:OTHERS_MAPPED]
    nodes = np.append(others, rng.permutation(np.flatnonzero(numbers))[:FLAGGED_MAPPED])
    placed = positions(features, nodes, graph.adjacency[nodes], labelled_mean(graph, features))
    points, numbers = _layout(placed, rng), numbers[nodes]
    labelled = graph.labels[nodes] >= 0
    dots = partial(axes.plot, linestyle="none", marker="o", markersize=3.2, markeredgewidth=0)
    dots(*points[(numbers == 0) & ~labelled].T, color=PALE, label="not flagged")
    dots(*points[labelled].T, color=GREY, label="labelled")
    if (numbers == STRAY).any():
        dots(*points[numbers == STRAY].T, color="black", markersize=2, label="flagged, in no group")
    largest = sorted(review.groups, key=lambda group: -group.size)[:GROUPS_COLOURED]
    smaller = (numbers > 0) & ~np.isin(numbers, [group.number for group in largest])
    if smaller.any():
        dots(*points[smaller].T, color="black", marker="P", label="smaller groups")
    for index, group in enumerate(largest):
        if not len(members := points[numbers == group.number]):
            continue
        shape, colour = divmod(index, len(COLOURS))
        label = f"{group.number}  {excerpt(group.name, 34)}"
        dots(*members.T, color=COLOURS[colour], marker=MARKERS[shape], markersize=4, label=label)
        halo = [withStroke(linewidth=3, foreground="white")]
        x, y = np.median(members, axis=0)
        number = axes.text(x, y, str(group.number), size=12, weight="bold", ha="center")
        number.set(path_effects=halo, in_layout=False)
    axes.set_axis_off()


def _layout(vectors: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    # The jitter parts copies of one text, which would otherwise hide each other.
    reduced = vectors @ np.linalg.svd(vectors, full_matrices=False)[2][:MAP_COMPONENTS].T
    reduced = reduced + rng.normal(scale=1e-3, size=reduced.shape)
    perplexity = min(20, (len(vectors) - 1) / 3)
    tsne = TSNE(perplexity=perplexity, max_iter=400, angle=0.8, random_state=0)
    return tsne.fit_transform(reduced)
