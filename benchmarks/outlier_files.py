"""What LLMGuard's loss gains from files of outliers and from its controls, in each regime.

    python benchmarks/outlier_files.py cora strong.csv local.csv

The data set is one of benchmarks/field.yaml. Table 2 has the LLM write anew for every split and
regime; here the same texts serve them all, with no links. Figures are AUROC, in percent.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from straynode.config import parse_config
from straynode.detect import classifier
from straynode.detect.methods import llmguard
from straynode.detect.task import Outliers, Task
from straynode.encode.texts import embed_texts
from straynode.errors import exit_on_error
from straynode.graph.model import Graph
from straynode.graph.tables import read_graph, read_outliers
from straynode.report.tables import Number, Table
from straynode.research.controls import draw_control
from straynode.research.metrics import auroc
from straynode.research.protocol import split_nodes
from straynode.workflow.config_files import read_config_file

REGIMES, CONTROLS = ("abundant", "rare", "unseen"), ("random", "known", "unknown")
CONTROL_SIZE = 60
# Without links, outliers can bear more than the paper's weight and margins.
LOSS = {"weight": 0.1, "margin_known": -3, "margin_outlier": 0}


def gains(
    graph: Graph,
    features: np.ndarray,
    known: list[str],
    files: dict[str, np.ndarray],
    regime: str,
    seed: int,
) -> dict[str, float]:
    """The plain classifier's AUROC, and each source's gain over it on the same test nodes."""
    split, truth = split_nodes(graph, known, regime=regime, seed=seed)
    nodes = split.train, split.validation
    late = Task(split.visible(graph, late=True), features[split.nodes], *nodes, seed)
    task = replace(late, graph=split.visible(graph), features=late.features[: split.present])
    plain = llmguard.score(classifier.fit(task), late).score
    found = {"no outlier loss": auroc(plain[truth.test], truth.labels < 0)}
    sources = {name: (vectors, []) for name, vectors in files.items()} | {
        kind: draw_control(kind, CONTROL_SIZE, graph, features, split, truth, seed)
        for kind in CONTROLS
    }
    for name, (vectors, lent) in sources.items():
        state = llmguard.fit(replace(task, outliers=Outliers([], [], vectors)), **LOSS)
        kept = ~np.isin(truth.test, lent)
        before, after = (
            auroc(score[truth.test[kept]], truth.labels[kept] < 0)
            for score in (plain, llmguard.score(state, late).score)
        )
        found[name] = after - before
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("dataset")
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2, 3, 4])
    parser.add_argument("--cache", type=Path, default=Path("cache"), help="for embeddings")
    asked = parser.parse_args()
    config = parse_config(read_config_file(Path(__file__).with_name("field.yaml")))
    data = config.dataset(asked.dataset)
    graph = read_graph(data.nodes, data.edges)[0]
    features = embed_texts(graph.texts, config.encoder, asked.cache)
    files = {
        path.name: embed_texts(read_outliers(path)[0], config.encoder, asked.cache)
        for path in asked.files
    }
    columns = {}
    for regime in REGIMES:
        runs = pd.DataFrame(
            gains(graph, features, data.known, files, regime, seed) for seed in asked.seeds
        )
        columns[regime] = runs.mean().combine(runs.sem(), Number)
    rows = [[name, *row] for name, row in pd.DataFrame(columns).iterrows()]
    print(Table("Gains ± their standard error", ["Outliers", *REGIMES], rows).markdown())


if __name__ == "__main__":
    with exit_on_error():
        main()
