"""What the results took: time by stage, and the LLMs' requests, tokens and dollars."""

from straynode.files import read_json
from straynode.llm.prices import repriced
from straynode.report.page import Section
from straynode.report.tables import Cell, Number, Table
from straynode.research.report.runs import Run, grouped, seconds

COUNTS = {
    "requests": "Requests",
    "failed": "Failed",
    "input_tokens": "Input tokens",
    "output_tokens": "Output tokens",
}


def sections(jobs: list[Run]) -> list[Section]:
    """Each of `jobs` has a `dataset`, a `stage`, its `artifact`, and any `llm` and `price`."""
    tables = [_usage([job for job in jobs if job["llm"]]), _times(jobs)]
    return [Section("Time and cost", [table for table in tables if table.rows])]


def _times(jobs: list[Run]) -> Table:
    rows: list[list[Cell]] = []
    for key, group in grouped(jobs, "dataset", "stage").items():
        total = sum(seconds(job["artifact"]) for job in group)
        rows.append([*key, len(group), Number(total), Number(total / len(group))])
    return Table(
        "Time by stage",
        ["Data set", "Stage", "Jobs", "Seconds", "Seconds a job"],
        rows,
        "Wall time when each artifact was built, with whatever replies and embeddings were cached "
        "by then. A job that several data sets share is listed under the first.",
        name="detection-times",
        folded=len(grouped(jobs, "dataset")) > 1,
    )


def _usage(jobs: list[Run]) -> Table:
    rows: list[list[Cell]] = []
    for key, group in grouped(jobs, "dataset", "llm", "stage").items():
        usages = [
            repriced(read_json(job["artifact"] / "usage.json"), job["price"]) for job in group
        ]
        costs = [usage["cost_usd"] for usage in usages]
        rows.append(
            [
                *key,
                *(sum(usage[name] for usage in usages) for name in COUNTS),
                Number(sum(usage["seconds"] for usage in usages)),
                None if None in costs else Number(sum(costs), digits=4),
            ]
        )
    return Table(
        "LLM use",
        ["Data set", "LLM", "Stage", *COUNTS.values(), "Seconds", "Dollars"],
        rows,
        "What the replies took when they were first made. A reply that two jobs share counts "
        "twice here but was paid for once; ledger/ has the spending. An empty cost is a model "
        "with no known price.",
        name="detection-llm-use",
    )
