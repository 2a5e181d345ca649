"""Adapts class probabilities to a batch of unlabelled nodes, stratum by stratum.

This is the EM correction for label shift (Saerens et al., 2002), with a prior that depends on
whether a node's degree, word count and year lie above the graph's median.
"""

import numpy as np
from scipy.special import log_softmax, softmax

from straynode.graph.model import Graph
from straynode.research.shifts import domain_values

ROUNDS, STEPS = 12, 5
# A Gaussian prior on the strata's effects, which keeps a small batch from moving far.
PENALTY = 3.0
# How much of the training set's tie between class and stratum a classifier is taken to learn.
LEARNT_BIAS = 0.25
# Nats a node. A slightly miscalibrated classifier feigns a smaller shift, and following it hurts.
LEAST_EVIDENCE = 0.1


def strata_of(graph: Graph) -> np.ndarray:
    """A constant column, then +1/2 or -1/2 for each domain, and 0 where its value is missing."""
    columns = [np.ones(len(graph))]
    for domain in ("degree", "word", "time"):
        values = domain_values(graph, domain)
        if (known := ~np.isnan(values)).any():
            columns.append(known * ((values > np.median(values[known])) - 0.5))
    return np.column_stack(columns)


def training_prior(strata: np.ndarray, train: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """For every node, the log prior over classes that training has built into a classifier."""
    effects = _regress(strata[train], targets, None, ROUNDS * STEPS)
    overall = np.log((targets.sum(axis=0) + 1) / len(train))
    return LEARNT_BIAS * log_softmax(strata @ effects, axis=1) + (1 - LEARNT_BIAS) * overall


def adapt(logits: np.ndarray, prior: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """p(y | x) p_batch(y | stratum) / prior, where p_batch is fitted to the result in turn.

    A batch is left as it is unless the strata make it clearly likelier than new class shares alone.
    A graph classifier follows a drift in those shares through the links, and EM would add it again.
    """
    probabilities, likelihood = _fit_prior(logits, prior, strata)
    evidence = likelihood - _fit_prior(logits, prior, strata[:, :1])[1]
    return probabilities if evidence > LEAST_EVIDENCE else softmax(logits, axis=1)


def _fit_prior(
    logits: np.ndarray, prior: np.ndarray, strata: np.ndarray
) -> tuple[np.ndarray, float]:
    """The probabilities under the fitted prior, and the mean log likelihood that it gains."""
    original = probabilities = softmax(logits, axis=1)
    effects = None
    for _ in range(ROUNDS):
        effects = _regress(strata, probabilities, effects, STEPS)
        probabilities = softmax(logits - prior + strata @ effects, axis=1)
    ratios = original * np.exp(log_softmax(strata @ effects, axis=1) - prior)
    return probabilities, np.log(ratios.sum(axis=1)).mean()


def _regress(
    strata: np.ndarray, targets: np.ndarray, start: np.ndarray | None, steps: int
) -> np.ndarray:
    """Logistic regression on soft targets, by Newton steps with Böhning's bound on the Hessian."""
    effects = np.zeros((strata.shape[1], targets.shape[1])) if start is None else start
    inverse = np.linalg.inv(strata.T @ strata / 2 + PENALTY * np.eye(strata.shape[1]))
    for _ in range(steps):
        gradient = strata.T @ (targets - softmax(strata @ effects, axis=1)) - PENALTY * effects
        effects = effects + inverse @ gradient
    return effects
