"""Sets each detector that is not a published one against the best that is."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from statistics import fmean, stdev

from straynode.report.tables import Cell, Number, Table
from straynode.research.report.experiments.paper import METHODS as PUBLISHED
from straynode.research.report.runs import REAL_OUTLIERS, VARIANT, Run, grouped, label, summary

# What a user would write on the same embeddings.
SCRIPTS = ("plain_nearest", "plain_logistic")
# These rescore the plain classifier, so their accuracy is its accuracy.
RESCORERS = ("msp", "energy", "gnnsafe", "grasp")


@dataclass(frozen=True)
class Comparison:
    """The runs of one data set and regime: of a detector, its rival and the plain classifier."""

    ours: list[Run]
    rival: list[Run]
    plain: list[Run]

    @property
    def error_ratio(self) -> float | None:
        """(100 - AUROC) / (100 - the rival's), which a faultless rival leaves undefined."""
        rival_error = 100 - mean_auroc(self.rival)
        return (100 - mean_auroc(self.ours)) / rival_error if rival_error > 1e-9 else None

    def difference(self, metric: str) -> Number:
        return paired_difference(self.ours, self.rival, metric)


def paired_difference(ours: list[Run], rival: list[Run], metric: str) -> Number:
    """Ours less the rival's, seed by seed: the mean and its standard error."""
    by_seed = {run["seed"]: run[metric] for run in rival}
    differences = [run[metric] - by_seed[run["seed"]] for run in ours]
    error = stdev(differences) / math.sqrt(len(differences)) if differences[1:] else None
    return Number(fmean(differences), error)


def compare(runs: list[Run], rival_methods: Collection[str] = PUBLISHED) -> list[Comparison]:
    comparisons = []
    for members in grouped(runs, "dataset", "protocol").values():
        variants = grouped(members, *VARIANT)
        rivals = [
            group
            for (method, outliers, _), group in variants.items()
            if method in rival_methods and outliers not in REAL_OUTLIERS
        ]
        plain = next((group for group in rivals if group[0]["method"] in RESCORERS), [])
        comparisons += [
            Comparison(group, max(rivals, key=mean_auroc), plain)
            for (method, _, _), group in variants.items()
            if rivals and method not in (*PUBLISHED, *SCRIPTS)
        ]
    return comparisons


def comparison_tables(runs: list[Run]) -> list[Table]:
    rows: list[list[Cell]] = []
    ratios: dict[tuple[str, str], list[float]] = {}
    for item in compare(runs):
        run, ratio = item.ours[0], item.error_ratio
        rows.append(
            [
                *(
                    run["dataset"],
                    run["protocol"],
                    variant_label(item.ours),
                    variant_label(item.rival),
                ),
                None if ratio is None else Number(ratio, digits=2),
                *(item.difference("auroc"), item.difference("fpr95")),
                *(summary(item.ours, "id_accuracy"), summary(item.plain, "id_accuracy")),
            ]
        )
        if ratio is not None:
            ratios.setdefault((variant_label(item.ours), run["protocol"]), []).append(ratio)
    by_cell = Table(
        "Against the best published method",
        [
            *("Data set", "Regime", "Method", "Best published", "Error ratio"),
            *("AUROC difference", "FPR95 difference", "Accuracy", "Plain network's accuracy"),
        ],
        rows,
        "The best published method is the one with the highest mean AUROC among those that were "
        "run and use no real outliers. The error ratio is (100 - AUROC) / (100 - its AUROC), so "
        "below 1 is better. Differences are paired by seed, ± their standard error; accuracies "
        "are ± their standard deviation.",
        name="detection-comparison",
    )
    by_regime = Table(
        "Error ratio by regime",
        ["Method", "Regime", "Data sets", "Error ratio"],
        [
            [*key, len(values), Number(math.prod(values) ** (1 / len(values)), digits=2)]
            for key, values in ratios.items()
        ],
        "The geometric mean over data sets.",
        name="detection-error-ratio",
    )
    return [table for table in (by_cell, by_regime) if table.rows]


def mean_auroc(runs: list[Run]) -> float:
    return fmean(run["auroc"] for run in runs)


def variant_label(runs: list[Run]) -> str:
    return label(*(runs[0][column] for column in VARIANT))
