"""GRASP (Ma et al., 2024): confidence, propagated over a graph with added known-to-known links."""

import numpy as np
import torch
from scipy.sparse import csr_array

from straynode.detect.classifier import as_scores, logits_of
from straynode.detect.task import Scores, Task
from straynode.errors import InputError
from straynode.files import Arrays
from straynode.graph.operators import Operator

CLIQUE_WEIGHT = 1.001


def score(
    state: Arrays, task: Task, *, steps: int = 8, tail: float = 0.05, share: float = 0.5
) -> Scores:
    """1 - s, where s starts as MSP (1 on labelled nodes) and is `steps` times replaced by its
    mean over neighbours, with the nodes of `choose_clique` all joined.

    As in the paper, the clique is chosen on the graph that is scored, late nodes included.
    """
    if steps < 0 or not 0 <= tail <= 0.5 or not 0 <= share <= 1:
        raise InputError("grasp needs steps of 0 or more, tail from 0 to 0.5 and share from 0 to 1")
    logits = logits_of(state, task)
    confidence = logits.softmax(1).amax(1)
    adjacency, labelled = task.graph.adjacency, task.labelled
    clique = choose_clique(confidence.cpu().numpy(), adjacency, labelled, tail, share)
    return as_scores(1 - spread_confidence(confidence, adjacency, labelled, clique, steps), logits)


def choose_clique(
    confidence: np.ndarray, adjacency: csr_array, labelled: np.ndarray, tail: float, share: float
) -> np.ndarray:
    """The `share` of labelled nodes with the most neighbours in the top `tail` of unlabelled
    nodes' confidence, for each in the bottom one. Ties go to the earlier node."""
    others = confidence.copy()
    others[labelled] = np.nan
    if np.isnan(others).all():
        return labelled[:0]
    low, high = np.nanquantile(others, [tail, 1 - tail])
    links = adjacency[labelled]
    ratio = (links @ (others > high)) / (links @ (others < low) + 1)
    return labelled[np.argsort(-ratio, kind="stable")[: int(share * len(labelled))]]


def spread_confidence(
    confidence: torch.Tensor,
    adjacency: csr_array,
    labelled: np.ndarray,
    clique: np.ndarray,
    steps: int,
) -> torch.Tensor:
    """The clique is never built: each of its members receives the same sum."""
    neighbours = Operator(adjacency)
    degrees = neighbours @ torch.ones_like(confidence)
    degrees[clique] += len(clique)
    values = confidence.clone()
    values[labelled] = 1
    for _ in range(steps):
        sums = neighbours @ values
        sums[clique] += CLIQUE_WEIGHT * values[clique].sum()
        values = torch.where(degrees > 0, sums / degrees, values)
        values[labelled] = values[labelled].clamp(min=1)
    return values
