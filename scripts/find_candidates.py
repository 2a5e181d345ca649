from straynode.files import write_arrays
from straynode.graph.split import Split
from straynode.outliers.candidates import candidate_pairs, distant_pairs
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_features
from straynode.workflow.jobs.split import visible_features


def main(job: Job) -> None:
    split = Split.load(job.inputs["split"])
    real = visible_features(job, split, split.present)
    outliers = load_features(job, "outliers")
    pairs = {
        "candidates": candidate_pairs(real, outliers, job.settings["candidates"]),
        "distant": distant_pairs(real, outliers, job.settings["seed"]),
    }
    write_arrays(job.output / "pairs.safetensors", pairs)
