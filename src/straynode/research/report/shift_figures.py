"""The ID-to-OOD gap, and accuracy against dollars."""

from statistics import fmean

from straynode.report.figures import BLUE, COLOURS, GREY, RED, Picture, panels
from straynode.research.report.runs import Run, grouped
from straynode.research.report.shift_runs import labels_in, mean_of

MARKERS = "os^Dv"


def gap_figure(runs: list[Run]) -> Picture:
    """The paper's Figure 7."""
    labels = labels_in(runs)
    datasets, shifts = list(grouped(runs, "dataset")), list(grouped(runs, "shift"))
    size = (max(2.6, 7 / len(shifts)), 1.1 + 0.19 * len(labels))
    with panels(len(datasets), len(shifts), size, sharex="row", sharey=True) as (figure, axes):
        for (dataset, shift), members in grouped(runs, "dataset", "shift").items():
            axis = axes[datasets.index((dataset,)), shifts.index((shift,))]
            for (label,), group in grouped(members, "label").items():
                height = labels.index(label)
                inside, outside = mean_of(group, "id_accuracy"), mean_of(group, "ood_accuracy")
                if inside and outside:
                    axis.plot([inside.value, outside.value], [height] * 2, color=GREY, linewidth=1)
                    axis.plot(inside.value, height, "o", color=BLUE, markerfacecolor="white")
                    axis.plot(outside.value, height, "o", color=RED)
                if paper := mean_of(group, "paper_ood"):
                    axis.plot(paper.value, height, "|", color="black", markersize=8)
            axis.set(title=f"{dataset}\n{shift}", xlabel="Accuracy")
        for axis in axes.flat:
            if not axis.lines:
                axis.text(
                    0.5, 0.5, "no such split", ha="center", color=GREY, transform=axis.transAxes
                )
        axes[0, 0].set_yticks(range(len(labels)), labels)
        axes[0, 0].set_ylim(len(labels) - 0.5, -0.5)
    caption = (
        "The ring is ID accuracy, the dot OOD accuracy, and a stroke the paper's OOD accuracy."
    )
    return Picture("The gap from ID to OOD", figure, caption, name="shift-gap")


def cost_figure(runs: list[Run]) -> Picture:
    """One panel for each data set on which something cost money."""
    datasets = [
        members
        for members in grouped(runs, "dataset").values()
        if any(run["cost_usd"] for run in members)
    ]
    labels = labels_in(runs)
    with panels(len(datasets), 1, (7, max(3, 0.24 * len(labels)))) as (figure, axes):
        for axis, members in zip(axes.flat, datasets, strict=True):
            for (label,), group in grouped(members, "label").items():
                shape, colour = divmod(labels.index(label), len(COLOURS))
                style = {"marker": MARKERS[shape % len(MARKERS)], "color": COLOURS[colour]}
                point = [fmean(run[name] for run in group) for name in ("cost_usd", "ood_accuracy")]
                axis.plot(*point, linestyle="", markersize=7, label=label, **style)
                if group[0]["paper_cost"] and group[0]["paper_ood"]:
                    paper = group[0]["paper_cost"], group[0]["paper_ood"]
                    axis.plot(*paper, markersize=7, markerfacecolor="none", **style)
            axis.set(title=members[0]["dataset"], xlabel="Dollars a run", ylabel="OOD accuracy")
            axis.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    caption = "A hollow mark is the paper's value for the method of that colour and shape."
    return Picture("Accuracy against dollars", figure, caption, name="shift-dollars")
