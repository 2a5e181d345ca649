"""Opens what format 1 saved. `blend` is fitted again; other methods keep their models."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from straynode.detect.algorithm import BLEND, Algorithm
from straynode.detect.basis import Basis
from straynode.detect.calibration import Calibration, normal_quantiles
from straynode.detect.copies import Copies
from straynode.detect.findings import NOTHING
from straynode.detect.fitting import Fitted, fit_detector
from straynode.detect.folds import NO_NODES, held_out_for
from straynode.detect.groups import Group, join_groups, labelled_mean
from straynode.detect.packing import within
from straynode.detect.ridge import Ridge
from straynode.detect.sampling import UNCHECKED
from straynode.detect.spec import Rate
from straynode.detect.task import Outliers, Task
from straynode.encode.cosine import unit
from straynode.files import Arrays, read_arrays
from straynode.graph.model import UNLABELLED
from straynode.project.detector.review import flagged_among

SAME_TEXT, NO_CREDIT = 0.9999, 0.05
# Parts that could be left out then, and that `blend` no longer has.
GONE = ("contrast", "context")


def upgraded(
    files: Path, algorithm: Algorithm, whole: Task, rate: Rate
) -> tuple[Algorithm, Fitted, Outliers | None, np.ndarray]:
    """The last two are the outliers and their anchors, as far as they can be recovered."""
    models = read_arrays(files / "models.safetensors")
    if algorithm.module != BLEND:
        findings = pd.read_parquet(files / "verdicts.parquet")
        return algorithm, _as_it_was(findings, whole, models), None, NO_NODES
    if algorithm.fit_options.get("without") in GONE:
        algorithm = replace(algorithm, fit_options={"without": ""})
    outliers = _outliers(within(models, "0/state"), whole)
    anchors = _anchors(models, whole)
    fitted = fit_detector(
        algorithm,
        replace(whole, outliers=outliers),
        held_out=held_out_for(rate),
        anchors=anchors,
    )
    return algorithm, fitted, outliers, anchors


def table(options: dict[str, Any]) -> dict[str, Any]:
    """What were the defaults of `encoding` and `quotes` would now turn their detection off."""
    defaults = {"encoding": "utf-8", "quotes": True, "year_column": None}
    return {key: value for key, value in options.items() if (key, value) not in defaults.items()}


def with_members(groups: list[Group], whole: Task, fitted: Fitted, rate: Rate) -> list[Group]:
    """Format 1 lists only the typical members. Flagged nodes join as new ones would."""
    graph, originals = whole.graph, fitted.copies.originals
    nodes = np.unique(originals[fitted.findings["place"][flagged_among(fitted.findings, rate)]])
    origin = labelled_mean(graph, whole.features)
    numbers = join_groups(groups, whole.features, nodes, graph.adjacency[nodes], origin)
    typical = {id_ for group in groups for id_ in group.typical}
    listed = []
    for group in groups:
        joined = (graph.ids[node] for node in nodes[numbers == group.number].tolist())
        members = group.typical + [id_ for id_ in joined if id_ not in typical]
        listed.append(replace(group, members=members, size=len(members)))
    return listed


def _as_it_was(findings: pd.DataFrame, whole: Task, models: Arrays) -> Fitted:
    nodes = np.arange(len(whole.graph))
    held = sum(len(models[name]) for name in models if name.partition("/")[2] == "held")
    calibration = Calibration(normal_quantiles(held)[None], np.empty((1, 0)))
    missing = {name: NOTHING[name] for name in ("confidence", "runner_up")}
    findings = findings.assign(place=findings["node"], **missing)
    return Fitted(Copies(nodes, nodes), findings, Basis(UNCHECKED), calibration, models)


def _anchors(models: Arrays, whole: Task) -> np.ndarray:
    """The labelled nodes that no fold held out, if there were folds enough to hold out all."""
    labelled = np.flatnonzero(whole.graph.labels != UNLABELLED)
    held = np.concatenate([models[name] for name in models if name.partition("/")[2] == "held"])
    never = np.setdiff1d(labelled, held)
    return never if len(never) < len(labelled) / 4 else never[:0]


def _outliers(state: Arrays, whole: Task) -> Outliers | None:
    """Their texts were not saved, but their embeddings follow from the model's landmarks.

    A landmark began with a multiple of `embedding - centre`, and an embedding has length 1. The
    outliers came first, then labelled texts; a category was one of the model's outputs.
    """
    if "outlier_landmarks" not in state:
        return None
    centre = state["space.embedding_centre"]
    directions = unit(state["outlier_landmarks"][:, : len(centre)])
    along = directions @ centre
    lengths = np.sqrt((along**2 + 1 - centre @ centre).clip(0)) - along
    features = unit(centre + lengths[:, None] * directions)
    labelled = whole.features[whole.graph.labels != UNLABELLED]
    rows = [
        row for row, vector in enumerate(features[:1_000]) if (labelled @ vector).max() < SAME_TEXT
    ]
    landmarks = state["outlier_landmarks"]
    model = Ridge(0 * landmarks[0], landmarks, state["outlier_coefficients"])
    # Those that the model gave no credit to stay together, and so drag no other category down.
    outputs = np.pad(model.outputs(landmarks[rows]), ((0, 0), (1, 0)), constant_values=NO_CREDIT)
    categories = list(map(str, outputs.argmax(axis=1)))
    return Outliers([""] * len(rows), categories, features[rows]) if rows else None
