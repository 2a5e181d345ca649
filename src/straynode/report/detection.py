"""The detection runs, one row each."""

from typing import Any

from straynode.files import read_json
from straynode.report.page import Section
from straynode.report.tables import Table

NAMES = ("dataset", "regime", "method", "llm", "seed")
METRICS = ("auroc", "aupr", "fpr95", "id_accuracy")


def sections(runs: list[dict[str, Any]]) -> list[Section]:
    columns = [*NAMES, *METRICS, "aupr_known", "outliers"]
    measured = [run | read_json(run["metrics"] / "metrics.json") for run in runs]
    rows = [[run[column] for column in columns] for run in measured]
    table = Table("Runs", columns, rows, name="detection")
    return [Section("Detection", [], data=[table])]
