"""The detection runs: one row each, and their means."""

import math
from typing import Any

from straynode.report.figures import BLUE, GREY, Picture, panels
from straynode.report.page import Section
from straynode.report.tables import Cell, Number, Table
from straynode.research.report.comparison import comparison_tables
from straynode.research.report.field import field_tables
from straynode.research.report.runs import (
    MARK,
    METRICS,
    REAL_OUTLIERS,
    VARIANT,
    Run,
    grouped,
    label,
    measured,
    spread_note,
    summary,
    with_best,
)

NAMES = ("dataset", "regime", "method", "llm", "seed")
PANELS_ACROSS = 3
FIGURES = (*METRICS, "aupr_known")
MEANING = (
    "Each detector learns from labelled nodes of the known classes, and then scores test nodes, "
    "some of which belong to classes that were held out. AUROC and AUPR say how well it ranks "
    "those first. FPR95 is the share of them that it misses while keeping 95% of the known nodes, "
    "so lower is better. Accuracy is on the known classes."
)


def sections(runs: list[Run], datasets: list[dict[str, Any]]) -> list[Section]:
    runs = measured(runs)
    rows = [
        [
            *(run[name] for name in NAMES),
            *(Number(run[name], digits=2) for name in FIGURES),
            *(run["outliers"], run["labelling"]),
        ]
        for run in runs
    ]
    every_run = Table("Runs", [*NAMES, *FIGURES, "outliers", "labelling"], rows, name="detection")
    tables = [_summary(runs), *comparison_tables(runs), *field_tables(runs), _datasets(datasets)]
    return [Section("Detection", [MEANING, _overview(runs), *tables], data=[every_run])]


def _summary(runs: list[Run]) -> Table:
    rows: list[list[Cell]] = []
    for cell, members in grouped(runs, "dataset", "protocol").items():
        variants = grouped(members, *VARIANT)
        columns = [with_best(list(variants.values()), metric) for metric in METRICS]
        for (variant, group), *figures in zip(variants.items(), *columns, strict=True):
            rows.append([*cell, label(*variant), len(group), *figures])
    marked = any(run["outliers"] in REAL_OUTLIERS for run in runs)
    return Table(
        "Results by data set, regime and method",
        ["Data set", "Regime", "Method", "Seeds", *METRICS.values()],
        rows,
        f"{spread_note(runs)} The best mean is bold. {MARK if marked else ''}",
        name="detection-summary",
    )


def _overview(runs: list[Run]) -> Picture:
    cells = list(grouped(runs, "dataset", "protocol").values())
    columns = min(len(grouped(runs, "protocol")), PANELS_ACROSS)
    variants = list(grouped(runs, *VARIANT))
    size = (max(3.4, 7 / columns), 0.9 + 0.22 * len(variants))
    rows = math.ceil(len(cells) / columns)
    with panels(rows, columns, size, sharex="row", sharey=True) as (figure, axes):
        for axis, cell in zip(axes.flat, cells, strict=False):
            for variant, group in grouped(cell, *VARIANT).items():
                height, mean = variants.index(variant), summary(group, "auroc")
                assert mean is not None
                values = [run["auroc"] for run in group]
                axis.plot(values, [height] * len(values), "|", color=GREY, markersize=8)
                axis.plot(mean.value, height, "o", color=BLUE)
            axis.set(title=f"{cell[0]['dataset']}, {cell[0]['protocol']}", xlabel="AUROC")
        for axis in axes.flat[len(cells) :]:
            axis.set_axis_off()
        axes[0, 0].set_yticks(range(len(variants)), [label(*variant) for variant in variants])
        axes[0, 0].set_ylim(len(variants) - 0.5, -0.5)
    return Picture("AUROC at a glance", figure, "A dot is the mean, and a stroke is one seed.")


def _datasets(datasets: list[dict[str, Any]]) -> Table:
    rows = [
        [
            data["name"],
            "; ".join(data["known"]) or "drawn for each seed",
            data["exposure"] or "",
            data["credit"],
        ]
        for data in datasets
    ]
    return Table(
        "Data sets",
        ["Data set", "Known classes", "Exposure class", "Credit"],
        rows,
        "No method is tested on an exposure class. Every other class is held out.",
    )
