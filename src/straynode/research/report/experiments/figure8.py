"""Figure 8: known nodes, hard outliers and random outliers, projected by t-SNE."""

from straynode.files import read_arrays
from straynode.report.figures import BLUE, RED, Picture, panels
from straynode.report.page import Section
from straynode.report.tables import Cell, Number, Table, mean_spread
from straynode.research.report.experiments.beside import series
from straynode.research.report.runs import Run

OUTLIERS = {"hard": (RED, "^"), "random": (BLUE, "s")}


def sections(runs: list[Run]) -> list[Section]:
    rows: list[list[Cell]] = []
    with panels(len(runs), 1, (6.4, 4.6)) as (figure, axes):
        for axis, run in zip(axes[:, 0], runs, strict=True):
            name, points = series(run, runs), read_arrays(run["points"] / "projection.safetensors")
            axis.scatter(*points["known"].T, s=12, color="#b5b5b5", lw=0, label="Labelled nodes")
            for kind, (colour, marker) in OUTLIERS.items():
                legend = f"{kind.capitalize()} outliers"
                axis.scatter(*points[kind].T, s=22, color=colour, marker=marker, lw=0, label=legend)
                nearest = mean_spread(points[f"{kind}_nearest"], digits=2)
                among = Number(float(points[f"{kind}_among"][0]), digits=2)
                rows.append([name, kind, len(points[kind]), nearest, among])
            axis.set(title=name, xticks=[], yticks=[])
            axis.spines[:].set_visible(False)
        figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    caption = (
        "t-SNE of the encoder's vectors. Hard outliers are written from an anchor, its subgraph "
        "and a nearby category, and random ones from an unrelated category alone. The paper finds "
        "that the hard ones overlap the known nodes more, and spread across them."
    )
    table = Table(
        "Similarity before the projection",
        ["Data set", "Outliers", "Shown", "To the nearest labelled node", "To one another"],
        rows,
        "Mean cosine similarity, ± its standard deviation over outliers. The paper gives none.",
        "figure8",
    )
    picture = Picture("Figure 8", figure, caption, "figure8")
    return [Section("Figure 8: the outliers' texts", [picture, table])]
