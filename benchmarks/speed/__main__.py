"""Times straynode's paths beside their baselines, and prints a Markdown table.

    pip install sentence-transformers
    python benchmarks/speed [PATH ...] [--nodes 169343]

benchmarks/training.py times detector training beside PyG.
"""

import argparse
import tempfile
from pathlib import Path

import commands
import models

PATHS = {
    "edges": models.edge_scoring,
    "embedding": models.embedding,
    "generation": models.generation,
    "llm-use": models.llm_use,
    "idle": commands.idle,
    "detect": commands.detect_and_score,
}

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("paths", nargs="*", metavar="PATH", help=f"any of {', '.join(PATHS)}; all")
parser.add_argument("--nodes", type=int, default=169_343, help="of the graph for `detect`")
options = parser.parse_args()
if unknown := set(options.paths) - set(PATHS):
    parser.error(f"there is no path {min(unknown)!r}")

print("| Path | straynode | Baseline | Ratio |\n|---|---|---|---|")
for name in options.paths or PATHS:
    with tempfile.TemporaryDirectory() as folder:
        for row in PATHS[name](Path(folder), *([options.nodes] if name == "detect" else [])):
            print("| " + " | ".join([*row, "", ""][:4]) + " |", flush=True)
