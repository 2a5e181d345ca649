"""The shift runs: one row each, and the tables and figures of the OOD-TAG paper."""

from collections.abc import Iterator
from statistics import fmean
from typing import Any

from straynode.files import read_json
from straynode.report.page import Section
from straynode.report.tables import Cell, Number, Table
from straynode.research.report.runs import Run, grouped
from straynode.research.report.shift_figures import cost_figure, gap_figure
from straynode.research.report.shift_runs import (
    COLUMNS,
    average_ranks,
    bare,
    by_label,
    labels_in,
    load_runs,
    mean_of,
    stand_ins,
    with_highest,
)
from straynode.research.shift.task import Sample, sample_sizes

MEANING = (
    "Each classifier learns on one part of the graph. It is tested on like nodes (ID), and on "
    "nodes that differ in degree, number of distinct words or year (OOD). Under a covariate shift "
    "that value itself moves; under a concept shift its tie to the class is reversed. Accuracies "
    "are in percent: the mean over seeds ± the standard deviation."
)
# The paper's tables by pipeline: the families in each, and the start of its methods' names.
PIPELINES = {
    "Feature enhancers, GCN": (("feature",), "gcn"),
    "Feature enhancers, MLP": (("feature",), "mlp"),
    "Text enhancers, GCN": (("tape", "kea", "pseudo-label"), ("gcn", "pseudo")),
    "Text enhancers, MLP": (("tape", "kea"), "mlp"),
    "Annotators and predictors": (("annotator", "predictor", "instructglm"), ""),
}
PARTS = {"id": "ID", "ood": "OOD"}


def sections(
    cells: list[dict[str, Any]],
    studies: list[dict[str, Any]],
    test_sample: Sample,
    graph_sample: int | None,
) -> list[Section]:
    every_run = load_runs(cells)
    rows = [[_plain(name, run[name]) for name in COLUMNS] for run in every_run]
    notes = [MEANING]
    if any(run["method"] == "multiview" for run in every_run):
        notes.append("multiview and the annotators adapt to the test nodes, without their labels.")
    if graph_sample:
        notes.append(f"Each graph was cut to at most {graph_sample:,} nodes.")
    if test_sample:
        sizes = "{:,} ID and {:,} OOD".format(*sample_sizes(test_sample))
        notes.append(f"LLM predictors were scored on up to {sizes} test nodes.")
    blocks: list[Any] = [" ".join(notes)]
    runs = [run for run in every_run if run["test_nodes"]]
    if runs:
        blocks += [_overview(runs), gap_figure(runs)]
    blocks.append(_splits(cells))
    if any(run["input_tokens"] != 0 for run in runs):
        blocks += _costs(runs)
    if asked := [run for run in runs if run["answers"] is not None]:
        blocks.append(_answers(asked))
    blocks += _pipeline_tables(runs)
    if studies:
        blocks += [_study(studies, whole=True), _study(studies, whole=False)]
    return [Section("Shift", blocks, data=[Table("Runs", COLUMNS, rows, name="shift")])]


def _plain(name: str, value: Any) -> Cell:
    if isinstance(value, bool):
        return str(value).lower()
    if name == "cost_usd" and value:
        return Number(value, digits=6)
    return Number(value, digits=2) if isinstance(value, float) else value


def _overview(runs: list[Run]) -> Table:
    labels, cells = labels_in(runs), grouped(runs, "dataset", "shift")
    columns = [by_label(members, labels, "ood_accuracy") for members in cells.values()]
    means = [
        Number(fmean(cell.value for cell in row)) if all(row) else None
        for row in zip(*columns, strict=True)
    ]
    return Table(
        "OOD accuracy",
        ["Method", *(", ".join(cell) for cell in cells), "Mean", "Average rank"],
        list(zip(labels, *columns, with_highest(means), average_ranks(columns), strict=True)),
        f"The highest mean in each column is bold. {stand_ins(runs)}",
        name="shift-summary",
    )


def _splits(cells: list[dict[str, Any]]) -> Table:
    figures = {
        "train": "Train",
        "validation": "ID validation",
        "id_test": "ID test",
        "ood_validation": "OOD validation",
        "ood_test": "OOD test",
        "left_out": "Left out",
        "train_median": "Median, train",
        "test_median": "Median, test",
        "train_aligned": "Aligned, train",
        "test_aligned": "Aligned, test",
        "class_distance": "Class distance",
    }
    rows, notes = [], []
    for cell, members in grouped(cells, "dataset", "shift").items():
        summaries = [read_json(member["split"] / "summary.json") for member in members]
        made = [summary for summary in summaries if "note" not in summary]
        reasons = {summary["note"] for summary in summaries if "note" in summary}
        notes += [f" For {', '.join(cell)}, there is {reason}." for reason in sorted(reasons)]
        rows.append([*cell, *(bare(mean_of(made, name, digits=0)) for name in figures)])
    return Table(
        "Splits, and how strong each shift is",
        ["Data set", "Shift", *figures.values()],
        rows,
        "Means over seeds. Left out are nodes with no label or, under a time shift, no year. The "
        "median is of the degree, word count or year. Aligned is the percentage whose half "
        "of the classes goes with their half of that value; a concept shift reverses it. Class "
        "distance is the total variation between the training and OOD test classes, in percent."
        + "".join(notes),
        name="shift-splits",
    )


