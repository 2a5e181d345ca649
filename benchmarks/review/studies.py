"""Each study measures one data set and seed, and returns each method's figures in percent."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import plain
from cases import Case, Data
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import average_precision_score, f1_score

from straynode.project.suspects import find_suspects

VERDICTS, EARLY, BATCH = 100, 30, 10
SMALLEST_CLASS = 3
FLIPPED = 0.1
OURS = "straynode"

Figures = dict[str, dict[str, float]]


def new_classes(data: Data, name: str, seed: int, scratch: Path) -> Figures:
    case = data.field(name, "past-600" if name == "huffpost" else "random", seed)
    names, sizes = np.unique(case.truth[case.is_new], return_counts=True)
    new = names[sizes >= SMALLEST_CLASS]
    figures = {}
    for method, reviewed, predicted in _sessions(case, seed, scratch):
        rest = _unreviewed(case, reviewed)
        left = new[np.isin(new, case.truth[rest])]
        f1 = f1_score(case.truth[rest], predicted[rest], labels=left, average="macro")
        figures[method] = {
            f"Seen by {count}": 100 * np.isin(new, case.truth[reviewed[:count]]).mean()
            for count in (EARLY, VERDICTS)
        } | {"F1": 100 * f1, "classes": len(new)}
    return figures


def no_labels(data: Data, name: str, seed: int, scratch: Path) -> Figures:
    case = data.unlabelled(name, seed)
    sessions = list(_sessions(case, seed, scratch / "picked"))
    project, drawn = case.project(scratch / "drawn"), sessions[-1][1]
    project.label(case.answers(drawn))
    sessions.append((f"Random, with {OURS}'s classifier", drawn, _predicted(project.table())))
    return {
        method: {"Accuracy": 100 * (predicted == case.truth)[_unreviewed(case, reviewed)].mean()}
        for method, reviewed, predicted in sessions
    }


def discovery(data: Data, name: str, seed: int, scratch: Path) -> Figures:
    case, tested = data.discovery(name, seed)
    flags = case.detector().flags_
    rows = flags[flags["id"].isin(tested)]
    truth = case.truth[case.places(rows["id"])]
    clusters = {
        OURS: ("group " + rows["group"].astype("string")).fillna(rows["predicted_class"]),
        "Without groups": rows["predicted_class"],
    }
    figures = {}
    for method, found in clusters.items():
        counts = pd.crosstab(found.to_numpy(object), truth).to_numpy()
        matched = counts[linear_sum_assignment(counts, maximize=True)].sum()
        figures[method] = {"Accuracy": 100 * matched / len(tested), "Clusters": len(counts)}
    return figures


def audit(data: Data, name: str, seed: int, scratch: Path) -> Figures:
    case = data.field(name, "easy", seed)
    project = case.project(scratch)
    tables = {"Before the audit": project.table()}
    drawn = case.places(project.next(VERDICTS, audit=True)["id"])
    project.label(case.answers(drawn))
    tables["After it"] = project.table()
    rest = _unreviewed(case, drawn)
    figures = {}
    for method, table in tables.items():
        flagged = table["flagged"].to_numpy(bool)
        # A class that the audit has named is predicted, and no longer flagged.
        found = flagged | ~np.isin(_predicted(table), case.given)
        figures[method] = {
            "False alarms": 100 * flagged[rest & ~case.is_new].mean(),
            "Found": 100 * found[rest & case.is_new].mean(),
        }
    return figures


def wrong_labels(data: Data, name: str, seed: int, scratch: Path) -> Figures:
    case, rng = data.field(name, "random", seed), np.random.default_rng(seed)
    labelled, given = np.flatnonzero(case.given != ""), case.given.copy()
    for node in rng.permutation(labelled)[: round(FLIPPED * len(labelled))]:
        given[node] = rng.choice(np.setdiff1d(case.given[labelled], given[node]))
    wrong, project = given != case.given, replace(case, given=given).project(scratch)
    scene = project.folder.scene()
    ranked = find_suspects(scene.learner, scene.state.labels, len(scene.state.classes)).nodes
    listed = wrong[case.places(project.next(len(labelled), suspects=True)["id"])]
    precisions = {
        OURS: average_precision_score(wrong[ranked], -np.arange(len(ranked))),
        f"{OURS}, only those that it lists": (
            (listed.cumsum() / np.arange(1, len(listed) + 1))[listed].sum() / wrong.sum()
        ),
    }
    for method, doubts in plain.cleanlab_doubts(case.vectors()[labelled], given[labelled]).items():
        precisions[method] = average_precision_score(wrong[labelled], doubts)
    return {method: {"Average precision": 100 * value} for method, value in precisions.items()}


def _sessions(case: Case, seed: int, scratch: Path) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each method's name, the nodes that it asked about in order, and its final predictions."""
    yield OURS, *_session(case, scratch / "named")

    names, numbers = np.unique(case.truth, return_inverse=True)
    codes = np.array([f"zq{number:03}" for number in range(len(names))])
    truth = codes[numbers]
    coded = replace(case, truth=truth, given=np.where(case.given == "", "", truth))
    reviewed, predicted = _session(coded, scratch / "coded")
    yield f"{OURS}, with codes for names", reviewed, names[np.searchsorted(codes, predicted)]

    vectors = case.vectors()
    for method, picker in plain.PICKERS.items():
        labels, batches, rng = case.given.copy(), [], np.random.default_rng(seed)
        for _ in range(VERDICTS // BATCH):
            batches.append(picker(vectors, labels, BATCH, rng))
            labels[batches[-1]] = case.truth[batches[-1]]
        yield method, np.concatenate(batches), plain.fitted(vectors, labels).predict(vectors)


def _session(case: Case, folder: Path) -> tuple[np.ndarray, np.ndarray]:
    project, batches = case.project(folder), []
    for _ in range(VERDICTS // BATCH):
        batches.append(case.places(project.next(BATCH)["id"]))
        project.label(case.answers(batches[-1]))
    return np.concatenate(batches), _predicted(project.table())


def _predicted(table: pd.DataFrame) -> np.ndarray:
    return table["predicted_class"].fillna("").to_numpy(str)


def _unreviewed(case: Case, reviewed: np.ndarray) -> np.ndarray:
    return (case.given == "") & ~np.isin(np.arange(len(case.given)), reviewed)
