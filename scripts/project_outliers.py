import numpy as np
from sklearn.manifold import TSNE

from straynode.files import write_arrays
from straynode.graph.split import Split
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_features
from straynode.workflow.jobs.split import visible_features

MOST_POINTS = 500


def main(job: Job) -> None:
    split, seed = Split.load(job.inputs["split"]), job.settings["seed"]
    labelled = visible_features(job, split, split.present)[np.r_[split.train, split.validation]]
    hard, random = load_features(job, "hard"), load_features(job, "random/0")
    groups = {"known": labelled, "hard": hard, "random": random}
    rng = np.random.default_rng(seed)
    groups = {kind: rng.permutation(vectors)[:MOST_POINTS] for kind, vectors in groups.items()}
    stacked = np.vstack(list(groups.values()))
    tsne = TSNE(perplexity=min(30, (len(stacked) - 1) / 3), metric="cosine", random_state=seed)
    ends = np.cumsum([len(vectors) for vectors in groups.values()])
    arrays = dict(zip(groups, np.split(tsne.fit_transform(stacked), ends[:-1]), strict=True))
    # Distances in the projection mean little, so they are measured before it.
    for kind in ("hard", "random"):
        arrays[f"{kind}_nearest"] = (groups[kind] @ labelled.T).max(axis=1)
        among = groups[kind] @ groups[kind].T
        arrays[f"{kind}_among"] = among[np.triu_indices(len(among), 1)].mean(keepdims=True)
    write_arrays(job.output / "projection.safetensors", arrays)
