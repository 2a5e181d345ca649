"""The detection runs: one row each, and their means."""

from typing import Any

from straynode.report.comparison import comparison_tables
from straynode.report.figures import BLUE, GREY, Picture, panels
from straynode.report.page import Section
from straynode.report.runs import (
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
from straynode.report.tables import Cell, Number, Table

NAMES = ("dataset", "regime", "method", "llm", "seed")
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
            run["outliers"],
        ]
        for run in runs
    ]
    every_run = Table("Runs", [*NAMES, *FIGURES, "outliers"], rows, name="detection")
    tables = [_summary(runs), *comparison_tables(runs), _datasets(datasets)]
    return [Section("Detection", [MEANING, _overview(runs), *tables], data=[every_run])]


def _summary(runs: list[Run]) -> Table:
    rows: list[list[Cell]] = []
    for cell, members in grouped(runs, "dataset", "regime").items():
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
    datasets, regimes = grouped(runs, "dataset"), list(grouped(runs, "regime"))
    variants = list(grouped(runs, *VARIANT))
    size = (max(3.4, 7 / len(regimes)), 0.9 + 0.22 * len(variants))
    with panels(len(datasets), len(regimes), size, sharex="row", sharey=True) as (figure, axes):
        for row, members in zip(axes, datasets.values(), strict=True):
            for axis, cell in zip(row, grouped(members, "regime").values(), strict=True):
                for variant, group in grouped(cell, *VARIANT).items():
                    height, mean = variants.index(variant), summary(group, "auroc")
                    assert mean is not None
                    values = [run["auroc"] for run in group]
                    axis.plot(values, [height] * len(values), "|", color=GREY, markersize=8)
                    axis.plot(mean.value, height, "o", color=BLUE)
                axis.set(title=f"{cell[0]['dataset']}, {cell[0]['regime']}", xlabel="AUROC")
        axes[0, 0].set_yticks(range(len(variants)), [label(*variant) for variant in variants])
        axes[0, 0].set_ylim(len(variants) - 0.5, -0.5)
    return Picture("AUROC at a glance", figure, "A dot is the mean, and a stroke is one seed.")


def _datasets(datasets: list[dict[str, Any]]) -> Table:
    rows = [
        [data["name"], "; ".join(data["known"]), data["exposure"] or "", data["credit"]]
        for data in datasets
    ]
    return Table(
        "Data sets",
        ["Data set", "Known classes", "Exposure class", "Credit"],
        rows,
        "No method is tested on an exposure class. Every other class is held out.",
    )
