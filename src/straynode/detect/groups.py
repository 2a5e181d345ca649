"""Groups flagged nodes into candidate classes, and describes each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist, squareform
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import normalize

from straynode.graph.model import Graph

CLUSTERED_NODES = 1500
COMPONENTS = 12
MOST_GROUPS = 15
NODES_PER_GROUP = 8
NEARLY_BEST = 0.9
# One round cloud, cut anywhere, has a silhouette below this.
NO_STRUCTURE = 0.12
# A silhouette ignores scale, so it may cut one tight topic. Its parts' centres are this alike.
SAME_TOPIC = 0.8
# Of a group's own members, the share that lies outside what a new node must come within.
FRINGE = 0.1
# A few unrelated false alarms make a group too, and it must not take in whatever comes.
LEAST_REACH = 0.3
TYPICAL_MEMBERS, KEY_TERMS = 5, 8
TEXTS_PER_GROUP, BACKGROUND_TEXTS, CHARACTERS_READ = 200, 2000, 1000


@dataclass(frozen=True)
class Group:
    """`typical` holds ids. A new node joins if its cosine with `centre` is `reach` or more.

    One with no edges is compared by text alone, with `text_centre` and `text_reach`.
    """

    number: int
    size: int
    name: str
    terms: list[str]
    typical: list[str]
    centre: list[float]
    reach: float
    text_centre: list[float]
    text_reach: float


def name_from(terms: list[str]) -> str:
    """What a group is called until an LLM names it."""
    return ", ".join(terms[:3])


def positions(graph: Graph, features: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """Unit vectors: a node's text plus the mean of its neighbours', less the labelled mean."""
    centre = _labelled_mean(graph, features)
    links = normalize(graph.adjacency[nodes], "l1")
    around = links @ features - np.outer(links.sum(axis=1), centre)
    return normalize(features[nodes] - centre + around)


def group_nodes(
    graph: Graph, features: np.ndarray, nodes: np.ndarray, seed: int, earlier: Sequence[Group] = ()
) -> tuple[np.ndarray, list[Group]]:
    """Each node's group number, and the new groups, largest first, numbered on from `earlier`."""
    numbers = np.zeros(len(nodes), int)
    if not len(nodes):
        return numbers, []
    rng, vectors = np.random.default_rng(seed), positions(graph, features, nodes)
    texts = normalize(features[nodes] - _labelled_mean(graph, features))
    if earlier:
        numbers = np.where(
            np.diff(graph.adjacency[nodes].indptr) > 0,
            _join(vectors, [g.centre for g in earlier], [g.reach for g in earlier]),
            _join(texts, [g.text_centre for g in earlier], [g.text_reach for g in earlier]),
        )
    if not len(rest := np.flatnonzero(numbers == 0)):
        return numbers, []
    clusters = _merge_alike(vectors[rest], _cluster(vectors[rest], rng))
    found, sizes = np.unique(clusters, return_counts=True)
    members = [rest[clusters == cluster] for cluster in found[np.argsort(-sizes, kind="stable")]]
    key_terms = _key_terms(graph, [nodes[rows] for rows in members], rng)
    groups = []
    for number, (rows, terms) in enumerate(zip(members, key_terms, strict=True), len(earlier) + 1):
        numbers[rows] = number
        centre, reach = _extent(vectors[rows])
        closeness = vectors[rows] @ centre
        by_text: dict[str, str] = {}  # copies of one text would be one example
        for node in nodes[rows[np.argsort(-closeness, kind="stable")[:TEXTS_PER_GROUP]]]:
            by_text.setdefault(graph.texts[node], graph.ids[node])
        typical = list(by_text.values())[:TYPICAL_MEMBERS]
        extents = (centre, reach, *_extent(texts[rows]))
        groups.append(Group(number, len(rows), name_from(terms), terms, typical, *extents))
    return numbers, groups


def _labelled_mean(graph: Graph, features: np.ndarray) -> np.ndarray:
    return features[graph.labels >= 0].mean(axis=0)


def _extent(members: np.ndarray) -> tuple[list[float], float]:
    """Centre and reach. A member is measured against the others' centre, as a new node would be."""
    total = members.sum(axis=0, keepdims=True)
    others = normalize(total - members) if len(members) > 1 else members
    closeness = (members * others).sum(axis=1)
    reach = max(float(np.quantile(closeness, FRINGE)), LEAST_REACH)
    return normalize(total)[0].tolist(), reach


def _join(vectors: np.ndarray, centres: list[list[float]], reaches: list[float]) -> np.ndarray:
    """The number of each vector's nearest group, or 0 if it is out of that group's reach."""
    similarity = vectors @ np.array(centres).T
    nearest = similarity.argmax(axis=1)
    return np.where(similarity.max(axis=1) >= np.array(reaches)[nearest], 1 + nearest, 0)


def _cluster(vectors: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Ward's tree on a sample, cut into the fewest groups whose silhouette is nearly the best."""
    sample = vectors[rng.permutation(len(vectors))[:CLUSTERED_NODES]]
    most = min(MOST_GROUPS, len(sample) // NODES_PER_GROUP)
    if most < 2:
        return np.zeros(len(vectors), int)
    axes = np.linalg.svd(sample, full_matrices=False)[2][:COMPONENTS]
    points = normalize(sample @ axes.T)
    distances = pdist(points).round(6)
    tree, square = linkage(distances, "ward"), squareform(distances)
    cuts = [cut for count in range(2, most + 1) if np.ptp(cut := fcluster(tree, count, "maxclust"))]
    quality = np.array([silhouette_score(square, cut, metric="precomputed") for cut in cuts])
    if quality.max(initial=0) < NO_STRUCTURE:
        return np.zeros(len(vectors), int)
    best = cuts[np.argmax(quality >= NEARLY_BEST * quality.max())]
    centres = normalize([points[best == cluster].mean(axis=0) for cluster in np.unique(best)])
    return (vectors @ (centres @ axes).T).argmax(axis=1)


def _merge_alike(vectors: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    found, places = np.unique(clusters, return_inverse=True)
    centres = normalize([vectors[clusters == cluster].mean(axis=0) for cluster in found])
    return connected_components(centres @ centres.T >= SAME_TOPIC, directed=False)[1][places]


def _key_terms(graph: Graph, groups: list[np.ndarray], rng: np.random.Generator) -> list[list[str]]:
    """The words with the largest p log(p / q): p of a group's texts have one, and q of all."""
    samples = [rng.permutation(nodes)[:TEXTS_PER_GROUP] for nodes in groups]
    samples.append(rng.permutation(len(graph))[:BACKGROUND_TEXTS])
    texts = [graph.texts[node][:CHARACTERS_READ] for node in np.concatenate(samples)]
    counter = CountVectorizer(
        binary=True, stop_words="english", token_pattern=r"\b[^\W\d_][\w]{1,29}\b"
    )
    try:
        counts = counter.fit_transform(texts)
    except ValueError:  # no text has a word
        return [[] for _ in groups]
    rows = np.split(np.arange(len(texts)), np.cumsum([len(sample) for sample in samples])[:-1])
    *shares, overall = (np.asarray(counts[part].mean(axis=0)).ravel() for part in rows)
    words, floor = counter.get_feature_names_out(), 1 / len(rows[-1])
    gains = [share * np.log((share + floor) / (overall + floor)) for share in shares]
    return [
        [str(words[at]) for at in np.argsort(-gain, kind="stable")[:KEY_TERMS] if gain[at] > 1e-6]
        for gain in gains
    ]
