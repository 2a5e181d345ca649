"""`detect` and `score`, as commands and from Python, on generated graphs with cached features."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from measure import ARXIV, CORA, Cost, Rows, command, compared

DETECT = ("-m", "straynode", "detect", "--cache", "cache")
GRAPH = ("nodes.parquet", "edges.parquet")
SCORE = ("-m", "straynode", "score", "out", "new-nodes.parquet", "new-edges.parquet")
FIT = f"from straynode import Detector; Detector(cache='cache').fit{GRAPH}.flags_"
PREDICT = f"from straynode import Detector; Detector.load('out').predict{SCORE[-2:]}"


def with_graph(parent: Path, nodes: int, edges: int) -> Callable[..., Cost]:
    """Writes a graph into a new folder, and returns `command` for that folder."""
    (folder := parent / str(nodes)).mkdir()
    command(folder, Path(__file__).with_name("generated.py"), nodes, edges)
    return partial(command, folder)


def small_and_large(folder: Path) -> Rows:
    for nodes, edges in (CORA, ARXIV):
        run = with_graph(folder, nodes, edges)
        detect = partial(run, *DETECT, *GRAPH, "--out", "out")
        published = run(*DETECT, *GRAPH, "--out", "grasp", "--method", "grasp")
        yield compared(
            f"`detect` on {nodes:,} nodes, against `--method grasp`", detect(), published
        )
        yield "… again, with nothing to do", detect()
        yield "… at another rate", detect("--false-alarm-rate", 0.01)
        if (nodes, edges) == ARXIV:
            few = run(*DETECT, "few-labels.parquet", "edges.parquet", "--out", "few")
            yield "… with only 500 labels, so three folds", few
        yield "… `score` of 1,000 new nodes", run(*SCORE, "--out", "today.csv")
        yield "… `Detector.fit`", run("-c", FIT)
        yield "… `Detector.load` and `predict`", run("-c", PREDICT)


def ten_times_larger(folder: Path) -> Rows:
    nodes, edges = ARXIV
    base = with_graph(folder, nodes, edges)(*DETECT, *GRAPH, "--out", "out")
    run = with_graph(folder, 10 * nodes, 10 * edges)
    larger = run(*DETECT, *GRAPH, "--out", "out")
    path = f"`detect` on {10 * nodes:,} nodes, against a tenth of them"
    yield path, larger, base, f"{larger.seconds / base.seconds:.1f}x the time"
    yield "… `score` of 1,000 new nodes", run(*SCORE, "--out", "today.csv")
