from straynode.files import write_arrays
from straynode.gnn.spec import NetworkSpec
from straynode.research.shift.classifier import feed_of, train_classifier
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_features
from straynode.workflow.jobs.shift import load_shift_task, save_prediction


def main(job: Job) -> None:
    if task := load_shift_task(job):
        feed = feed_of(
            task, load_features(job), NetworkSpec.model_validate(job.settings["network"])
        )
        network = train_classifier(task, feed)
        write_arrays(job.output / "checkpoint.safetensors", network.arrays())
        save_prediction(job, logits=network.predict(feed).cpu().numpy())
