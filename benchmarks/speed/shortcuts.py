"""What a large graph's shortcuts cost in accuracy, on a real graph that is made to take them."""

from pathlib import Path

import numpy as np
import pandas as pd
from bench import GRAPH, Bench
from graphs import KNOWN
from measure import ARXIV, SOURCE, Rows, in_new_process
from sklearn.metrics import adjusted_mutual_info_score, roc_auc_score

from straynode import Detector, Project
from straynode.detect import ridge
from straynode.encode import rows as matrices
from straynode.encode import similar

ROUNDS, VERDICTS = 5, 20


def rows(bench: Bench) -> Rows:
    graph = bench.graph(SOURCE)
    large, exact = (in_new_process(figures, graph, bench.folder(), each) for each in (True, False))
    for name in large:
        yield f"{name}, with shortcuts and without", f"{large[name]:.1f}", f"{exact[name]:.1f}"


def figures(graph: Path, folder: Path, as_large: bool) -> dict[str, float]:
    """In percent. The search and the kernel are cut down as far as on the larger timed graph."""
    truth = pd.read_parquet(graph / "truth.parquet").astype(str).set_index("id")["label"]
    if as_large:
        matrices.LARGE, share = len(truth) // 2, len(truth) / ARXIV[0]
        similar.CANDIDATES = round(share * similar.CANDIDATES)
        ridge.MEETINGS = round(share * ridge.MEETINGS)
    detector = Detector(cache=graph / "cache").fit(*(graph / table for table in GRAPH))
    flags = detector.flags_.dropna(subset="score")
    classes = truth[flags["id"]].to_numpy()
    unknown = ~np.isin(classes, KNOWN[SOURCE])
    groups = flags["group"][unknown].fillna(0)

    detector.save(folder / "detector")
    project = Project(folder)
    for _ in range(ROUNDS):
        project.label(truth[project.next(VERDICTS)["id"]].to_dict())
    rest = project.search(limit=len(truth)).query("label.isna()")
    shares = {
        "AUROC": roc_auc_score(unknown, flags["score"]),
        "False alarms at 5%": flags["flagged"][~unknown].mean(),
        "Unknown nodes flagged": flags["flagged"][unknown].mean(),
        "Known nodes' classes right": (flags["predicted_class"] == classes)[~unknown].mean(),
        "Groups' adjusted mutual information": adjusted_mutual_info_score(classes[unknown], groups),
        "Classes found by 100 verdicts": len(project.classes()) / truth.nunique(),
        "Suggestions right after them": (rest["predicted_class"] == rest["id"].map(truth)).mean(),
    }
    return {name: 100 * share for name, share in shares.items()}
