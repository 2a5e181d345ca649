"""Table 2: LLMGuard without each of its parts."""

from straynode.report.page import Section
from straynode.report.tables import Table
from straynode.research.report.experiments.beside import Dataset, by_dataset, protocol
from straynode.research.report.experiments.paper import TABLE2
from straynode.research.report.runs import Run, grouped, label, measured

MEANING = (
    "Without HOOD, the categories are unrelated ones and the LLM sees no node. Without IDG it sees "
    "the anchor but not its subgraph. Without EC only the LLM's own links are kept. Without FT the "
    "edge predictors read an untuned language model."
)


def sections(runs: list[Run], datasets: list[Dataset]) -> list[Section]:
    runs = measured(runs)
    rows = [
        (label(variant, "llm", llm), group, TABLE2[variant])
        for (llm,), members in grouped(runs, "llm").items()
        for (variant,), group in grouped(members, "variant").items()
    ]
    columns, cells = by_dataset("Variant", rows, datasets)
    table = Table("Table 2", columns, cells, protocol(runs, datasets), "table2")
    return [Section("Table 2: ablations", [MEANING, table])]
