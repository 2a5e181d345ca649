from straynode.detect.fitting import Fitted
from straynode.detect.spec import Rate
from straynode.project.detector.review import group_nodes, review
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_features, load_graph


def main(job: Job) -> None:
    fitted, rate = Fitted.load(job.inputs["folds"]), Rate(**job.settings["rate"])
    fitted.check_rate(rate)
    judged = load_graph(job), load_features(job), fitted, rate
    review(*judged, group_nodes(*judged)).save(job.output)
