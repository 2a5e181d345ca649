"""Trains a GCN or an MLP on one view's features. Ensembles average its logits later."""

from straynode.files import write_arrays
from straynode.gnn.spec import NetworkSpec
from straynode.jobs.graph import load_features
from straynode.jobs.shift import load_task, save_prediction
from straynode.shift.classifier import train_classifier, view_of
from straynode.store.job import Job


def main(job: Job) -> None:
    if task := load_task(job):
        view = view_of(
            task, load_features(job), NetworkSpec.model_validate(job.settings["network"])
        )
        network = train_classifier(task, view)
        write_arrays(job.output / "checkpoint.safetensors", network.arrays())
        save_prediction(job, logits=network.predict(view).cpu().numpy())
