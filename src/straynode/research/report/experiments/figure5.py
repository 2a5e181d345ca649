"""Figure 5: the energy of known and unknown test nodes, under a baseline and under LLMGuard."""

import numpy as np
from matplotlib.axes import Axes

from straynode.files import read_arrays
from straynode.report.figures import BLUE, RED, Picture, panels
from straynode.report.page import Section
from straynode.report.tables import Cell, Table
from straynode.research.report.experiments.beside import (
    PAIR_HEADINGS,
    Dataset,
    pair_cells,
    protocol,
    reported,
)
from straynode.research.report.experiments.paper import METHODS, TABLE1
from straynode.research.report.runs import MARK, REAL_OUTLIERS, Run, grouped, label, measured

MOST_BINS = 40


def sections(runs: list[Run], datasets: list[Dataset]) -> list[Section]:
    runs = measured(runs)
    groups = list(grouped(runs, "dataset").values())
    rows: list[list[Cell]] = []
    with panels(len(groups), max(map(len, groups)), (4.2, 2.8)) as (figure, axes):
        for row, group, dataset in zip(axes, groups, datasets, strict=True):
            for axis, run in zip(row, group, strict=False):
                name = label(METHODS[run["method"]], run["outliers"], run["llm"])
                _draw(axis, run)
                axis.set(title=f"{run['dataset']}: {name}", xlabel="Energy", ylabel="Density")
                paper = reported(TABLE1[run["method"]], dataset)
                rows.append([run["dataset"], name, *pair_cells([run], paper)])
            for unused in row[len(group) :]:
                unused.remove()
        axes[0, 0].legend()
    caption = (
        "The propagated energy of test nodes. The less the two overlap, the better. "
        f"{protocol(runs, datasets)}"
    )
    if any(run["outliers"] in REAL_OUTLIERS for run in runs):
        caption += f" {MARK}"
    table = Table(
        "The runs in Figure 5", ["Data set", "Method", *PAIR_HEADINGS], rows, name="figure5"
    )
    return [Section("Figure 5: energy", [Picture("Figure 5", figure, caption, "figure5"), table])]


def _draw(axis: Axes, run: Run) -> None:
    truth = read_arrays(run["split"] / "truth.safetensors")
    energy = read_arrays(run["scores"] / "scores.safetensors")["score"][truth["test"]]
    bins = np.histogram_bin_edges(energy.astype(float), min(MOST_BINS, 1 + int(len(energy) ** 0.5)))
    known = truth["labels"] >= 0
    for name, members, colour in (("Known", known, BLUE), ("Unknown", ~known, RED)):
        density = np.histogram(energy[members], bins, density=True)[0]
        axis.stairs(density, bins, fill=True, color=colour, alpha=0.3)
        axis.stairs(density, bins, color=colour, linewidth=1.4, label=name)
