from straynode.detect.fitting import Fitted
from straynode.detect.spec import SUBFOLDER
from straynode.graph.spec import TableOptions
from straynode.project.detector.review import Review
from straynode.project.detector.saved import SavedDetector
from straynode.project.detector.selfcheck import load_trials
from straynode.project.report.files import write_queue_files
from straynode.store.job import Job
from straynode.workflow.jobs.flags import algorithm_and_task, anchors_of
from straynode.workflow.jobs.reading import load_reading


def main(job: Job) -> None:
    algorithm, whole = algorithm_and_task(job)
    review = Review.load(job.inputs["review"])
    reading, checks, originals = load_reading(job)
    detector = SavedDetector(
        graph=whole.graph,
        features=whole.features,
        checks=checks,
        table=TableOptions(**job.settings["table"]),
        reading=reading,
        method=job.settings["method"],
        algorithm=algorithm,
        fitted=Fitted.load(job.inputs["folds"]),
        outliers=whole.outliers,
        anchors=anchors_of(job),
        rate=review.rate,
        groups=review.groups,
        originals=originals,
    )
    detector.save(job.output / SUBFOLDER)
    trials = load_trials(job.inputs["trials"])
    write_queue_files(job.output, detector, review, trials, job.files["template"])
