"""The views that `multiview` reads. They need no label, so every split shares them."""

import numpy as np
from sklearn.decomposition import TruncatedSVD

from straynode.encode.similar import text_neighbours
from straynode.encode.words import tfidf
from straynode.graph.matrices import averaging_matrix
from straynode.graph.model import Graph, adjacency, undirected
from straynode.graph.operators import Operator, smooth
from straynode.research.shift.classifier import standardised

COMPONENTS = 256
TEXT_NEIGHBOURS, TEXT_EDGE_WEIGHT = 10, 0.05
RESTART, STEPS = 0.15, 10
OWN_WEIGHT, SMOOTHED_WEIGHT = 0.6, 1.4


def multiview_features(graph: Graph, embeddings: np.ndarray) -> np.ndarray:
    """Embeddings and TF-IDF components, each beside its personalised PageRank average.

    The walk also follows faint links between like texts, which a node with few links needs. Its
    result is a unit vector, so that unlike a GCN's sums it does not grow with the degree.
    """
    words = tfidf(graph.texts, sublinear_tf=True)
    if words.shape[1] > COMPONENTS:
        words = TruncatedSVD(COMPONENTS, n_iter=3, random_state=0).fit_transform(words)
    else:
        words = words.toarray()
    own = np.hstack([standardised(embeddings), standardised(words)])

    nearest = text_neighbours(own, min(TEXT_NEIGHBOURS, len(own) - 1))
    pairs = np.column_stack([np.arange(len(own)).repeat(nearest.shape[1]), nearest.ravel()])
    alike = adjacency(undirected(pairs), len(own))
    walk = Operator(averaging_matrix(graph.adjacency + TEXT_EDGE_WEIGHT * alike))
    smoothed = smooth(walk, own, STEPS, RESTART)
    return np.hstack([OWN_WEIGHT * own, SMOOTHED_WEIGHT * standardised(smoothed)])
