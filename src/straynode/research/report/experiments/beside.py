"""Sets our figures beside the paper's."""

from collections.abc import Mapping, Sequence
from typing import Any

from straynode.report.tables import Cell, Number
from straynode.research.report.runs import METRICS, Run, grouped, spread_note, summary, with_best

Dataset = dict[str, Any]
# The paper's pair of figures, by its data set.
Reported = Mapping[str, tuple[float, float]]

PAIR = ("auroc", "fpr95")
PAIR_HEADINGS = ("AUROC", "Paper's AUROC", "FPR95", "Paper's FPR95")


def reported(values: Reported, dataset: Dataset) -> list[Cell]:
    """The paper's pair for a data set, or two empty cells."""
    pair = values.get(dataset["paper"])
    return [Number(value, digits=2) for value in pair] if pair else [None, None]


def pair_cells(runs: list[Run], paper: Sequence[Cell]) -> list[Cell]:
    """The cells under `PAIR_HEADINGS`."""
    return [summary(runs, "auroc"), paper[0], summary(runs, "fpr95"), paper[1]]


def by_dataset(
    heading: str, rows: Sequence[tuple[str, list[Run], Reported]], datasets: list[Dataset]
) -> tuple[list[str], list[list[Cell]]]:
    """The headings and cells of a table in the paper's layout, with columns for each data set."""
    headings = [heading]
    columns: list[list[Cell]] = [[name for name, _, _ in rows]]
    for dataset in datasets:
        groups = [grouped(runs, "dataset").get((dataset["name"],), []) for _, runs, _ in rows]
        for index, metric in enumerate(PAIR):
            headings.append(f"{dataset['name']} {METRICS[metric]}")
            columns.append(with_best(groups, metric))
            paper = [reported(values, dataset)[index] for _, _, values in rows]
            if any(paper):
                headings.append(f"{headings[-1]}, paper")
                columns.append(paper)
    return headings, [list(row) for row in zip(*columns, strict=True)]


def protocol(runs: list[Run], datasets: list[Dataset]) -> str:
    """What a caption must say for the figures to be read rightly."""
    notes = [f"Regime {runs[0]['regime']}", spread_note(runs).removesuffix(".")]
    for dataset in datasets:
        if dataset["exposure"]:
            notes.append(f"No method is tested on {dataset['exposure']} in {dataset['name']}")
        if dataset["paper_split"] == "baselines":
            notes.append(
                f"The known classes of {dataset['name']} are those that the paper's Cora baselines "
                "seem to come from, not those that it states"
            )
    return ". ".join(notes) + "."


def series(run: Run, runs: list[Run]) -> str:
    """A run's data set, and its LLM where `runs` have several."""
    several = len({other["llm"] for other in runs if other["outliers"] == "llm"}) > 1
    return f"{run['dataset']}, LLM {run['llm']}" if several else run["dataset"]
