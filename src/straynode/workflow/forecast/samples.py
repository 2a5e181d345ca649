"""Runs a job of very many requests on a sample of them, so that a paper-sized plan takes minutes.

Jobs on one graph sample alike, so the replies that they share are still counted once.
"""

import math
from collections.abc import Callable
from dataclasses import replace

from straynode.research.shift.predictors import predict
from straynode.research.shift.questions import define_terms, explain
from straynode.research.shift.task import sample_sizes
from straynode.store.job import Job
from straynode.workflow.forecast.tally import PartlyCached, Tally
from straynode.workflow.jobs.answers import asker_of
from straynode.workflow.jobs.graph import load_graph
from straynode.workflow.jobs.shift import load_shift_task

SAMPLED = {"synthesize_outliers", "explain_nodes", "define_terms", "predict_classes"}
NODES_A_PLAN, FEWEST_NODES, MOST_NODES = 200_000, 300, 5_000
USUAL_SHARE = 0.2


def sample_size(jobs: int) -> int:
    return min(max(NODES_A_PLAN // jobs, FEWEST_NODES), MOST_NODES)


def run_sample(main: Callable[[Job], None], job: Job, tally: Tally, size: int) -> None:
    """`main(job)` if it has about `size` items or fewer; else one in `tally.scale` of them."""
    graph, settings = load_graph(job), job.settings
    items = len(graph)
    if job.stage == "synthesize_outliers":
        items = min(settings["limit"], round(USUAL_SHARE * items))
    elif settings.get("sample"):
        items = min(items, sum(sample_sizes(settings["sample"])))
    if (step := math.ceil(items / size)) <= 1:
        return main(job)
    tally.scale = step
    if job.stage == "synthesize_outliers":
        return _first_outliers(main, job, tally)
    if job.stage == "explain_nodes":
        explain(asker_of(job, graph.classes), graph.texts[::step])
    elif job.stage == "define_terms":
        define_terms(asker_of(job, []), graph.texts[::step])
    elif task := load_shift_task(job):
        nodes = task.test_nodes(settings["sample"])
        sampled = nodes[nodes % step == 0].tolist()
        predict(asker_of(job, graph.classes), task, sampled, **settings["prompt"])
    return None


def _first_outliers(main: Callable[[Job], None], job: Job, tally: Tally) -> None:
    """Outliers are written in order, so once some are cached the first say nothing of the rest."""
    fewer = {"share": job.settings["share"] / tally.scale}
    fewer["limit"] = round(job.settings["limit"] / tally.scale)
    tally.expects_no_cache = True
    try:
        main(replace(job, settings=job.settings | fewer))
    except PartlyCached:
        tally.scale, tally.expects_no_cache = 1, False
        main(job)
