"""Figure 7: detection against lambda, K, L and eta, each varied alone."""

from straynode.report.figures import GREY, Picture, panels
from straynode.report.page import Section
from straynode.report.tables import Cell, Table
from straynode.research.report.experiments.beside import PAIR_HEADINGS, Dataset, protocol, series
from straynode.research.report.experiments.paper import CHOSEN
from straynode.research.report.experiments.sweep import add_legend, draw_line, sweep_cells
from straynode.research.report.runs import Run, grouped, measured

SETTINGS = {
    "weight": "Loss weight λ",
    "categories_per_class": "Categories a class, K",
    "neighbours": "Outliers compared, L",
    "eta": "Strength threshold η",
}


def sections(runs: list[Run], datasets: list[Dataset]) -> list[Section]:
    runs = measured(runs)
    sweeps = grouped(runs, "variant")
    rows: list[list[Cell]] = []
    with panels(2, len(sweeps), (2.8, 2.2), sharex="col", sharey="row") as (figure, axes):
        for column, ((setting,), members) in zip(axes.T, sweeps.items(), strict=True):
            values = [value for (value,) in grouped(members, "value")]
            for line in grouped(members, "dataset", "llm").values():
                name, groups = series(line[0], runs), list(grouped(line, "value").values())
                draw_line(column, range(len(values)), groups, name)
                rows += [
                    [name, setting, value, *sweep_cells(group, datasets)]
                    for value, group in zip(values, groups, strict=True)
                ]
            column[1].set_xticks(range(len(values)), [f"{value:g}" for value in values])
            column[1].set_xlabel(SETTINGS[setting])
            for axis in column:
                if CHOSEN[setting] in values:
                    axis.axvline(values.index(CHOSEN[setting]), color=GREY, ls=":", zorder=1)
                axis.label_outer()
        add_legend(figure)
    caption = (
        "Each setting is varied alone, and the dotted line is the paper's choice. These are test "
        f"figures, so no default is chosen from them. {protocol(runs, datasets)}"
    )
    columns = ["Data set", "Setting", "Value", *PAIR_HEADINGS]
    table = Table("The points of Figure 7", columns, rows, name="figure7", folded=True)
    return [Section("Figure 7: settings", [Picture("Figure 7", figure, caption, "figure7"), table])]
