"""`snakemake` and `straynode plan`, from an empty store."""

import json
from pathlib import Path

from measure import ARXIV, CORA, Rows, command
from own_graph import with_graph

ROOT = Path(__file__).resolve().parents[2]
SNAKEMAKE = ("-m", "snakemake", "--snakefile", ROOT / "Snakefile", "--cores", "all")
PLAN = ("-m", "straynode", "plan")
DATASET = {"nodes": "truth.parquet", "edges": "edges.parquet", "known": list("0123456789")}
DETECTORS = ["msp", "odin", "energy", "gkde", "gnnsafe", "nodesafe", "grasp", "blend"]
CLASSIFIERS = ["gcn-sbert", "mlp-sbert", "multiview"]


def example(folder: Path) -> Rows:
    yield "`straynode --help`", command(folder, "-m", "straynode", "--help")
    for name in ("paper-detection.yaml", "paper-shift.yaml"):
        config = ["--configfile", ROOT / "config" / name]
        yield f"Dry run of `{name}`", command(folder, *SNAKEMAKE, "--dry-run", *config)
        yield "… `straynode plan`", command(folder, *PLAN, *config)
    yield "`straynode plan` on the example", command(folder, *PLAN)
    yield "`snakemake` on the example", command(folder, *SNAKEMAKE)
    yield "… again, with nothing to do", command(folder, *SNAKEMAKE)


def grids(folder: Path) -> Rows:
    def config(name: str, task: str, **lists: list[object]) -> tuple[str, Path]:
        values = {"datasets": {"made-up": DATASET}, task: {"datasets": ["made-up"], **lists}}
        (path := folder / f"{name}.yaml").write_text(json.dumps(values))
        return "--configfile", path

    for (nodes, edges), detectors, seeds in (CORA, DETECTORS, 5), (ARXIV, DETECTORS[-2:], 1):
        run, repeats = with_graph(folder, nodes, edges), list(range(seeds))
        asking = config("asking", "detection", methods=["llmguard"], llms=["local"])
        yield f"`straynode plan` of LLMGuard on {nodes:,} nodes", run(*PLAN, *asking)
        detection = config("detection", "detection", methods=detectors, seeds=repeats)
        yield f"… `snakemake`, {len(detectors) * seeds} detector runs", run(*SNAKEMAKE, *detection)
        shift = config(
            "shift", "shift", methods=CLASSIFIERS, shifts=["concept-degree"], seeds=repeats
        )
        yield f"… `snakemake`, {len(CLASSIFIERS) * seeds} shift runs", run(*SNAKEMAKE, *shift)
