"""Times straynode's paths beside their peers, and prints a Markdown table.

    pip install --requirement benchmarks/speed/requirements.txt
    python benchmarks/speed [PART ...] [--inputs FOLDER] [--baseline CHECKOUT]

The texts come from `data/NAME/nodes.csv`. CUDA is used if it is there; set CUDA_VISIBLE_DEVICES= to
time the CPU.
"""

import argparse
import sys
import traceback
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory

from bench import Bench
from measure import in_new_process, machine, print_row, print_rows

# Where users wait. Each is a module and its function, which is given a `Bench` and yields rows.
WAITS = {
    "first": "own_graph.from_raw_text",
    "detect": "own_graph.with_cached_vectors",
    "one": "serving.one_node",
    "load": "serving.under_load",
    "cold": "own_graph.cold_start",
    "review": "own_graph.verdicts",
    "commands": "own_graph.other_commands",
    "scale": "own_graph.ten_times_larger",
    "encoder": "own_graph.encoder",
}
ON_REQUEST = {"page": "review_page.rows", "shortcuts": "shortcuts.rows"}
# These are given a scratch folder, and a process of their own.
OTHERS = {
    "training": "training.rows",
    "candidates": "candidates.rows",
    "embedding": "embedding.rows",
    "llm": "llm.rows",
    "example": "workflow.example",
    "grids": "workflow.grids",
}

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
add = parser.add_argument
add("parts", nargs="*", help=f"of {', '.join(WAITS)} (all these), {', '.join(ON_REQUEST | OTHERS)}")
add("--inputs", type=Path, default=Path("data/speed"), help="keeps the graphs (data/speed)")
add("--baseline", type=Path, help="a checkout of another version, whose `detect` is timed too")
add("--quick", action="store_true", help="only try the parts out, on a small graph")
asked = parser.parse_args()
if unknown := set(asked.parts) - set(WAITS | ON_REQUEST | OTHERS):
    parser.error(f"there is no part {min(unknown)!r}")

print(in_new_process(machine), end="\n\n")
print("| Path | straynode | Beside | Ratio | Target |\n|---|--:|--:|--:|---|", flush=True)
failed = []
asked.inputs.mkdir(parents=True, exist_ok=True)
with TemporaryDirectory(dir=asked.inputs) as scratch:  # /tmp may be too small, or in memory
    baseline = asked.baseline and asked.baseline.resolve()
    bench = Bench(asked.inputs.resolve(), Path(scratch).resolve(), baseline, asked.quick)
    for name in asked.parts or WAITS:
        try:
            if name in OTHERS:
                in_new_process(print_rows, OTHERS[name])
            else:
                for row in resolve_name((WAITS | ON_REQUEST)[name])(bench):
                    print_row(row)
        except Exception:  # the other parts' figures are still wanted
            traceback.print_exc()
            failed.append(name)
sys.exit(f"These parts failed: {', '.join(failed)}" if failed else 0)
