"""The commands that an engineer waits for, each from the start of its process to its exit."""

import time
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from pathlib import Path

from bench import GRAPH, HERE, Bench
from measure import Cost, Row, Rows, command, compared, duration, in_new_process, judged

VERDICTS = 10
FIT = "import sys, straynode as s; s.Detector(cache=sys.argv[1]).fit(*sys.argv[2:]).flags_"


def with_graph(parent: Path, nodes: int, edges: int) -> Callable[..., Cost]:
    """Writes a made-up graph into a new folder, and returns `command` for that folder."""
    (folder := parent / str(nodes)).mkdir()
    command(folder, HERE / "generated.py", nodes, edges)
    return partial(command, folder)


def from_raw_text(bench: Bench) -> Rows:
    path = f"`detect` from raw text, {bench.size('cora')} nodes"
    ours = bench.detect("cora", bench.folder())
    if source := bench.baseline:
        theirs = bench.detect("cora", bench.folder(), source=source)
        yield compared(f"{path}, beside the baseline", ours, theirs)
    else:
        yield path, ours
    yield f"… {bench.size('large')} nodes", bench.detect("large", bench.folder())


def with_cached_vectors(bench: Bench) -> Rows:
    for name in ("cora", "large"):
        path, ours = f"`detect`, vectors cached, {bench.size(name)} nodes", bench.detected(name)
        if source := bench.baseline:
            bench.peer(name, "fill_cache", source)
            cache = bench.graph(name) / "baseline-cache"
            theirs = bench.detect(name, bench.folder(), "--cache", cache, source=source)
            yield _faster(f"{path}, beside the baseline", ours, theirs, 2)
        else:
            yield path, ours
        yield _faster("… beside cleanlab's outlier scores", ours, bench.peer(name, "cleanlab"), 3)


def cold_start(bench: Bench) -> Rows:
    graph, path = bench.graph("small"), "`score` of one node, cold"
    (nodes := bench.folder() / "one.csv").write_text(
        "id,text\nnew,A survey of graph neural networks\n"
    )
    (edges := nodes.with_name("none.csv")).write_text("source,target\n")
    ours = _median(partial(_score, bench, bench.project("small"), nodes, edges))
    if not (source := bench.baseline):
        yield path, ours
        return
    bench.peer("small", "fill_cache", source)
    bench.detect("small", out := bench.folder(), "--cache", graph / "baseline-cache", source=source)
    theirs = _median(partial(_score, bench, out, nodes, edges, source))
    yield _faster(f"{path}, beside the baseline", ours, theirs, 2)


def verdicts(bench: Bench) -> Rows:
    fit, truth = bench.detected("large"), bench.graph("large") / "truth.parquet"
    project = bench.copy_of_project("large")
    answers = project / "answers.csv"
    loaded = in_new_process(_review_in_python, project, truth, answers)
    label = bench.straynode("label", project, answers)
    following = bench.straynode("next", project, "--out", project / "next.csv")
    paths = {
        f"Ten verdicts and `next`, {bench.size('large')} nodes, in Python, beside `detect`": loaded,
        "… as two commands": label.seconds + following.seconds,
    }
    for path, seconds in paths.items():
        ratio = fit.seconds / seconds
        target = judged("a tenth", ratio >= 10)
        yield path, duration(seconds), duration(fit.seconds), f"{ratio:.1f}x as fast", target


def other_commands(bench: Bench) -> Rows:
    graph, project = bench.graph("small"), bench.copy_of_project("small")
    rerun = partial(bench.detect, "small", bench.project("small"), "--cache", graph / "cache")
    yield f"`detect` on {bench.size('small')} nodes, with nothing to do", rerun()
    tables = (graph / table for table in GRAPH)
    yield "… `Detector.fit`", command(bench.scratch, "-c", FIT, graph / "cache", *tables)
    for name in ("next", "next --audit", "next --suspects", "export"):
        out = bench.folder() / "out.csv"
        yield f"… `{name}`", bench.straynode(*name.split(), project, "--out", out)
    yield "… `label --history`", bench.straynode("label", project, "--history")
    yield "… `add` of 1,000 nodes", bench.straynode("add", project, *_new_tables(graph))
    yield "`data example`", bench.straynode("data", "example", "--out", bench.folder())
    yield "`store`", bench.straynode("store", "--directory", bench.project("small"))


def ten_times_larger(bench: Bench) -> Rows:
    fit = bench.detected("huge")
    path = f"`detect`, vectors cached, {bench.size('huge')} nodes"
    yield path, fit, "", "", judged("10 GB", fit.peak_bytes <= 10e9)
    small, huge = (
        partial(_score, bench, bench.project(name), *_new_tables(bench.graph(name)))
        for name in ("small", "huge")
    )
    first, base = huge(), _median(small)
    paths = {
        f"`score` of 1,000 nodes against them, beside {bench.size('small')}": _median(huge),
        "… the first time, which verifies the checksums": first,
    }
    for path, cost in paths.items():
        ratio = cost.seconds / base.seconds
        target = judged("twice the time, 3 GB", ratio <= 2 and cost.peak_bytes <= 3e9)
        yield path, cost, base, f"{ratio:.1f}x the time", target


def encoder(_: Bench) -> Rows:
    for path, *cells in in_new_process(_embedding_speed):
        if path.startswith("Embedding"):
            target = judged("level", float(cells[-1].removesuffix("x")) >= 1)
            yield f"{path}, beside ONNX Runtime's int8 MiniLM", *cells, target
        elif "batch" in path:
            yield path, *cells, "", judged("none", float(cells[0]) == 0)


def _embedding_speed() -> list[Row]:
    import embedding

    return list(embedding.speed())


def _review_in_python(folder: Path, truth: Path, answers: Path) -> float:
    """Seconds for a round of a loaded project. The following round's `answers` are written."""
    import pandas as pd

    from straynode import Project

    project, classes = Project(folder), pd.read_parquet(truth).astype(str).set_index("id")["label"]
    asked, started = classes[project.next(VERDICTS)["id"]], time.perf_counter()
    project.label(asked.to_dict())
    following = project.next(VERDICTS)["id"]
    seconds = time.perf_counter() - started
    classes[following].to_csv(answers)
    return seconds


def _score(
    bench: Bench, project: Path, nodes: Path, edges: Path, source: Path | None = None
) -> Cost:
    out = bench.folder() / "flags.csv"
    return bench.straynode("score", project, nodes, edges, "--out", out, source=source)


def _new_tables(graph: Path) -> list[Path]:
    return [graph / f"new-{table}" for table in GRAPH]


def _median(run: Callable[[], Cost]) -> Cost:
    return sorted((run() for _ in range(3)), key=attrgetter("seconds"))[1]


def _faster(path: str, ours: Cost, theirs: Cost, times: int) -> Row:
    target = judged(f"{times}x", theirs.seconds >= times * ours.seconds)
    return *compared(path, ours, theirs), target
