"""`multiview`: a classifier that holds up under shift, with no LLM and one set of defaults."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.linear_model import LogisticRegression

from straynode.graph.matrices import averaging_matrix
from straynode.research.shift.adaptation import adapt, strata_of, training_prior
from straynode.research.shift.task import ShiftTask

INVERSE_PENALTY = 1.5
GCN_WEIGHT = 1 / 3
RESTART, STEPS = 0.85, 5
PSEUDO_LABEL_WEIGHT = 0.5


def classify(
    task: ShiftTask, features: np.ndarray, gcn_logits: np.ndarray, *, adapted: bool = True
) -> np.ndarray:
    """Every node's class probabilities.

    1. Average a logistic regression on `multiview_features` with the GCN.
    2. Smooth over the graph, with the training labels clamped, and calibrate on ID validation.
    3. Adapt to each batch of unlabelled nodes: the ID test set, the OOD test set and the rest.
    4. Refit the regression with the result as pseudo labels, repeat 2 and 3, and average.

    Without `adapted`, it stops after step 2, and does not know which nodes are tested.
    """
    graph, split = task.graph, task.split
    train, classes = split.train, len(graph.classes)
    targets = np.eye(classes)[graph.labels[train]]
    walk = averaging_matrix(graph.adjacency)

    def smoothed(probabilities: np.ndarray) -> np.ndarray:
        probabilities[train] = targets
        spread = probabilities
        for _ in range(STEPS):
            spread = RESTART * probabilities + (1 - RESTART) * (walk @ spread)
            spread[train] = targets
        logits = np.log(spread + 1e-6)
        return logits * _sharpness(logits[split.validation], graph.labels[split.validation])

    linear = _regress(features, train, graph.labels[train], np.ones(len(train)), classes)
    logits = smoothed((1 - GCN_WEIGHT) * linear + GCN_WEIGHT * softmax(gcn_logits, axis=1))
    if not adapted:
        return softmax(logits, axis=1)

    strata, everyone = strata_of(graph), np.arange(len(graph))
    prior = training_prior(strata, train, targets)
    batches = [split.validation, split.id_test, split.ood_test]
    batches.append(np.setdiff1d(everyone, np.concatenate([train, *batches])))

    def by_batch(logits: np.ndarray) -> np.ndarray:
        probabilities = softmax(logits, axis=1)
        for batch in filter(len, batches):
            probabilities[batch] = adapt(logits[batch], prior[batch], strata[batch])
        return probabilities

    first = by_batch(logits)
    weights = PSEUDO_LABEL_WEIGHT * first.max(axis=1) ** 2
    weights[train] = 1
    refitted = _regress(features, everyone, first.argmax(axis=1), weights, classes)
    return (first + by_batch(smoothed(refitted))) / 2


def _regress(
    features: np.ndarray, nodes: np.ndarray, labels: np.ndarray, weights: np.ndarray, classes: int
) -> np.ndarray:
    """Every node's probabilities. A class that no label names has none."""
    probabilities = np.zeros((len(features), classes))
    if len(present := np.unique(labels)) == 1:
        probabilities[:, present] = 1
    else:
        # The tolerance is on the mean loss, so it must fall as the nodes grow in number.
        model = LogisticRegression(C=INVERSE_PENALTY, tol=0.5 / len(nodes), max_iter=500)
        probabilities[:, present] = model.fit(features[nodes], labels, weights).predict_proba(
            features
        )
    return probabilities


def _sharpness(logits: np.ndarray, labels: np.ndarray) -> float:
    """The inverse temperature that makes `labels` likeliest (Guo et al., 2017)."""

    def loss(factor: float) -> float:
        return -log_softmax(factor * logits, axis=1)[np.arange(len(labels)), labels].mean()

    return minimize_scalar(loss, bounds=(0.3, 4), method="bounded").x
