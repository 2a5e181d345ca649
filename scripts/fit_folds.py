"""Cross-fits the detector: p-values for the unlabelled nodes, and models for new ones."""

from straynode.detect.crossfit import fit_for_new_nodes, judge_unlabelled, pack_models
from straynode.detect.folds import NO_NODES, deal_folds
from straynode.files import write_arrays
from straynode.graph.split import Split
from straynode.jobs.flags import recipe_and_task
from straynode.store.job import Job


def main(job: Job) -> None:
    recipe, whole = recipe_and_task(job)
    anchors = Split.load(job.inputs["anchors"]).train if "anchors" in job.inputs else NO_NODES
    folds = deal_folds(whole.graph.labels, recipe.seed, job.settings["held_out"], anchors)
    judge_unlabelled(recipe, whole, folds).to_parquet(job.output / "verdicts.parquet")
    models = fit_for_new_nodes(recipe, whole, folds)
    write_arrays(job.output / "models.safetensors", pack_models(models))
