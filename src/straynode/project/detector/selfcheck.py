"""Will it work here? Hides each known class in turn, and sees how well it is found."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from straynode.detect.algorithm import BLEND, Algorithm
from straynode.detect.blend.detector import Learning
from straynode.detect.conformal import cross_conformal, flag
from straynode.detect.copies import Copies
from straynode.detect.folds import Fold, by_class, hold_out
from straynode.detect.spec import Rate
from straynode.detect.task import Task
from straynode.encode.rows import is_large
from straynode.files import read_json, write_json
from straynode.graph.model import UNLABELLED, Graph

FEWEST_CLASSES, MOST_CLASSES = 3, 50
# All trials together fit about this many nodes, so a large graph is sampled.
NODE_BUDGET, SMALLEST_SAMPLE = 60_000, 2_500
LABELS_KEPT_PER_CLASS = 10
HELD_OUT_EVERY = 3


@dataclass(frozen=True)
class Trial:
    """The p-values of a hidden class's labelled nodes, against `held_out` nodes of the others.

    `nodes` is the size of the graph, or of the sample, that the trial ran on.
    """

    hidden: str
    p_values: list[float]
    held_out: int
    auroc: float
    nodes: int

    def found(self, rate: Rate) -> float | None:
        """The share of the hidden nodes that is flagged, or None if too few were held out."""
        # How many false discoveries there would be depends on the real unknown nodes.
        rate = Rate() if rate.fdr else rate
        enough = self.held_out >= rate.held_out_needed
        return float(flag(np.array(self.p_values), rate).mean()) if enough else None


def save_trials(folder: Path, trials: list[Trial]) -> None:
    write_json(folder / "trials.json", [asdict(trial) for trial in trials])


def load_trials(folder: Path) -> list[Trial]:
    return [Trial(**fields) for fields in read_json(folder / "trials.json")]


def hide_each_class(algorithm: Algorithm, whole: Task) -> list[Trial]:
    """A trial for each class with two labels or more; none if fewer than three have that many."""
    rng = np.random.default_rng(algorithm.seed)
    if not (classes := _classes(whole.graph)):
        return []
    if is_large(len(whole.graph)) and algorithm.module == BLEND:
        # Copies are then looked for only among the nodes that the trials will use.
        nodes = _sample(whole.graph, classes, rng)
        whole = algorithm.task(whole.graph.subgraph(nodes), whole.features[nodes])
    whole = Copies.among(whole.graph, whole.features).task(whole)
    graph = whole.graph
    if not (classes := _classes(graph)):
        return []
    nodes = _sample(graph, classes, rng)
    labelled = by_class(graph.labels, nodes[graph.labels[nodes] != UNLABELLED], rng)
    trials, scorer = [], _scorer(algorithm, whole, nodes)
    for index in classes:
        is_hidden = graph.labels[labelled] == index
        others = labelled[~is_hidden]
        fold = hold_out(graph.labels, others, others[::HELD_OUT_EVERY], rng)
        score = scorer(fold)
        hidden, held = (
            score[nodes.searchsorted(part)] for part in (labelled[is_hidden], fold.held)
        )
        p_values = cross_conformal([hidden], [held])[0].tolist()
        # Pairs in which the hidden node scores higher; the two sides count a tie as a half.
        wins = sum(np.sort(held).searchsorted(hidden, side).mean() for side in ("left", "right"))
        auroc = float(50 * wins / len(held))
        trials.append(Trial(graph.classes[index], p_values, len(held), auroc, len(nodes)))
    return trials


def _classes(graph: Graph) -> list[int]:
    sizes = np.bincount(graph.labels[graph.labels != UNLABELLED])
    classes = [index for index in np.argsort(-sizes, kind="stable") if sizes[index] >= 2]
    return classes[:MOST_CLASSES] if len(classes) >= FEWEST_CLASSES else []


def _scorer(algorithm: Algorithm, whole: Task, nodes: np.ndarray) -> Callable[[Fold], np.ndarray]:
    """Scores `nodes` from a fold's labels. `blend`'s trials share all that needs no labels."""
    if algorithm.module != BLEND:
        return lambda fold: (
            algorithm.score(algorithm.fit(task := fold.task(whole, nodes)), task).score
        )
    sample = algorithm.task(whole.graph.subgraph(nodes), whole.features[nodes])
    learning = Learning.of(sample.graph, sample.features, **algorithm.fit_options)

    def score(fold: Fold) -> np.ndarray:
        shown = np.isin(nodes, np.append(fold.train, fold.validation))
        labels = np.where(shown, sample.graph.labels, UNLABELLED)
        return learning.learn(labels, learning.check(labels))[1].score

    return score


def _sample(graph: Graph, classes: list[int], rng: np.random.Generator) -> np.ndarray:
    """Labelled nodes, then their neighbours, then any: a uniform sample would have no edges."""
    if len(graph) <= (size := max(SMALLEST_SAMPLE, NODE_BUDGET // len(classes))):
        return np.arange(len(graph))
    labelled = rng.permutation(np.flatnonzero(graph.labels != UNLABELLED))
    few = [labelled[graph.labels[labelled] == index][:LABELS_KEPT_PER_CLASS] for index in classes]
    seeds = np.unique(np.concatenate([labelled[: size // 4], *few]))
    unlabelled = graph.labels == UNLABELLED
    near = np.unique(graph.adjacency[seeds].indices)
    chosen = np.append(seeds, rng.permutation(near[unlabelled[near]])[: size // 2])
    rest = rng.permutation(np.setdiff1d(np.flatnonzero(unlabelled), chosen))
    return np.sort(np.append(chosen, rest[: max(0, size - len(chosen))]))
