from straynode.files import read_arrays, write_json
from straynode.research.metrics import detection_metrics
from straynode.store.job import Job


def main(job: Job) -> None:
    truth = read_arrays(job.inputs["split"] / "truth.safetensors")
    scores = read_arrays(job.inputs["scores"] / "scores.safetensors")
    test = truth["test"]
    metrics = detection_metrics(scores["score"][test], scores["predicted"][test], truth["labels"])
    write_json(job.output / "metrics.json", metrics)
