"""Table 2: LLMGuard against its controls, and without each of its parts."""

from straynode.report.page import Section
from straynode.report.tables import Cell, Table
from straynode.research.report.comparison import mean_auroc, paired_difference
from straynode.research.report.experiments.beside import Dataset, by_dataset, protocol
from straynode.research.report.experiments.paper import TABLE2
from straynode.research.report.runs import MARK, Run, grouped, label, measured

CONTROLS = {"idle": "No outlier loss", "random": "Random vectors", "known": "Known-class texts"}
ROWS = CONTROLS | {
    "unknown": "Real unknown texts †",
    "paper": "The paper's weight and margins",
    "file": "Outlier file",
}
MEANING = (
    "The controls have no outlier loss, or put random vectors or texts of the known classes in the "
    "outliers' place, with the same links. Real texts of the unknown classes are the ceiling. A "
    "node that lends its text is not scored in that row. "
    "Without HOOD, the categories are unrelated ones and the LLM sees no node. Without IDG it sees "
    "the anchor but not its subgraph. Without EC only the LLM's own links are kept. Without FT the "
    "edge predictors read an untuned language model."
)
GAINS = "Gains are in AUROC, paired by seed, ± their standard error."


def sections(runs: list[Run], datasets: list[Dataset]) -> list[Section]:
    runs = measured(runs)
    llms = grouped(runs, "llm")
    variants = [
        (variant, llm, group)
        for (llm,), members in llms.items()
        for (variant,), group in grouped(members, "variant").items()
    ]
    source = "llm" if len(llms) > 1 else ""
    rows = [
        (label(ROWS.get(variant, variant), source, llm), group, TABLE2.get(variant, {}))
        for variant, llm, group in variants
    ]
    columns, cells = by_dataset("Variant", rows, datasets)
    for name in (dataset["name"] for dataset in datasets):
        columns += [f"{name} gain over no outlier loss", f"{name} gain over the best control"]
        for row, (variant, llm, _) in zip(cells, variants, strict=True):
            row += _gains(variant, grouped(runs, "dataset", "llm")[name, llm])
    caption = f"{protocol(runs, datasets)} {GAINS} {MARK}"
    table = Table("Table 2", columns, cells, caption, "table2")
    return [Section("Table 2: controls and ablations", [MEANING, table])]


def _gains(variant: str, runs: list[Run]) -> list[Cell]:
    groups = {name: group for (name,), group in grouped(runs, "variant").items()}
    if variant not in groups or variant == "idle":
        return [None, None]
    best = max((groups[name] for name in CONTROLS), key=mean_auroc)
    over_idle, over_best = (
        paired_difference(groups[variant], rival, "auroc") for rival in (groups["idle"], best)
    )
    return [over_idle, None if variant in CONTROLS else over_best]
