"""Sets a detector against the better of the two plain scripts, under each labelling."""

import math

from straynode.report.tables import Cell, Number, Table
from straynode.research.report.comparison import SCRIPTS, Comparison, compare, variant_label
from straynode.research.report.runs import Run, summary

BEHIND = 3


def field_tables(runs: list[Run]) -> list[Table]:
    comparisons = compare(runs, SCRIPTS)
    rows: list[list[Cell]] = [
        [
            *(item.ours[0]["dataset"], item.ours[0]["protocol"], variant_label(item.ours)),
            *(summary(item.ours, "auroc"), variant_label(item.rival), summary(item.rival, "auroc")),
            None if item.error_ratio is None else Number(item.error_ratio, digits=2),
        ]
        for item in comparisons
    ]
    by_cell = Table(
        "Against the better plain script",
        ["Data set", "Regime", "Method", "AUROC", "Better script", "Its AUROC", "Error ratio"],
        rows,
        "`plain_nearest` is the mean cosine to the 10 nearest labelled texts, and "
        "`plain_logistic` a logistic regression's confidence.",
        name="detection-scripts",
    )
    by_method: dict[str, list[Comparison]] = {}
    for item in comparisons:
        if item.ours[0]["labelling"] != "random":
            by_method.setdefault(variant_label(item.ours), []).append(item)
    overall = Table(
        "Field error ratio",
        ["Method", "Cells", "Error ratio", f"Cells over {BEHIND} points behind"],
        [[method, *_overall(items)] for method, items in by_method.items()],
        "The geometric mean over the cells whose labels are not random.",
        name="detection-field-ratio",
    )
    return [table for table in (by_cell, overall) if table.rows]


def _overall(cells: list[Comparison]) -> list[Cell]:
    ratios = [cell.error_ratio for cell in cells if cell.error_ratio is not None]
    mean = Number(math.prod(ratios) ** (1 / len(ratios)), digits=2) if ratios else None
    return [len(cells), mean, sum(cell.difference("auroc").value < -BEHIND for cell in cells)]
