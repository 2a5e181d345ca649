from straynode.files import write_arrays
from straynode.graph.split import Split
from straynode.outliers.model import load_outliers
from straynode.outliers.similarity import rate_by_encoder
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_features
from straynode.workflow.jobs.split import visible_features


def main(job: Job) -> None:
    split = Split.load(job.inputs["split"])
    ratings = rate_by_encoder(
        visible_features(job, split, split.present),
        load_features(job, "outliers"),
        [outlier.shown for outlier in load_outliers(job.inputs["outliers"])],
        **job.settings,
    )
    write_arrays(job.output / "ratings.safetensors", {"ratings": ratings})
