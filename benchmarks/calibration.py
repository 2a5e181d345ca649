"""Measures the flags of `straynode detect` and `score` on the splits that a config lists.

    python benchmarks/calibration.py benchmarks/field.yaml --processes 2 --runs runs.tsv

The workflow measures a method's scores. This also calibrates them, by the functions that the two
commands call, and sets them beside the two plain scripts. Figures are in percent.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from straynode.config import Config, merge, parse_config
from straynode.detect.algorithm import BLEND, Algorithm
from straynode.detect.conformal import flag
from straynode.detect.fitting import fit_detector
from straynode.detect.methods import plain_logistic, plain_nearest
from straynode.detect.spec import Rate
from straynode.detect.task import Task
from straynode.encode.texts import embed_texts
from straynode.errors import exit_on_error
from straynode.graph.model import Graph
from straynode.graph.tables import read_graph
from straynode.project.detector.newcomers import Judge
from straynode.report.tables import Number, Table
from straynode.research.metrics import auroc
from straynode.research.protocol import split_nodes
from straynode.workflow.config_files import parse_yaml, read_config_file

RECIPE = Algorithm(BLEND, BLEND)
SCRIPTS = {"plain_nearest": plain_nearest, "plain_logistic": plain_logistic}
CELL = ["dataset", "case", "labelling"]
COLUMNS = {
    "auroc": "AUROC",
    "script": "Better script",
    "alarms": "False alarms",
    "found": "Found",
    "discoveries": "False discoveries at FDR 10%",
    "accuracy": "Accuracy",
    "miscalibration": "Confidence is off by",
}
BINS = 10


def measure(config: Config, cell: tuple[str, str, str, int]) -> list[dict]:
    name, regime, labelling, seed = cell
    data = config.dataset(name)
    graph, features = _read(data.nodes, data.edges, config.encoder, config.cache)
    limits = data.model_dump(include={"most_known", "present_from"})
    split, truth = split_nodes(
        graph, data.known, regime=regime, labelling=labelling, seed=seed, **limits
    )
    features, old = features[split.nodes], split.present
    early, late = split.visible(graph), split.visible(graph, late=True)
    fitted = fit_detector(replace(RECIPE, seed=seed), RECIPE.task(early, features[:old]))
    if regime != "unseen":
        cases = {regime: fitted.findings.set_index("node")}
    else:
        judge, links, cases = Judge(RECIPE, early, features[:old], fitted), late.adjacency[old:], {}
        for case, kept in (("unseen, with edges", slice(None)), ("unseen, no edges", slice(0))):
            ends = (side[kept] for side in links.nonzero())
            arrivals = fitted.copies.arrivals(late.texts[old:], features[old:], *ends)
            cases[case] = judge.findings(arrivals).set_axis(range(old, len(late)))
    task, unknown = Task(late, features, split.train, split.validation), truth.labels < 0
    scripts = {
        name: auroc(script.score(script.fit(task), task).score[truth.test], unknown)
        for name, script in SCRIPTS.items()
    }
    names = {"dataset": name, "labelling": labelling, "seed": seed, "basis": fitted.basis.kind}
    return [
        names | {"case": case} | scripts | _figures(found.loc[truth.test], truth.labels)
        for case, found in cases.items()
    ]


def _figures(found: pd.DataFrame, labels: np.ndarray) -> dict[str, float]:
    p_values, unknown = found["p_value"].fillna(1).to_numpy(), labels < 0
    flagged, discovered = flag(p_values, Rate()), flag(p_values, Rate(fdr=0.1))
    right = (found["predicted"] == labels).to_numpy()[~unknown]
    confidence = found["confidence"].fillna(0).to_numpy()[~unknown]
    bins = (confidence * BINS).astype(int).clip(max=BINS - 1)
    shares = {
        "alarms": flagged[~unknown].mean(),
        "found": flagged[unknown].mean(),
        "discoveries": (discovered & ~unknown).sum() / max(1, discovered.sum()),
        "accuracy": right.mean(),
        "miscalibration": np.abs(np.bincount(bins, confidence - right)).sum() / len(right),
    }
    score = found["score"].fillna(0).to_numpy()
    return {"auroc": auroc(score, unknown)} | {name: 100 * share for name, share in shares.items()}


@cache
def _read(
    nodes: Path, edges: Path | None, encoder: object, folder: Path
) -> tuple[Graph, np.ndarray]:
    graph = read_graph(nodes, edges)[0]
    return graph, embed_texts(graph.texts, encoder, folder)


def tables(runs: pd.DataFrame) -> list[Table]:
    cells = runs.groupby(CELL, sort=False).mean(numeric_only=True).reset_index()
    cells["script"] = cells[list(SCRIPTS)].max(axis=1)
    rows = [[*row[CELL], *map(Number, row[list(COLUMNS)])] for _, row in cells.iterrows()]
    found = [Table("Each cell", ["Data set", "Regime", "Labelling", *COLUMNS.values()], rows)]
    if len(field := cells[cells["labelling"] != "random"]):
        ratio = np.exp(np.log((100 - field["auroc"]) / (100 - field["script"])).mean())
        overall = [
            ["Field error ratio", Number(ratio, digits=2)],
            [
                "Smallest lead over the better script",
                Number((cells["auroc"] - cells["script"]).min()),
            ],
            [
                "Most false alarms, but for easy",
                Number(cells[cells["labelling"] != "easy"]["alarms"].max()),
            ],
            ["Found, mean but for random", Number(field["found"].mean())],
        ]
        found.append(Table("Over the cells", ["Figure", "Value"], overall))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("config", type=Path, help="its data sets must be files")
    parser.add_argument("--set", default="{}", help="YAML that changes the config")
    parser.add_argument("--runs", type=Path, help="a .tsv file for every run's figures")
    parser.add_argument("--processes", type=int, default=1)
    asked = parser.parse_args()
    config = parse_config(merge(read_config_file(asked.config), parse_yaml(asked.set, "--set")))
    grid = config.detection
    cells = [
        (name, *cell)
        for name in grid.datasets
        for cell in product(grid.regimes, grid.labellings_of(name), grid.seeds)
    ]
    with ProcessPoolExecutor(asked.processes) as pool:
        runs = pd.DataFrame(
            [row for rows in pool.map(partial(measure, config), cells) for row in rows]
        )
    if asked.runs:
        runs.to_csv(asked.runs, sep="\t", index=False)
    print(*(table.markdown() for table in tables(runs)), sep="\n")


if __name__ == "__main__":
    with exit_on_error():
        main()
