"""Measures what each part of `blend` adds, how it holds up on hard graphs, and what outliers do.

    python benchmarks/blend_study.py ablation example DATA/cora --cache cache
    python benchmarks/blend_study.py stress example DATA/cora
    python benchmarks/blend_study.py outliers DATA/cora --files a.csv --known A B --matching C

A graph is `example`, or a folder that holds a fully labelled nodes.csv and edges.csv. Unless
`--known` names them, each seed draws its own known classes. Figures are mean AUROC, in percent.
"""

import argparse
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from straynode.detect import classifier
from straynode.detect.blend.detector import PARTS as ALL_PARTS
from straynode.detect.methods import blend, grasp
from straynode.detect.task import Outliers, Scores, Task
from straynode.encode.cosine import unit
from straynode.encode.spec import EncoderSpec
from straynode.encode.texts import embed_texts
from straynode.errors import exit_on_error
from straynode.graph.example import build_example
from straynode.graph.model import Graph, undirected
from straynode.graph.tables import read_graph, read_outliers
from straynode.report.tables import Cell, Number, Table
from straynode.research.labellings import LABELLINGS
from straynode.research.metrics import auroc
from straynode.research.protocol import Truth, split_nodes

REGIMES = ["abundant", "rare", "unseen"]
PARTS = [part for part in ALL_PARTS if part != "outlier_match"]
SMALLEST_KNOWN, MOST_KNOWN = 40, 6
CONTROLS = 60
Figures = Iterator[tuple[str, float]]


@dataclass(frozen=True)
class Case:
    graph: Graph
    features: np.ndarray
    known: list[str]
    regime: str
    seed: int
    embed: Callable[[list[str]], np.ndarray]
    labels_per_class: int | None = None
    labelling: str = "random"
    untested: tuple[int, ...] = ()

    def tasks(self) -> tuple[Task, Task, Truth]:
        """The task to fit on, the one to score, and the truth."""
        keys = ("regime", "labelling", "seed", "labels_per_class")
        options = {name: getattr(self, name) for name in keys}
        split, truth = split_nodes(self.graph, self.known, **options)
        features, whole = self.features[split.nodes], split.visible(self.graph, late=True)
        late = Task(whole, features, split.train, split.validation, self.seed)
        early = replace(late, graph=split.visible(self.graph), features=features[: split.present])
        tested = np.delete(np.arange(len(truth.test)), self.untested)
        return early, late, Truth(truth.test[tested], truth.labels[tested])

    def blend(self, without: str = "", outliers: Outliers | None = None) -> float:
        early, late, truth = self.tasks()
        state = blend.fit(replace(early, outliers=outliers), without=without)
        return judged(blend.score(state, late), truth)

    def grasp(self) -> float:
        early, late, truth = self.tasks()
        return judged(grasp.score(classifier.fit(early), late), truth)

    def relinked(self, pairs: np.ndarray) -> "Case":
        return replace(self, graph=replace(self.graph, edges=undirected(pairs)))


def judged(scores: Scores, truth: Truth) -> float:
    return auroc(scores.score[truth.test], truth.labels < 0)


def ablation(case: Case, parts: list[str]) -> Figures:
    yield "blend", case.blend()
    for part in parts:
        yield f"without {part}", case.blend(part)


def stress(case: Case) -> Figures:
    graph, rng = case.graph, np.random.default_rng(case.seed)
    edges, crossed = graph.edges, graph.edges.copy()
    moved = np.equal(*graph.labels[edges].T) & (rng.random(len(edges)) < 0.8)
    crossed[moved, 1] = rng.integers(len(graph), size=moved.sum())
    linked = rng.random(len(graph)) > 1 / 3
    short = [" ".join(re.findall(r"\b(?!Title)\w{4,}", text)[:2]) for text in graph.texts]
    cases = {
        "no edges": case.relinked(edges[:0]),
        "shuffled edges": case.relinked(rng.permutation(len(graph))[edges]),
        "links across classes": case.relinked(crossed),
        "a third isolated": case.relinked(edges[linked[edges].all(axis=1)]),
        "10 labels a class": replace(case, labels_per_class=10),
        "2 known classes": replace(case, known=case.known[:2]),
        "two-word texts": replace(
            case, graph=replace(graph, texts=short), features=case.embed(short)
        ),
    }
    for name, hard in cases.items():
        yield f"{name}: blend", hard.blend()
        yield f"{name}: text alone", hard.blend("links")
        yield f"{name}: GRASP", hard.grasp()