def _pipeline_tables(runs: list[Run]) -> Iterator[Table]:
    for title, (families, start) in PIPELINES.items():
        for (shift,), everything in grouped(runs, "shift").items():
            members = [
                r for r in everything if r["family"] in families and r["method"].startswith(start)
            ]
            if not members:
                continue
            if "annotator" in families:  # The paper shows these beside its plain GCN.
                members = [run for run in everything if run["method"] == "gcn-sbert"] + members
            name = f"shift-{title.lower().replace(',', '').replace(' ', '-')}-{shift}"
            columns, rows = _beside_the_paper(members)
            yield Table(f"{title}: {shift}", columns, rows, stand_ins(members), name, folded=True)


def _beside_the_paper(runs: list[Run]) -> tuple[list[str], list[Any]]:
    labels = labels_in(runs)
    columns: dict[str, Any] = {"Method": labels}
    ours: dict[str, list[list[Number | None]]] = {part: [] for part in PARTS}
    for (dataset,), members in grouped(runs, "dataset").items():
        for part, heading in PARTS.items():
            ours[part].append(by_label(members, labels, f"{part}_accuracy"))
            columns[f"{dataset} {heading}"] = ours[part][-1]
            if any(paper := by_label(members, labels, f"paper_{part}")):
                columns[f"{dataset} {heading}, paper"] = [c and Number(c.value) for c in paper]
    for part, heading in PARTS.items():
        columns[f"Average rank, {heading}"] = average_ranks(ours[part])
    return list(columns), list(zip(*columns.values(), strict=True))


def _costs(runs: list[Run]) -> list[Any]:
    """The paper's Table 7, which is for concept-degree, or else for the first shift."""
    shifts = grouped(runs, "shift")
    chosen = shifts.get(("concept-degree",)) or next(iter(shifts.values()))
    shown = [
        run
        for run in chosen
        if not run["method"].startswith("mlp")
        and (run["input_tokens"] != 0 or run["method"] in ("gcn-sbert", "multiview", "instructglm"))
    ]
    figures = {"ood_accuracy": 1, "paper_ood": 1, "cost_usd": 3, "paper_cost": 2}
    figures |= {"input_tokens": 0, "output_tokens": 0}
    rows = [
        [*names, *(bare(mean_of(group, name, digits)) for name, digits in figures.items())]
        for names, group in grouped(shown, "dataset", "label").items()
    ]
    table = Table(
        f"Accuracy and cost under {chosen[0]['shift']} (the paper's Table 7)",
        [
            "Data set",
            "Method",
            "OOD",
            "OOD, paper",
            "Dollars",
            "Dollars, paper",
            "Tokens in",
            "Tokens out",
        ],
        rows,
        "What one run would cost on its own, with nothing cached. A local model costs no dollars. "
        "A cost is empty where a recording has no token counts or no price.",
        name="shift-costs",
    )
    priced = [run for run in shown if run["cost_usd"] is not None]
    return [table, cost_figure(priced)] if any(run["cost_usd"] for run in priced) else [table]


def _answers(runs: list[Run]) -> Table:
    figures = {"answers": 0, "unnamed": 1, "coverage": 1, "annotation_accuracy": 1}
    figures |= {"ood_accuracy": 1, "ood_accuracy_unannotated": 1}
    # An enhancer's answers are the same for every view and backbone.
    askers = [
        run | {"asker": run["family"] if run["family"] in ("tape", "kea") else run["method"]}
        for run in runs
    ]
    rows = []
    for names, group in grouped(askers, "dataset", "asker", "llm", "answered_by").items():
        cells = [bare(mean_of(group, name, digits)) for name, digits in figures.items()]
        rows.append([*names, *cells[:3], *(cells[3:] if cells[3] else [None] * 3)])
    return Table(
        "The LLM's answers",
        [
            *("Data set", "Method", "LLM", "Model", "Answers", "Unusable", "Coverage"),
            *("Annotations right", "OOD", "OOD without the annotated"),
        ],
        rows,
        "Means over shifts and seeds. An unusable answer names no class (for KEA, no term), and "
        "is scored as wrong. Coverage is the percentage of the graph that a recording has.",
        name="shift-answers",
    )


def _study(studies: list[dict[str, Any]], *, whole: bool) -> Table:
    metric = "ood_accuracy" if whole else "ood_accuracy_unannotated"
    scored = "all OOD test nodes" if whole else "the OOD test nodes that were not annotated"
    rows = [cell | row for cell in studies for row in read_json(cell["study"] / "study.json")]
    sources = [source for (source,) in grouped(rows, "labels")]
    table = []
    for names, group in grouped(rows, "dataset", "shift", "method", "selection").items():
        given = grouped(group, "labels")
        table.append(
            [
                *names,
                bare(mean_of(group, "gcn_accuracy_on_chosen")),
                bare(mean_of(given.get(("recorded",), []), "annotation_accuracy")),
                *(mean_of(given.get((source,), []), metric) for source in sources),
            ]
        )
    return Table(
        f"Selection and annotation accuracy, on {scored} (Appendix C; uses true test labels)",
        [
            *("Data set", "Shift", "Method", "Selection"),
            *("GCN right on the chosen", "Recording right on the chosen"),
            *(f"Labels: {source}" for source in sources),
        ],
        table,
        "The chosen nodes are given their true labels, with a share changed at random, so these "
        "figures are no method's result. Choosing hard nodes leaves easier ones unannotated.",
        name="shift-annotation-study" + ("" if whole else "-unannotated"),
        folded=not whole,
    )
