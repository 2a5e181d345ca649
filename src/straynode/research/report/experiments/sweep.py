"""What the two sweeps, Figures 6 and 7, share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from straynode.report.tables import Cell
from straynode.research.report.experiments.beside import PAIR, Dataset, pair_cells, reported
from straynode.research.report.experiments.paper import CHOSEN, TABLE1
from straynode.research.report.runs import METRICS, Run, summary

MARKERS = "os^Dvp"


def draw_line(
    axes: np.ndarray, places: Sequence[float], groups: Sequence[list[Run]], name: str
) -> None:
    """Each group's AUROC on the first axis and FPR95 on the second, with bars for the spread."""
    for axis, metric in zip(axes, PAIR, strict=True):
        points = [point for group in groups if (point := summary(group, metric))]
        means, spreads = [point.value for point in points], [point.spread or 0 for point in points]
        marker = MARKERS[len(axis.containers) % len(MARKERS)]
        axis.errorbar(places, means, spreads, marker=marker, label=name, elinewidth=0.8)
        axis.set_ylabel(METRICS[metric])


def add_legend(figure: Figure) -> None:
    lines: list[Any] = figure.axes[0].containers
    names = [str(line.get_label()) for line in lines]
    figure.legend(lines, names, loc="outside upper center", ncols=min(4, len(lines)))


def sweep_cells(group: list[Run], datasets: list[Dataset]) -> list[Cell]:
    """The paper prints figures only for the values that it chose."""
    run = group[0]
    dataset = next(dataset for dataset in datasets if dataset["name"] == run["dataset"])
    chosen = run["value"] == CHOSEN[run["variant"]]
    return pair_cells(group, reported(TABLE1["llmguard"] if chosen else {}, dataset))
