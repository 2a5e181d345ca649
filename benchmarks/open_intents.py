"""Open intent detection as in TEXTOIR (Zhang et al., 2021), one text at a time.

    python benchmarks/open_intents.py data/banking data/stackoverflow

A folder holds nodes.csv with a `split` column, and known_classes.json with the known classes by
share and seed. The detector sees only the `train` rows of those. Figures are in percent.
"""

import argparse
import json
from itertools import product
from pathlib import Path

import pandas as pd
from sklearn.metrics import f1_score

from straynode import Detector
from straynode.errors import exit_on_error
from straynode.report.tables import Number, Table

SHARES, UNKNOWN = ("0.25", "0.5", "0.75"), "(unknown)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--seeds", nargs="+", default=["0", "1", "2"])
    parser.add_argument(
        "--rates", type=float, nargs="+", default=[0.05, 0.14], help="of false alarms"
    )
    parser.add_argument("--split", default="test", help="the rows to judge; `dev` to choose a rate")
    parser.add_argument("--cache", type=Path, default=Path("cache"), help="for embeddings")
    asked = parser.parse_args()
    runs = []
    for folder, share, seed in product(asked.folders, SHARES, asked.seeds):
        rows = pd.read_csv(folder / "nodes.csv", dtype=str, keep_default_na=False)
        known = json.loads((folder / "known_classes.json").read_text())[share][seed]
        train = rows[(rows["split"] == "train") & rows["label"].isin(known)]
        judged = rows[rows["split"] == asked.split]
        # A text's row does not depend on the others in the list.
        found = Detector(cache=asked.cache).fit(train).predict(judged["text"].tolist())
        truth = judged["label"].where(judged["label"].isin(known), UNKNOWN)
        for rate in asked.rates:
            answers = found["predicted_class"].where(found["p_value"] > rate, UNKNOWN)
            f1 = 100 * f1_score(truth.tolist(), answers.tolist(), average="macro")
            runs.append((folder.name, f"{float(share):.0%}", f"Macro-F1 at {rate:.0%}", f1))
    table = pd.DataFrame(runs, columns=["data", "known", "rate", "f1"])
    means = table.pivot_table("f1", ["data", "known"], "rate", sort=False)
    cells = [[*names, *map(Number, row)] for names, row in means.iterrows()]
    cells.append(["mean", "", *map(Number, means.mean())])
    print(Table("Open intents", ["Data set", "Known", *means.columns], cells).markdown())


if __name__ == "__main__":
    with exit_on_error():
        main()
