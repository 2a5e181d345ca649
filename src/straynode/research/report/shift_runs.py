"""Shift runs as dicts of their names and metrics."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from straynode.files import read_json
from straynode.report.tables import Number, mean_spread
from straynode.research.report.runs import Run, grouped

COLUMNS = (
    *("dataset", "shift", "method", "llm", "seed", "test_nodes"),
    *("id_accuracy", "ood_accuracy", "cost_usd", "ood_accuracy_unannotated"),
    *("annotation_accuracy", "answers", "unnamed", "coverage", "input_tokens", "output_tokens"),
    *("model", "stand_in", "answered_by", "note"),
)


def load_runs(cells: list[dict[str, Any]]) -> list[Run]:
    """Every run has each of `COLUMNS`, and a `label` for tables."""
    runs = []
    llms = {run["llm"] for cell in cells for run in cell["runs"]} - {"none"}
    for cell in cells:
        shared = {name: cell[name] for name in ("dataset", "shift", "seed")}
        shared["note"] = read_json(cell["split"] / "summary.json").get("note")
        for run, metrics in zip(
            cell["runs"], read_json(cell["metrics"] / "metrics.json"), strict=True
        ):
            label = run["method"] + (" *" if run["stand_in"] else "")
            label += f", LLM {run['llm']}" if len(llms) > 1 and run["llm"] in llms else ""
            runs.append(dict.fromkeys(COLUMNS) | shared | run | metrics | {"label": label})
    return runs


def mean_of(runs: Iterable[Run], metric: str, digits: int = 1) -> Number | None:
    return mean_spread((run[metric] for run in runs if run[metric] is not None), digits)


def bare(number: Number | None) -> Number | None:
    return number and replace(number, spread=None)


def by_label(runs: list[Run], labels: Sequence[str], metric: str) -> list[Number | None]:
    """Each label's mean, with the highest in bold."""
    groups = grouped(runs, "label")
    return with_highest([mean_of(groups.get((label,), []), metric) for label in labels])


def with_highest(column: list[Number | None]) -> list[Number | None]:
    values = [round(cell.value, 1) for cell in column if cell]
    highest = max(values) if len(values) > 1 else None
    return [cell and replace(cell, best=round(cell.value, 1) == highest) for cell in column]


def average_ranks(columns: Sequence[Sequence[Number | None]]) -> list[Number | None]:
    """Each row's mean rank over the columns in which it has a value. Ties share their ranks."""
    ranks: list[list[float]] = [[] for _ in columns[0]]
    for column in columns:
        values = [cell.value for cell in column if cell]
        for row, cell in zip(ranks, column, strict=True):
            if cell:
                above = sum(value > cell.value for value in values)
                row.append(above + (values.count(cell.value) + 1) / 2)
    return [Number(fmean(row)) if row else None for row in ranks]


def labels_in(runs: Iterable[Run]) -> list[str]:
    return list(dict.fromkeys(run["label"] for run in runs))


def stand_ins(runs: Iterable[Run]) -> str:
    """What the mark on a label means, for a caption."""
    models = [
        f"{model} ({', '.join(dict.fromkeys(run['method'].split('+')[0] for run in group))})"
        for (model,), group in grouped((run for run in runs if run["stand_in"]), "model").items()
    ]
    return f"* Another model stands in for the paper's: {'; '.join(models)}." if models else ""
