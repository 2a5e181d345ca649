"""Table 1: every detector on every data set."""

from straynode.report.page import Section
from straynode.report.tables import Table
from straynode.research.report.experiments.beside import Dataset, by_dataset, protocol
from straynode.research.report.experiments.paper import METHODS, TABLE1
from straynode.research.report.runs import MARK, VARIANT, Run, grouped, label, measured


def sections(runs: list[Run], datasets: list[Dataset]) -> list[Section]:
    """An exposure class changes the test nodes, so data sets that have one get their own table."""
    runs = measured(runs)
    tables: list[Table] = []
    for exposed in (False, True):
        block = [dataset for dataset in datasets if bool(dataset["exposure"]) == exposed]
        names = {dataset["name"] for dataset in block}
        if members := [run for run in runs if run["dataset"] in names]:
            title = "Table 1, with an exposure class" if exposed else "Table 1"
            tables.append(_table(title, "table1-exposure" if tables else "table1", members, block))
    return [Section("Table 1: detection", tables)]


def _table(title: str, name: str, runs: list[Run], datasets: list[Dataset]) -> Table:
    rows = []
    for method in dict.fromkeys([*METHODS, *(run["method"] for run in runs)]):
        variants = grouped([run for run in runs if run["method"] == method], *VARIANT)
        for (_, outliers, llm), group in (variants or {(method, "none", "none"): []}).items():
            shown = label(METHODS.get(method, method), outliers, llm)
            rows.append((shown, group, TABLE1.get(method, {})))
    marked = any("†" in shown for shown, _, _ in rows)
    caption = f"{protocol(runs, datasets)} Our best is bold, and an empty cell was not run."
    columns, cells = by_dataset("Method", rows, datasets)
    return Table(title, columns, cells, f"{caption} {MARK}" if marked else caption, name)
