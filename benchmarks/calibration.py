"""Measures the error rates of `straynode detect` and `score` on fully labelled graphs.

    python benchmarks/calibration.py DATA/cora DATA/citeseer --cache cache --processes 2

A folder holds nodes.csv and edges.csv. Each seed labels a fifth of the known classes' nodes, and
the rest are judged by the functions that the two commands call. Rates are in percent.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from straynode.detect.conformal import flag
from straynode.detect.crossfit import Recipe, fit_for_new_nodes, judge_new, judge_unlabelled
from straynode.detect.folds import deal_folds
from straynode.detect.spec import Rate
from straynode.encode.spec import EncoderSpec
from straynode.encode.texts import embed_texts
from straynode.errors import exit_on_error
from straynode.graph.catalog import CATALOG
from straynode.graph.model import Graph
from straynode.graph.split import split_nodes
from straynode.graph.tables import read_graph
from straynode.report.tables import Number, Table, mean_spread
from straynode.store.code import Sources
from straynode.workflow.flags import recipe_of
from straynode.workflow.methods import describe_method

KNOWN = {
    **{name: list(source.known) for name, source in CATALOG.items()},
    "wikispeedia": ["Science", "Geography", "People", "Everyday life"],
    "arxiv_2023": ["cs.CV", "cs.CL", "cs.RO", "cs.IT", "cs.CR", "cs.NA"],
}
REGIMES = ["abundant", "rare", "unseen"]
FIGURES = ["False alarms", "Found", "False discoveries at FDR 10%", "Found at FDR 10%"]


def measure(
    graph: Graph, features: np.ndarray, known: list[str], method: str, cell: tuple[str, int]
) -> list[dict]:
    regime, seed = cell
    split, truth = split_nodes(graph, known, regime=regime, seed=seed)
    recipe = Recipe(**recipe_of(describe_method(Sources(), method, {}), {}, seed))
    features = features[split.nodes]
    whole = recipe.task(split.visible(graph), features[: split.present])
    folds = deal_folds(whole.graph.labels, seed)
    if regime != "unseen":
        verdicts = {regime: judge_unlabelled(recipe, whole, folds)}
    else:
        models, late = fit_for_new_nodes(recipe, whole, folds), split.visible(graph, late=True)
        graphs = {"with edges": late, "no edges": replace(late, edges=whole.graph.edges)}
        verdicts = {
            f"unseen, {case}": judge_new(recipe, models, recipe.task(new, features), split.present)
            for case, new in graphs.items()
        }
    rows, unknown = [], truth.labels < 0
    for case, table in verdicts.items():
        p_values = table.set_index("node")["p_value"][truth.test].to_numpy()
        alarms, discoveries = flag(p_values, Rate()), flag(p_values, Rate(fdr=0.1))
        false_share = (discoveries & ~unknown).sum() / max(1, discoveries.sum())
        shares = alarms[~unknown].mean(), alarms[unknown].mean(), false_share
        figures = 100 * np.array([*shares, discoveries[unknown].mean()])
        rows.append({"case": case, "labels": int((split.labels >= 0).sum())})
        rows[-1] |= dict(zip(FIGURES, figures, strict=True))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("graphs", type=Path, nargs="+", help="folders")
    parser.add_argument(
        "--known", nargs="+", help=f"needed but for folders named {', '.join(KNOWN)}"
    )
    parser.add_argument("--seeds", type=int, nargs="+", default=list(range(10)))
    parser.add_argument("--regimes", nargs="+", choices=REGIMES, default=REGIMES)
    parser.add_argument("--method", default="blend")
    parser.add_argument("--cache", type=Path, default=Path("cache"), help="for embeddings")
    parser.add_argument("--processes", type=int, default=1)
    asked = parser.parse_args()
    for folder in asked.graphs:
        if not (known := asked.known or KNOWN.get(folder.name)):
            parser.error(f"give the known classes of {folder} with --known")
        graph = read_graph(folder / "nodes.csv", folder / "edges.csv")[0]
        features = embed_texts(graph.texts, EncoderSpec(), asked.cache)
        run = partial(measure, graph, features, known, asked.method)
        with ProcessPoolExecutor(asked.processes) as pool:
            cells = pool.map(run, product(asked.regimes, asked.seeds))
            runs = pd.DataFrame([row for rows in cells for row in rows])
        rows = [
            [
                *(case, int(part["labels"].iloc[0]), len(part)),
                *(mean_spread(part[name]) for name in FIGURES),
                Number(part[FIGURES[0]].max()),
            ]
            for case, part in runs.groupby("case", sort=False)
        ]
        columns = ["Regime", "Labels", "Seeds", *FIGURES, "Most false alarms"]
        print(Table(folder.name, columns, rows).markdown())
        sys.stdout.flush()


if __name__ == "__main__":
    with exit_on_error():
        main()
