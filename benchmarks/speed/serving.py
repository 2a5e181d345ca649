"""One new node with its links, from Python and over HTTP, and the server under load."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import psutil
from bench import Bench
from measure import Rows, duration, in_new_process, judged

TOKEN = "benchmark"
WARM_UP, TIMED, CLIENTS, SECONDS = 20, 500, 16, 60
# Memory is flat if it grows by less than this from the first quarter of the time to the end.
FLAT = 1.05

Request = dict[str, Any]


def one_node(bench: Bench) -> Rows:
    medians: dict[str, list[float]] = {"Python": [], "HTTP": []}
    for name in ("small", "large"):
        requests = in_new_process(_requests, bench.graph(name))[
            : WARM_UP + TIMED // (1 + 9 * bench.quick)
        ]
        embedding, direct = in_new_process(_in_python, bench.project(name), requests)
        with server(bench.project(name)) as (address, _), closing(_connect(address)) as connection:
            served = [_timed(_post, connection, request) for request in requests][WARM_UP:]
        for way, times in {"Python": direct, "HTTP": served}.items():
            middle, tail, alone = median(times), quantiles(times, n=100)[-1], median(embedding)
            medians[way].append(middle)
            yield (
                f"One new node, {way}, {bench.size(name)} nodes: median, 99th percentile",
                f"{duration(middle)}, {duration(tail)}",
                f"{duration(alone)} to embed it",
                f"{middle / alone:.1f}x, {tail / alone:.1f}x the time",
                judged("4x, 10x", middle <= 4 * alone and tail <= 10 * alone),
            )
    for way, (small, large) in medians.items():
        ratio, target = f"{large / small:.2f}x the time", judged("1.5x", large <= 1.5 * small)
        yield (
            f"… {way}, the larger graph beside the smaller",
            *map(duration, (large, small)),
            ratio,
            target,
        )


def under_load(bench: Bench) -> Rows:
    requests = in_new_process(_requests, bench.graph("small"))
    seconds = SECONDS / (1 + 9 * bench.quick)
    with server(bench.project("small")) as (address, process), ThreadPoolExecutor(CLIENTS) as pool:
        _client(address, requests, seconds / 30)
        alone = _client(address, requests, seconds / 4)[0]
        clients = [pool.submit(_client, address, requests[at:], seconds) for at in range(CLIENTS)]
        time.sleep(seconds / 4)
        before = process.memory_info().rss
        rate, errors = map(sum, zip(*(client.result() for client in clients), strict=True))
        after = process.memory_info().rss
    yield (
        f"The API under {CLIENTS} clients for {seconds:.0f} s, beside one",
        f"{rate:.0f} a second, {errors} errors, {before / 1e9:.2f} to {after / 1e9:.2f} GB",
        f"{alone:.0f} a second",
        f"{rate / alone:.2f}x as fast",
        judged(
            "no errors, 1x, flat memory", not errors and rate >= alone and after < FLAT * before
        ),
    )


@contextmanager
def server(project: Path) -> Iterator[tuple[str, psutil.Process]]:
    """`straynode serve` on a free port of the loopback address."""
    command = [sys.executable, "-m", "straynode", "serve", str(project), "--port", "0"]
    environment = os.environ | {"STRAYNODE_TOKEN": TOKEN}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            found = (re.search(r"http://\S+", line) for line in process.stdout)
            yield next(filter(None, found))[0], psutil.Process(process.pid)
        finally:
            process.terminate()


def _requests(graph: Path) -> list[Request]:
    """Each new node, with its links to fitted ones."""
    import pandas as pd

    nodes, edges = (
        pd.read_parquet(graph / f"new-{name}.parquet").astype(str) for name in ("nodes", "edges")
    )
    requests = {node["id"]: {"nodes": [node], "edges": []} for node in nodes.to_dict("records")}
    for ends in edges.to_numpy().tolist():
        if len(new := [end for end in ends if end in requests]) == 1:
            requests[new[0]]["edges"].append(ends)
    return list(requests.values())


def _in_python(project: Path, requests: list[Request]) -> tuple[list[float], list[float]]:
    """Seconds to embed each text alone, and to score its node."""
    from straynode import Detector
    from straynode.encode.texts import load_encoder

    detector = Detector.load(project)
    encode = load_encoder(detector.saved_.reading.encoder, 1)
    embedding = [_timed(encode, [request["nodes"][0]["text"]]) for request in requests]
    scoring = [_timed(detector.predict, request["nodes"], request["edges"]) for request in requests]
    return embedding[WARM_UP:], scoring[WARM_UP:]


def _client(address: str, requests: list[Request], seconds: float) -> tuple[float, int]:
    """Answers a second, and errors."""
    answers, errors, started = 0, 0, time.perf_counter()
    with closing(_connect(address)) as connection:
        for request in cycle(requests):
            if (elapsed := time.perf_counter() - started) > seconds:
                break
            try:
                _post(connection, request)
                answers += 1
            except (HTTPException, OSError):
                connection.close()
                errors += 1
    return answers / elapsed, errors


def _connect(address: str) -> HTTPConnection:
    return HTTPConnection(address.removeprefix("http://").rstrip("/"), timeout=60)


def _post(connection: HTTPConnection, request: Request) -> None:
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
    connection.request("POST", "/api/score", json.dumps(request).encode(), headers)
    body = (response := connection.getresponse()).read()
    if response.status != 200 or json.loads(body)[0]["id"] != request["nodes"][0]["id"]:
        raise HTTPException(body)


def _timed(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started
