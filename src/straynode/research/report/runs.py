"""Detection runs as the planner describes them: dicts of names, and of artifacts' folders."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from straynode.files import read_json
from straynode.report.tables import Cell, Number, mean_spread

Run = dict[str, Any]

# What tells two ways of running a detector apart.
VARIANT = ("method", "outliers", "llm")
METRICS = {"auroc": "AUROC", "aupr": "AUPR", "fpr95": "FPR95", "id_accuracy": "Accuracy"}
REAL_OUTLIERS = {"exposure": "exposure class", "file": "outlier file"}
MARK = "† Trained on real outliers."


def measured(runs: Iterable[Run]) -> list[Run]:
    """With their metrics, and with the `protocol` that tables show: the regime and labelling."""
    return [
        run | read_json(run["metrics"] / "metrics.json") | {"protocol": _protocol(run)}
        for run in runs
    ]


def _protocol(run: Run) -> str:
    return run["regime"] + ("" if run["labelling"] == "random" else f", {run['labelling']} labels")


def grouped(runs: Iterable[Run], *columns: str) -> dict[tuple[Any, ...], list[Run]]:
    groups: dict[tuple[Any, ...], list[Run]] = {}
    for run in runs:
        groups.setdefault(tuple(run[column] for column in columns), []).append(run)
    return groups


def summary(runs: Iterable[Run], metric: str) -> Number | None:
    return mean_spread(run[metric] for run in runs)


def label(method: str, outliers: str, llm: str) -> str:
    if outliers in REAL_OUTLIERS:
        return f"{method}, {REAL_OUTLIERS[outliers]} †"
    return f"{method}, LLM {llm}" if outliers == "llm" else method


def spread_note(runs: list[Run]) -> str:
    """What the figures are, for a caption."""
    seeds = len(grouped(runs, "seed"))
    if seeds == 1:
        return "Percent, for one seed."
    fixed = len(grouped(runs, "dataset", "protocol", "split")) == len(
        grouped(runs, "dataset", "protocol")
    )
    over = "training seeds on one label split" if fixed else "seeds"
    return f"Percent: mean ± standard deviation over {seeds} {over}."


def with_best(groups: Sequence[list[Run]], metric: str) -> list[Cell]:
    """Each group's summary, with the best in bold, and any that looks the same."""
    cells = [summary(runs, metric) for runs in groups]
    values = [round(cell.value, 1) for cell in cells if cell]
    best = (min if metric == "fpr95" else max)(values) if len(values) > 1 else None
    return [cell and replace(cell, best=round(cell.value, 1) == best) for cell in cells]


def seconds(artifact: Path) -> float:
    """How long the job that built an artifact took."""
    return read_json(artifact / "manifest.json")["seconds"]
