"""The review page in Chromium, and the scoring API, on a generated graph of 10,000 nodes."""

import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
from measure import Row, Rows
from own_graph import DETECT, GRAPH, with_graph
from playwright.sync_api import sync_playwright

NODES, EDGES, VERDICTS, CLIENTS, REQUESTS = 10_000, 30_000, 40, 16, 160
READING_SECONDS = 1
TOKEN = "benchmark"
# Accepts the suggestion. Returns the milliseconds until the notice and the next node are painted.
ANSWER = """async () => {
  const changed = (part) => new Promise((resolve) => {
    const seen = () => requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
    new MutationObserver(seen).observe(document.querySelector(part), { childList: true });
  });
  const waits = [changed("#notice"), changed(".screen")], start = performance.now();
  document.querySelector(".suggestion").click();
  return (await Promise.all(waits)).map((end) => end - start);
}"""


def rows(folder: Path) -> Rows:
    with_graph(folder, NODES, EDGES)(*DETECT, *GRAPH, "--out", "out")
    yield from served(folder / str(NODES) / "out")


def served(project: Path) -> Rows:
    """The project gets verdicts, each of which makes the detector due for a fit."""
    command = [sys.executable, "-m", "straynode", "serve", str(project), "--port", "0"]
    environment = os.environ | {"STRAYNODE_TOKEN": TOKEN}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(
                found[0] for line in server.stdout if (found := re.search(r"http\S+", line))
            )
            yield from scoring(address)
            yield from reviewing(address)
        finally:
            server.terminate()


def scoring(address: str) -> Rows:
    headers = {"Authorization": f"Bearer {TOKEN}"}
    with httpx2.Client(base_url=address, headers=headers, timeout=600, trust_env=False) as client:

        def score(number: int) -> float:
            node, started = {"id": "new", "text": f"Parcel {number} is late"}, time.perf_counter()
            client.post("api/score", json={"nodes": [node]}).raise_for_status()
            return 1000 * (time.perf_counter() - started)

        score(0)
        yield spread("`POST /api/score` of one node", list(map(score, range(20))))
        with ThreadPoolExecutor(CLIENTS) as pool:
            yield spread(
                f"… from {CLIENTS} clients at once", list(pool.map(score, range(REQUESTS)))
            )


def reviewing(address: str) -> Rows:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{address}#token={TOKEN}")
        page.wait_for_selector(".suggestion")
        times = []
        for _ in range(VERDICTS):
            time.sleep(READING_SECONDS)
            times.append(page.evaluate(ANSWER))
    saved, shown = zip(*times, strict=True)
    yield spread("From a verdict to its acknowledgement on the page", list(saved))
    yield spread("… to the next node", list(shown))


def spread(path: str, milliseconds: list[float]) -> Row:
    return (
        path,
        f"median {statistics.median(milliseconds):.0f} ms, at most {max(milliseconds):.0f} ms",
    )
