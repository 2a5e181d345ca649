"""What the LLMs made: categories, texts and links."""

from statistics import fmean

from straynode.files import read_json
from straynode.report.page import Section
from straynode.report.tables import Cell, Number, Table
from straynode.research.report.runs import Run, grouped

# The `name_similarity` from which two names are called alike.
# It errs on the side of reporting a guess.
RESEMBLES = 0.5
SAMPLES = 4
PREDICTORS = {"outlier_real": "outlier to real node", "outlier_outlier": "outlier to outlier"}


def sections(sets: list[Run]) -> list[Section]:
    """Each of `sets` is the outliers of one data set, regime, split and LLM."""
    firsts = [group[0] for group in grouped(sets, "dataset", "llm").values()]
    linked = [item | read_json(item["edges"] / "edges.json") for item in sets if item["edges"]]
    tables = [*_categories(firsts), _samples(firsts), _links(linked), _predictors(linked)]
    notes = dict.fromkeys(
        f"{item['dataset']}, LLM {item['llm']}: {note}" for item in linked for note in item["notes"]
    )
    lead = (
        "The categories and texts here are model-written. No held-out class is named in a prompt, "
        "but an LLM can guess one, and part of a detector's gain is then that guess."
    )
    shown = [table for table in tables if table.rows]
    return [Section("Synthesized outliers", [lead, *shown, *notes])]


def _categories(sets: list[Run]) -> list[Table]:
    counts: list[list[Cell]] = []
    rows: list[list[Cell]] = []
    for item in sets:
        names = [item["dataset"], item["llm"]]
        found = read_json(item["resemblance"] / "resemblance.json")
        alike = [row for row in found if row["similarity"] >= RESEMBLES]
        pairs = "; ".join(f"{row['category']} ({row['held_out']})" for row in alike)
        counts.append([*names, len(found), len(alike), pairs])
        for row in found:
            similarity = Number(row["similarity"], digits=2, best=row in alike)
            rows.append([*names, row["known"], row["category"], row["held_out"], similarity])
    headings = ["Known class", "Model-written category", "Nearest held-out class", "Similarity"]
    return [
        Table(
            "Categories that resemble a held-out class",
            ["Data set", "LLM", "Categories", "Resembling", "Category (held-out class)"],
            counts,
            f"Those whose names have a cosine similarity of {RESEMBLES} or more, on the scale of "
            "the default encoder.",
        ),
        Table(
            "Every category",
            ["Data set", "LLM", *headings],
            rows,
            name="outlier-categories",
            folded=len(sets) > 1,
        ),
    ]


def _samples(sets: list[Run]) -> Table:
    rows = [
        [item["dataset"], item["llm"], outlier["category"], outlier["text"]]
        for item in sets
        for outlier in read_json(item["outliers"] / "outliers.json")[:SAMPLES]
    ]
    return Table(
        "Sample texts",
        ["Data set", "LLM", "Category", "Model-written text"],
        rows,
        "The first ones of the first split, not a selection.",
        folded=len(sets) > 1,
    )


def _links(sets: list[Run]) -> Table:
    rows = [
        [
            *key,
            len(group),
            sum(len(read_json(item["outliers"] / "outliers.json")) for item in group),
            *(sum(item[kind] for item in group) for kind in ("llm_links", "added_links")),
        ]
        for key, group in grouped(sets, "dataset", "regime", "llm").items()
    ]
    columns = ["Data set", "Regime", "LLM", "Splits", "Outliers", "Rated links", "Added links"]
    return Table("Outliers and links", columns, rows, "Totals over splits.", name="outlier-links")


def _predictors(sets: list[Run]) -> Table:
    rows: list[list[Cell]] = []
    for key, group in grouped(sets, "dataset", "regime", "llm").items():
        for kind, words in PREDICTORS.items():
            reports = [item["predictors"][kind] for item in group if item["predictors"]]
            held_out = sum(report.get("held_out", 0) for report in reports)
            shares = [_pooled(reports, name) for name in ("agreement", "majority")]
            totals = [sum(report[name] for report in reports) for name in ("rated", "links")]
            rows += [[*key, words, *totals, held_out, *shares]] if reports else []
    counts = ["Rated pairs", "Rated as links", "Held out"]
    return Table(
        "Edge predictors",
        ["Data set", "Regime", "LLM", "Predictor", *counts, "Agreement", "Constant answer"],
        rows,
        "Percent of held-out ratings that a predictor agrees with, beside what the best "
        "constant answer would get. Splits are pooled.",
        name="edge-predictors",
    )


def _pooled(reports: list[Run], name: str) -> Number | None:
    checked = [report for report in reports if report.get("held_out")]
    weights = [report["held_out"] for report in checked]
    return Number(fmean([report[name] for report in checked], weights)) if checked else None
