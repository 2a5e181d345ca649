import numpy as np

from straynode.files import read_arrays, write_json
from straynode.research.metrics import detection_metrics
from straynode.store.job import Job


def main(job: Job) -> None:
    truth = read_arrays(job.inputs["split"] / "truth.safetensors")
    scores = read_arrays(job.inputs["scores"] / "scores.safetensors")
    test, labels = truth["test"], truth["labels"]
    if "control" in job.inputs:
        kept = ~np.isin(test, read_arrays(job.inputs["control"] / "lent.safetensors")["nodes"])
        test, labels = test[kept], labels[kept]
    metrics = detection_metrics(scores["score"][test], scores["predicted"][test], labels)
    write_json(job.output / "metrics.json", metrics)
