from straynode.detect.fitting import fit_detector
from straynode.store.job import Job
from straynode.workflow.jobs.flags import algorithm_and_task, anchors_of


def main(job: Job) -> None:
    algorithm, whole = algorithm_and_task(job)
    fitted = fit_detector(
        algorithm, whole, held_out=job.settings["held_out"], anchors=anchors_of(job)
    )
    fitted.save(job.output)