def outliers(case: Case, files: list[Path], matching: list[str]) -> Figures:
    """The known-class texts are drawn from the test nodes, and no run is tested on them."""
    _, late, truth = case.tasks()
    rng = np.random.default_rng(case.seed)
    drawn = rng.permutation(np.flatnonzero(truth.labels >= 0))[:CONTROLS]
    case, tables = replace(case, untested=tuple(drawn)), {}
    for path in files:
        tables[path.name] = rows = list(zip(*read_outliers(path), strict=True))
        if len(others := [row for row in rows if row[1] not in matching]) < len(rows):
            tables[f"{path.name}, no match"] = others
    tables["known-class texts"] = [
        (late.graph.texts[truth.test[index]], case.known[truth.labels[index]]) for index in drawn
    ]
    yield "none", case.blend()
    noise = unit(rng.standard_normal((CONTROLS, case.features.shape[1]), np.float32))
    yield "random vectors", case.blend(outliers=Outliers([""] * CONTROLS, [""] * CONTROLS, noise))
    for name, rows in tables.items():
        texts, categories = map(list, zip(*rows, strict=True))
        yield name, case.blend(outliers=Outliers(texts, categories, case.embed(texts)))


def draw_known(graph: Graph, seed: int) -> list[str]:
    """About half of the classes, large ones more often."""
    sizes = np.bincount(graph.labels)
    sizes[sizes < SMALLEST_KNOWN] = 0
    count = min(MOST_KNOWN, (np.count_nonzero(sizes) + 1) // 2)
    drawn = np.random.default_rng(seed).choice(len(sizes), count, False, sizes / sizes.sum())
    return [graph.classes[index] for index in drawn]


def tabulate(title: str, runs: pd.DataFrame, columns: list[str]) -> Table:
    parts = [runs.pivot_table("auroc", "row", name, sort=False) for name in columns]
    means = pd.concat(parts, axis="columns")
    rows = [[str(row), *map(Number, figures)] for row, figures in means.iterrows()]
    return Table(title, ["Run", *means.columns], rows)


def gains(runs: pd.DataFrame) -> Table:
    """Over the first run, with the standard error of the seeds' paired differences."""
    means = runs.pivot_table("auroc", "seed", "row", sort=False)
    paired = means.sub(means.iloc[:, 0], axis="index").iloc[:, 1:]
    rows: list[list[Cell]] = [
        [str(row), Number(gain.mean(), digits=2), Number(gain.sem(), digits=2)]
        for row, gain in paired.items()
    ]
    return Table("gains", ["Run", f"Gain over {means.columns[0]}", "Standard error"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("study", choices=["ablation", "stress", "outliers"])
    parser.add_argument("graphs", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, nargs="+", default=[200, 201, 202])
    parser.add_argument("--regimes", nargs="+", choices=REGIMES, default=REGIMES)
    parser.add_argument("--labellings", nargs="+", choices=LABELLINGS, default=["random"])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="to leave out")
    parser.add_argument("--known", nargs="+", help="the known classes")
    parser.add_argument("--files", type=Path, nargs="+", default=[], help="of outliers")
    parser.add_argument("--matching", nargs="+", default=[], help="categories of held-out classes")
    parser.add_argument("--cache", type=Path, default=Path("cache"), help="for embeddings")
    asked = parser.parse_args()
    embed = partial(embed_texts, spec=EncoderSpec(), cache=asked.cache)
    studies: dict[str, Callable[[Case], Figures]] = {
        "ablation": partial(ablation, parts=asked.parts),
        "stress": stress,
        "outliers": partial(outliers, files=asked.files, matching=asked.matching),
    }
    runs = []
    for folder in asked.graphs:
        edges = folder / "edges.csv"
        files = folder / "nodes.csv", edges if edges.exists() else None
        graph = build_example() if folder == Path("example") else read_graph(*files)[0]
        features = embed(graph.texts)
        for regime, labelling, seed in product(asked.regimes, asked.labellings, asked.seeds):
            known = asked.known or draw_known(graph, seed)
            case = Case(graph, features, known, regime, seed, embed, labelling=labelling)
            figures = studies[asked.study](case)
            runs += [(row, folder.name, regime, labelling, seed, auc) for row, auc in figures]
    table = pd.DataFrame(runs, columns=["row", "graph", "regime", "labelling", "seed", "auroc"])
    columns = [name for name in ("regime", "labelling", "graph") if table[name].nunique() > 1]
    print(tabulate(asked.study, table, columns or ["regime"]).markdown())
    if asked.study == "outliers" and len(asked.seeds) > 1:
        print(f"\n{gains(table).markdown()}")


if __name__ == "__main__":
    with exit_on_error():
        main()
