"""The review page in Chromium, on the large graph, while the detector is refitted behind it."""

import shutil
import statistics
import time

from bench import Bench
from measure import Row, Rows
from playwright.sync_api import sync_playwright
from serving import TOKEN, server

VERDICTS, READING_SECONDS = 40, 1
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


def rows(bench: Bench) -> Rows:
    with server(bench.copy_of_project("large")) as (address, _):
        yield from reviewing(address, VERDICTS // (1 + 9 * bench.quick))


def reviewing(address: str, verdicts: int) -> Rows:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{address}#token={TOKEN}")
        page.wait_for_selector(".suggestion")
        times = []
        for _ in range(verdicts):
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
