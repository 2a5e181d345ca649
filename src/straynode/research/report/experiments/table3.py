"""Table 3: the distilled edge predictors, against asking the LLM about each pair."""

from straynode.files import read_json
from straynode.report.page import Section
from straynode.report.tables import Cell, Number, Table
from straynode.research.report.experiments.beside import Dataset, protocol, reported, series
from straynode.research.report.experiments.paper import TABLE3
from straynode.research.report.runs import Run, grouped, measured, seconds, summary

JUDGES = {"predictors": "Edge predictors", "llm": "LLM"}
MEANING = (
    "Both routes judge the pairs that may become edges. As in the paper, the predictors' time "
    "leaves out their set-up: tuning the language model, embedding the nodes and training. The "
    "next column counts it in. The LLM's time is a call's, or a call's share of a local batch."
)


def sections(runs: list[Run], datasets: list[Dataset]) -> list[Section]:
    runs, named = measured(runs), {dataset["name"]: dataset for dataset in datasets}
    rows: list[list[Cell]] = []
    for (dataset, _), members in grouped(runs, "dataset", "llm").items():
        for (judge,), group in grouped(members, "variant").items():
            # Seeds that share a split share its edges.
            efforts = [_effort(same[0]) for same in grouped(group, "edges").values()]
            pairs, judging, in_all = map(sum, zip(*efforts, strict=True))
            times = [_milliseconds(time, pairs) for time in (judging, in_all)]
            paper_time, paper_auroc = reported(TABLE3[judge], named[dataset])
            names = [series(group[0], runs), JUDGES[judge]]
            rows.append([*names, pairs, *times, paper_time, summary(group, "auroc"), paper_auroc])
    time_columns = ["ms a pair", "ms a pair, with set-up", "Paper's ms a pair"]
    columns = ["Data set", "Judge", "Pairs", *time_columns, "AUROC", "Paper's AUROC"]
    table = Table("Table 3", columns, rows, protocol(runs, datasets), "table3")
    return [Section("Table 3: edge completion", [MEANING, table])]


def _effort(run: Run) -> tuple[int, float, float]:
    """The pairs judged, the seconds spent judging, and the seconds with the set-up."""
    if run["variant"] == "llm":
        usage = read_json(run["verdicts"] / "usage.json")
        return usage["requests"], usage["seconds"], usage["seconds"]
    reports = read_json(run["edges"] / "edges.json")["predictors"].values()
    return (
        sum(report.get("scored", 0) for report in reports),
        sum(report.get("seconds", 0) for report in reports),
        sum(map(seconds, [run["edges"], *run["set_up"]])),
    )


def _milliseconds(total_seconds: float, pairs: int) -> Number | None:
    """Empty if nothing was timed: a batch API gives no time for a call."""
    if not (pairs and total_seconds):
        return None
    value = 1000 * total_seconds / pairs
    return Number(value, digits=4 if value < 1 else 1)
