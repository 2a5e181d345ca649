from straynode.encode.words import tfidf, word2vec
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_graph, save_features


def main(job: Job) -> None:
    texts = load_graph(job).texts
    if job.settings["words"] == "tfidf":
        features = tfidf(texts, max_features=job.settings["terms"]).toarray()
    else:
        features = word2vec(texts, job.files.get("vectors"))
    save_features(job, features)
