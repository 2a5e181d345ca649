from straynode.encode.own import check_width, read_outlier_vectors
from straynode.files import read_json, write_json
from straynode.graph.spec import TableOptions
from straynode.graph.tables import read_outliers
from straynode.store.job import Job
from straynode.text.cleaner import Cleaner
from straynode.workflow.jobs.encoder import embed
from straynode.workflow.jobs.graph import load_features, save_features


def main(job: Job) -> None:
    options = TableOptions.model_validate(job.settings["options"])
    raw, categories = read_outliers(job.files["outliers"], options)
    texts = raw
    if "reading" in job.inputs:
        cleaner = Cleaner.from_json(read_json(job.inputs["reading"] / "cleaner.json"))
        texts = list(map(cleaner.clean, raw))
    if "own" in job.inputs:
        vectors = read_outlier_vectors(job.files["outliers"], raw, options, job.settings["column"])
        check_width(vectors, load_features(job, "own").shape[1], "the example outliers")
    else:
        vectors = embed(job, texts)
    rows = [{"category": name, "text": text} for name, text in zip(categories, texts, strict=True)]
    write_json(job.output / "outliers.json", rows)
    save_features(job, vectors)
