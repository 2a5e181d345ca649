"""Times each of straynode's paths beside its baseline, and prints a Markdown table.

    pip install --requirement benchmarks/speed/requirements.txt
    python benchmarks/speed [PATH ...]

CUDA is used if it is there. Set CUDA_VISIBLE_DEVICES= to time the CPU.
"""

import argparse

from measure import in_new_process, machine, print_rows

# Each is a module and its function, which is given a scratch folder and yields rows.
PATHS = {
    "training": "training.rows",
    "edges": "edges.rows",
    "embedding": "embedding.rows",
    "llm": "llm.rows",
    "example": "workflow.example",
    "grids": "workflow.grids",
    "detect": "own_graph.small_and_large",
    "scale": "own_graph.ten_times_larger",
    "serve": "review_page.rows",
}

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("paths", nargs="*", metavar="PATH", help=f"any of {', '.join(PATHS)} (all)")
asked = parser.parse_args().paths or list(PATHS)
if unknown := set(asked) - set(PATHS):
    parser.error(f"there is no path {min(unknown)!r}")

print(in_new_process(machine), end="\n\n")
print("| Path | straynode | Baseline | Ratio |\n|---|--:|--:|--:|", flush=True)
for name in asked:
    in_new_process(print_rows, PATHS[name])
