"""Figure 6: detection against the number of outliers."""

from statistics import fmean

import numpy as np

from straynode.files import read_arrays, read_json
from straynode.report.figures import Picture, panels
from straynode.report.page import Section
from straynode.report.tables import Cell, Number, Table
from straynode.research.report.experiments.beside import PAIR_HEADINGS, Dataset, protocol, series
from straynode.research.report.experiments.sweep import add_legend, draw_line, sweep_cells
from straynode.research.report.runs import Run, grouped, measured


def sections(runs: list[Run], datasets: list[Dataset], limit: int) -> list[Section]:
    runs = measured(runs)
    rows: list[list[Cell]] = []
    stopped = {}
    with panels(1, 2, (4.2, 2.9)) as (figure, axes):
        for members in grouped(runs, "dataset", "llm").values():
            name, known = series(members[0], runs), _known_nodes(members[0])
            groups = list(grouped(members, "value").values())
            counts = [fmean(map(_outliers, group)) for group in groups]
            draw_line(axes[0], [100 * count / known for count in counts], groups, name)
            for group, count in zip(groups, counts, strict=True):
                shares = [Number(100 * share) for share in (group[0]["value"], count / known)]
                rows.append([name, *shares, Number(count, digits=0), *sweep_cells(group, datasets)])
            if round(groups[-1][0]["value"] * known) > limit:
                stopped[members[0]["dataset"]] = 100 * limit / known
        for axis in axes[0]:
            axis.set_xlabel("Outliers obtained, % of known nodes")
            axis.set_xlim(left=0)
        add_legend(figure)
    caption = (
        "The paper finds that AUROC levels off from 10%, and that FPR95 is best at 20%. "
        f"{protocol(runs, datasets)}"
    )
    note = ""
    if stopped:
        where = ", ".join(f"{name} at {share:.1f}%" for name, share in stopped.items())
        note = f"The limit of {limit} outliers stops {where}; experiments.figure6.limit raises it."
    columns = ["Data set", "% asked for", "% obtained", "Outliers", *PAIR_HEADINGS]
    picture = Picture("Figure 6", figure, f"{caption} {note}", "figure6")
    table = Table("The points of Figure 6", columns, rows, note, "figure6")
    return [Section("Figure 6: number of outliers", [picture, table])]


def _known_nodes(run: Run) -> int:
    classes = read_json(run["graph"] / "classes.json")
    known = [classes.index(name) for name in read_json(run["split"] / "split.json")["classes"]]
    return int(np.isin(read_arrays(run["graph"] / "graph.safetensors")["labels"], known).sum())


def _outliers(run: Run) -> int:
    return len(read_json(run["texts"] / "outliers.json"))
