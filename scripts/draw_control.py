from straynode.files import read_arrays, write_arrays, write_json
from straynode.graph.split import Split
from straynode.research.controls import draw_control
from straynode.research.protocol import Truth
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_features, load_graph, save_features


def main(job: Job) -> None:
    kind, count = job.settings["kind"], len(load_features(job, "outliers"))
    split = Split.load(job.inputs["split"])
    truth = Truth(**read_arrays(job.inputs["split"] / "truth.safetensors"))
    features, lent = draw_control(
        kind, count, load_graph(job), load_features(job), split, truth, job.settings["seed"]
    )
    save_features(job, features)
    write_json(job.output / "outliers.json", [{"category": kind, "text": ""}] * count)
    write_arrays(job.output / "lent.safetensors", {"nodes": lent})
