from straynode.files import write_json
from straynode.graph.classes import in_words
from straynode.outliers.model import load_outliers
from straynode.outliers.spec import TuningSpec
from straynode.outliers.tuning import tune_encoder
from straynode.store.job import Job
from straynode.workflow.jobs.split import visible_graph


def main(job: Job) -> None:
    graph, _ = visible_graph(job)
    outliers = load_outliers(job.inputs["outliers"])
    model, losses = tune_encoder(
        TuningSpec.model_validate(job.context["tuning"]),
        job.files["prompt"],
        in_words(graph.classes, job.settings["class_names"]),
        known_texts=[graph.texts[outlier.anchor] for outlier in outliers],
        outlier_texts=[outlier.text for outlier in outliers],
        seed=job.settings["seed"],
    )
    print("Loss by epoch:", ", ".join(f"{loss:.3f}" for loss in losses))
    # With the default, peft would ask the hub whether the vocabulary has changed.
    model.save_pretrained(job.output / "adapter", save_embedding_layers=False)
    write_json(job.output / "losses.json", losses)
