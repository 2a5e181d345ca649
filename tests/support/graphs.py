"""Small seeded graphs with planted classes, and detection tasks on them."""

from dataclasses import dataclass, replace

import numpy as np

from straynode.detect.task import Outliers, Task
from straynode.graph.model import Graph, undirected
from straynode.graph.split import Split
from straynode.research.protocol import Truth, split_nodes

TOPICS = {
    "astronomy": "star orbit comet galaxy telescope planet nebula eclipse",
    "baking": "flour oven dough yeast pastry crust butter loaf",
    "chess": "pawn rook gambit bishop endgame castling knight checkmate",
    "diving": "reef snorkel wetsuit regulator coral lagoon fins wreck",
    "economics": "tariff inflation market wage currency deficit trade credit",
    "farming": "tractor harvest barley plough pasture silo cattle orchard",
}
FILLER = "note about some new old short long general simple useful recent small"
KNOWN = ["astronomy", "baking", "chess"]
QUICK = {"epochs": 40, "hidden": 32}
WIDTH = 32


def planted_graph(per_class=60, classes=5, *, seed=0, degree=6, homophily=0.9):
    """A fully labelled graph and its unit features. Texts, features and links follow the class."""
    rng = np.random.default_rng(seed)
    names = list(TOPICS)[:classes]
    labels = rng.permutation(np.repeat(np.arange(classes), per_class))
    size = len(labels)
    members = np.argsort(labels, kind="stable").reshape(classes, per_class)
    sources = rng.integers(size, size=size * degree // 2)
    alike = members[labels[sources], rng.integers(per_class, size=len(sources))]
    anyone = rng.integers(size, size=len(sources))
    targets = np.where(rng.random(len(sources)) < homophily, alike, anyone)
    graph = Graph(
        ids=[f"n{node}" for node in range(size)],
        texts=[_text(names[label], rng) for label in labels],
        labels=labels,
        classes=names,
        edges=undirected(np.column_stack([sources, targets])),
        years=rng.integers(2000, 2020, size).astype(float),
    )
    return graph, _features(labels, rng)


def planted_outliers(graph, count=20, *, seed=0, linked=False):
    """Outliers on the last topic, which `planted_graph` leaves out by default."""
    rng = np.random.default_rng(seed)
    topic = list(TOPICS)[-1]
    outliers = Outliers(
        texts=[_text(topic, rng) for _ in range(count)],
        categories=[topic] * count,
        features=_features(np.full(count, len(TOPICS) - 1), rng),
    )
    if not linked:
        return outliers
    nodes = len(graph) + np.arange(count)
    ends = [np.roll(nodes, 1), np.roll(nodes, 2), rng.integers(len(graph), size=count)]
    edges = np.concatenate([np.column_stack([nodes, end]) for end in ends])
    return replace(outliers, edges=undirected(edges))


@dataclass(frozen=True)
class Case:
    """Fit on `task`, score `late` (the same, with any late nodes), and judge with `truth`."""

    task: Task
    late: Task
    truth: Truth
    split: Split


def detection_case(graph=None, features=None, *, seed=0, outliers=None, network=QUICK, **protocol):
    """`outliers` is a detector's `OUTLIERS`. With "real", "economics" is the exposure class."""
    if graph is None:
        graph, features = planted_graph(seed=seed)
    exposure = "economics" if outliers == "real" else None
    split, truth = split_nodes(
        graph, KNOWN, seed=seed, labelled_share=0.3, exposure_class=exposure, **protocol
    )
    visible = split.visible(graph)
    task = Task(
        graph=visible,
        features=features[split.nodes[: split.present]],
        train=split.train,
        validation=split.validation,
        seed=seed,
        network=dict(network),
        exposure=split.exposure,
    )
    late = replace(task, graph=split.visible(graph, late=True), features=features[split.nodes])
    if outliers in ("linked", "optional"):
        written = planted_outliers(visible, seed=seed, linked=outliers == "linked")
        task = replace(task, outliers=written)
    return Case(task, late, truth, split)


def _text(topic, rng):
    words = [*rng.choice(TOPICS[topic].split(), 5), *rng.choice(FILLER.split(), 4)]
    return " ".join(rng.permutation(words))


def _features(labels, rng):
    features = np.eye(WIDTH)[labels] + rng.normal(scale=0.2, size=(len(labels), WIDTH))
    return (features / np.linalg.norm(features, axis=1, keepdims=True)).astype(np.float32)
