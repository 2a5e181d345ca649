"""Measures the review loop beside plain scripts, and prints Markdown tables.

    pip install --requirement benchmarks/review/requirements.txt
    python benchmarks/review [STUDY ...]

It reads data/NAME/nodes.csv and any edges.csv. huffpost needs a `time` column. banking and
stackoverflow need TEXTOIR's `split` column, and its draws in known_classes.json: lists of classes
by known share, then by seed (Zhang et al., 2021).

Each run's figures are kept in the folder `--runs`, and a run that is there is not made again.
"""

import argparse
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import studies
from cases import Data

from straynode.errors import exit_on_error
from straynode.files import read_json, write_json
from straynode.report.tables import Number, Table, mean_spread

GRAPHS, TABLES = ["cora", "citeseer", "wikispeedia"], ["banking", "stackoverflow"]
SETS = {
    "new_classes": ["wikispeedia", *TABLES, "huffpost"],
    "discovery": TABLES,
    "audit": GRAPHS + TABLES,
    "wrong_labels": GRAPHS + TABLES,
    "no_labels": ["cora", "stackoverflow"],
}


def measured(study: str, data: Data, name: str, seed: int, folder: Path) -> list[dict]:
    if not (path := folder / f"{study}-{name}-{seed}.json").exists():
        with TemporaryDirectory() as scratch:
            write_json(path, getattr(studies, study)(data, name, seed, Path(scratch)))
    return [
        {"set": name, "seed": seed, "method": key} | row for key, row in read_json(path).items()
    ]


def tabulated(study: str, runs: pd.DataFrame) -> Table:
    """A mean for each set; then the mean over the sets, with its spread over the seeds."""
    rows = []
    for figure in runs.columns.difference(["set", "seed", "method", "classes"], sort=False):
        for method, part in runs.dropna(subset=figure).groupby("method", sort=False):
            by_set = part.groupby("set")[figure].mean().reindex(runs["set"].unique())
            # The classes seen are a share of all sets' classes together.
            weights = "classes" if figure.startswith("Seen") else None
            by_seed = [
                np.average(run[figure], weights=run.get(weights)) for _, run in part.groupby("seed")
            ]
            rows.append([figure, method, *map(Number, by_set), mean_spread(by_seed)])
    return Table(study, ["Figure", "Method", *runs["set"].unique(), "All"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=f"of {', '.join(SETS)} (all)")
    parser.add_argument("--sets", nargs="+", help="only these data sets")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--data", type=Path, default=Path("data"), help="has a folder for each set")
    parser.add_argument("--cache", type=Path, default=Path("cache"), help="for embeddings")
    parser.add_argument("--runs", type=Path, default=Path("results/review"))
    asked = parser.parse_args()
    if unknown := set(asked.studies) - set(SETS):
        parser.error(f"there is no study {min(unknown)!r}")
    data = Data(asked.data, asked.cache)
    for study in asked.studies or SETS:
        names = [name for name in SETS[study] if name in (asked.sets or [name])]
        runs = [measured(study, data, *run, asked.runs) for run in product(names, asked.seeds)]
        if runs:
            table = tabulated(study, pd.DataFrame([row for rows in runs for row in rows]))
            print(table.markdown(), flush=True)


with exit_on_error():
    main()
