"""report.html for a user's own graph."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from straynode.detect.copies import Copies
from straynode.detect.groups import name_from
from straynode.detect.spec import Rate
from straynode.graph.model import Graph
from straynode.project.detector.review import Review, excerpt
from straynode.project.detector.saved import SavedDetector
from straynode.project.detector.selfcheck import FEWEST_CLASSES, SMALLEST_SAMPLE, Trial
from straynode.project.report.figures import scores_and_map
from straynode.project.report.queue import expected_false_alarms, headline
from straynode.report.page import TEMPLATE, Facts, Section, write_page
from straynode.report.tables import Cell, Number, Table

QUEUE_ROWS = 20
CHECKS = {
    "nodes": ("Nodes", ""),
    "edges": ("Edges", "read as undirected"),
    "labelled": ("Labelled nodes", ""),
    "duplicate_edges": ("Repeated edges", "merged"),
    "self_loops": ("Self-loops", "dropped"),
    "dropped_edges": ("Edges to missing nodes", "dropped"),
    "empty_texts": ("Empty texts", "set apart"),
    "texts_with_markup": ("Texts in HTML, Markdown or e-mail form", "reduced to their words"),
    "texts_with_boilerplate": ("Texts with a repeated passage", "read without it"),
    "texts_cut": ("Texts past the encoder's limit of tokens", "their start was read"),
    "repeated_texts": ("Copies and near-copies of another text", "counted once"),
    "isolated_nodes": ("Nodes with no edge", "kept"),
    "merged_label_spellings": ("Labels that differ only in case or spaces", "merged"),
}


def write_report(
    path: Path,
    detector: SavedDetector,
    review: Review,
    trials: list[Trial],
    template: Path = TEMPLATE,
) -> None:
    graph, checks, seed = detector.graph, detector.checks, detector.algorithm.seed
    flagged = int(review.flags["flagged"].sum())
    expected = expected_false_alarms(review, "unlabelled")
    facts = {
        "Unlabelled nodes": f"{len(review.flags):,}",
        "Flagged": f"{flagged:,}",
        **({} if expected is None else {"Expected false alarms": f"{expected:,}"}),
        "Candidate classes": f"{sum(group.size > 1 for group in review.groups)}",
        "Labels": f"{np.count_nonzero(graph.labels >= 0):,} in {len(graph.classes):,} classes",
    }
    judged = replace(review, flags=review.flags.dropna(subset="p_value"))
    picture = [scores_and_map(judged, graph, detector.features, seed)] if len(judged.flags) else []
    promise = "" if expected is None else " The rate holds on average."
    basis = f"{review.basis}{promise} The detector is {detector.method}."
    sections = [Section("Flags", [Facts(facts), *picture, basis])]
    if review.groups:
        sections.append(Section("Candidate classes", _groups(review, graph)))
    if flagged:
        sections.append(Section("Review queue", [_queue(review)]))
    sections.append(Section("Will it work here?", [_trials(trials, review.rate, len(graph))]))
    sections.append(Section("Data checks", _checks(checks, graph, detector.fitted.copies)))
    write_page(path, "Nodes of no known class", sections, headline(review, "unlabelled"), template)


def _groups(review: Review, graph: Graph) -> list[Table]:
    text_of = dict(zip(graph.ids, graph.texts, strict=True))
    predicted = review.flags.groupby("group")["predicted_class"].agg(lambda names: names.mode()[0])
    named = any(group.name != name_from(group.terms) for group in review.groups)
    rows: list[list[Cell]] = []
    members: list[list[Cell]] = []
    for group in review.groups:
        terms, typical = ", ".join(group.terms), excerpt(text_of[group.typical[0]], 90)
        name = [group.name] * named
        rows.append([group.number, group.size, *name, terms, typical, predicted[group.number]])
        members += [
            [group.number, excerpt(id_, 40), excerpt(text_of[id_])] for id_ in group.typical
        ]
    heading = ["Model-written name"] * named
    columns = ["Group", "Nodes", *heading, "Key terms", "Most typical", "Taken for"]
    caption = (
        "A group may be a new class, a part of one, or false alarms from the fringe of the known "
        "class that a classifier would take it for."
    )
    return [
        Table("Groups of flagged nodes", columns, rows, caption),
        Table("Typical members", ["Group", "Id", "Text"], members, folded=True),
    ]


def _queue(review: Review) -> Table:
    top = review.flags[review.flags["flagged"]].head(QUEUE_ROWS)
    rows: list[list[Cell]] = [
        [
            excerpt(row["id"], 40),
            *(Number(row["score"], digits=2), Number(row["p_value"], digits=4)),
            *(row["group"] or "", row["signal"], excerpt(row["excerpt"], 75)),
            ", ".join(excerpt(row[f"nearest_{rank}"], 20) for rank in (1, 2, 3)),
            ", ".join(dict.fromkeys(row["nearest_classes"].split("; "))),
        ]
        for row in top.to_dict("records")
    ]
    columns = ["Id", "Score", "p", "Group", "Signal", "Text", "Nearest labelled", "Their classes"]
    caption = "The signal is the part of the score that stands out most. flags.csv has every node."
    return Table(f"The {len(rows)} highest scores", columns, rows, caption)


def _trials(trials: list[Trial], rate: Rate, size: int) -> Table | str:
    if not trials:
        return f"This check needs {FEWEST_CLASSES} known classes with two labels or more each."
    rate = Rate() if rate.fdr else rate
    rows: list[list[Cell]] = [
        [trial.hidden, len(trial.p_values), Number(trial.auroc), _found(trial, rate)]
        for trial in trials
    ]
    caption = (
        "Each class's labels were hidden in turn, and its nodes ranked against held-out nodes of "
        f"the other classes. Found is the share flagged at {rate}, if enough were held out to "
        "tell. An AUROC of 50 is chance. A new class with fewer nodes than these is harder to find."
    )
    if SMALLEST_SAMPLE <= trials[0].nodes < size:
        caption += f" The trials ran on a sample of {trials[0].nodes:,} nodes, with fewer edges."
    columns = ["Hidden class", "Nodes tested", "AUROC", "Found, %"]
    return Table("Each known class, treated as new", columns, rows, caption)


def _found(trial: Trial, rate: Rate) -> Number | None:
    share = trial.found(rate)
    return None if share is None else Number(100 * share, digits=0)


def _checks(checks: dict[str, Any], graph: Graph, copies: Copies) -> list[Table | str]:
    counts = checks | {
        "repeated_texts": int(np.count_nonzero(copies.place >= 0)) - len(copies.originals)
    }
    rows = [
        [name, counts[key], action if counts[key] else ""]
        for key, (name, action) in CHECKS.items()
        if key in counts
    ]
    sizes = Counter(graph.labels[graph.labels >= 0].tolist()).most_common()
    classes = [[graph.classes[index], size] for index, size in sizes]
    passages = [[row["passage"], row["texts"]] for row in checks.get("boilerplate", [])]
    removed = [Table("Repeated passages left out", ["Passage", "Texts"], passages)] * bool(passages)
    encoder = [f"The encoder is {checks['encoder']}."] if "encoder" in checks else []
    return [
        Table("What was read", ["Check", "Count", "Handling"], rows),
        *removed,
        *encoder,
        *checks.get("notes", []),
        Table("Labels by class", ["Class", "Labelled nodes"], classes, folded=True),
    ]
