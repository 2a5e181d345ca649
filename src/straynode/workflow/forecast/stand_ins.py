"""Stand-ins for the scripts that a forecast cannot run: they download, train, or need torch.

Each takes the place of a script's `main`, and is right in size but not in content.
"""

import random
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from straynode.encode.cache import cached_vectors
from straynode.encode.cosine import unit
from straynode.files import write_arrays
from straynode.graph.catalog import CATALOG
from straynode.graph.model import Graph, undirected
from straynode.graph.split import Split
from straynode.llm.estimates import count_tokens
from straynode.llm.prices import Tokens
from straynode.llm.request import Request
from straynode.llm.spec import LLMSpec
from straynode.outliers.model import load_outliers
from straynode.research.shift.questions import annotate
from straynode.store.job import Job
from straynode.workflow.forecast.tally import Tally, made_up_words
from straynode.workflow.jobs.answers import asker_of
from straynode.workflow.jobs.graph import load_graph
from straynode.workflow.jobs.llm import llm_of
from straynode.workflow.jobs.shift import load_shift_task

PUBLISHED_NODES = {
    **{"cora": 2708, "citeseer": 3186, "pubmed": 19717},
    **{"wikics": 11701, "arxiv": 169343, "products": 54025},
}
# As in Cora and CiteSeer.
WORDS_A_NODE, EDGES_A_NODE = 150, 2
PRODUCT_CLASSES = 44
WIDTH = 64
ANNOTATED_SAMPLE = 50


def random_vectors(count: int, width: int = WIDTH) -> np.ndarray:
    vectors = np.random.default_rng(count).standard_normal((count, width), np.float32)
    return unit(vectors)


def cached_or_random(texts: Sequence[str], folder: Path) -> tuple[np.ndarray, list[str]]:
    """Vectors from the embedding cache, and the texts that got random ones instead."""
    missing: list[str] = []

    def note(batch: Sequence[str]) -> np.ndarray:
        missing.extend(batch)
        return np.zeros((len(batch), 1), np.float32)

    with TemporaryDirectory() as links:  # so that the zeros are not cached
        for shard in folder.glob("*.safetensors"):
            Path(links, shard.name).symlink_to(shard.resolve())
        vectors = cached_vectors(texts, Path(links), lambda: note)
    if vectors.shape[1] == 1:
        return random_vectors(len(texts)), missing
    blank = ~vectors.any(axis=1)
    vectors[blank] = random_vectors(blank.sum(), vectors.shape[1])
    return vectors, missing


def build_graph(job: Job, tally: Tally) -> None:
    """A public data set that has not been downloaded."""
    name = next(name for name in CATALOG if CATALOG[name].module == job.settings["module"])
    source, size = CATALOG[name], PUBLISHED_NODES[name]
    named = list(dict.fromkeys([*source.known, *job.context["named_classes"]]))
    others = [f"category {index}" for index in range(len(named), PRODUCT_CLASSES)]
    classes = list(source.classes or [*named, *others])
    rng, words = np.random.default_rng(0), random.Random(name)
    texts = [made_up_words(WORDS_A_NODE - 2, words) for _ in range(1000)]
    Graph(
        ids=list(map(str, range(size))),
        texts=[f"{made_up_words(2, words)} {words.choice(texts)}" for _ in range(size)],
        labels=rng.integers(len(classes), size=size),
        classes=classes,
        edges=undirected(rng.integers(size, size=(EDGES_A_NODE * size, 2))),
        years=rng.integers(1990, 2021, size).astype(float) if name == "arxiv" else None,
    ).save(job.output)


def find_candidates(job: Job, tally: Tally) -> None:
    from straynode.outliers.candidates import candidate_pairs

    present, count = Split.load(job.inputs["split"]).present, job.settings["candidates"]
    outliers = len(load_outliers(job.inputs["outliers"]))
    pool = min(present, max(count, 1000))
    vectors = random_vectors(pool + outliers)
    pairs = candidate_pairs(vectors[:pool], vectors[pool:], count)
    pairs[pairs >= pool] += present - pool
    write_arrays(job.output / "pairs.safetensors", {"candidates": pairs})


def name_groups(job: Job, tally: Tally) -> None:
    """As many groups as are ever named."""
    from straynode.detect import groups
    from straynode.project.detector import naming

    graph, words = load_graph(job), random.Random(0)
    most = []
    for number in range(naming.MOST_NAMED):
        terms = made_up_words(groups.KEY_TERMS, words).split()
        typical = words.choices(graph.ids, k=groups.TYPICAL_MEMBERS)
        most.append(groups.Group(number, len(typical), "", terms, typical, [], 0, [], 0))
    classes, domain = graph.classes, job.settings["domain"]
    naming.name_groups(llm_of(job), job.files["prompt"], graph, most, classes, domain)


def annotate_nodes(job: Job, tally: Tally) -> None:
    """As many test nodes as the annotator would choose."""
    from straynode.research.shift.budget import annotation_budget

    if task := load_shift_task(job):
        graph, test, settings = task.graph, task.split.ood_test, job.settings["annotators"]
        count = annotation_budget(task, job.settings["method"], settings)
        rng = np.random.default_rng([task.seed, count])
        chosen = rng.permutation(test)[:count]
        tally.scale = max(1, len(chosen) // ANNOTATED_SAMPLE)
        annotate(asker_of(job, graph.classes), [graph.texts[n] for n in chosen[:: tally.scale]])


def embed_hosted(job: Job, tally: Tally) -> None:
    from straynode.llm.embeddings import _split, hosted_folder

    spec, texts = LLMSpec.model_validate(job.context["llm"]), load_graph(job).texts
    calls = _split(cached_or_random(texts, hosted_folder(job.cache, spec))[1])
    sent = [text for call in calls for text in call]
    tokens = sum(map(count_tokens, sent))
    cost = spec.cost(Tokens(tokens)) if sent else 0
    counts = {"calls": len(calls), "input_tokens": tokens, "cost_usd": cost, "max_cost_usd": cost}
    tally.add(counts, [Request("", text, {}, 0) for text in sent])


STAND_INS: dict[str, Callable[[Job, Tally], None]] = {
    function.__name__: function
    for function in (build_graph, find_candidates, name_groups, annotate_nodes, embed_hosted)
}
