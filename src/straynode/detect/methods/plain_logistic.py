"""A plain script: the doubt of a logistic regression on the embeddings."""

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from straynode.detect.task import Scores, Task
from straynode.files import Arrays


def fit(task: Task, *, c: float = 10.0) -> Arrays:
    """`c` is the inverse of the L2 penalty."""
    features, labels = task.features[task.labelled], task.graph.labels[task.labelled]
    model = LogisticRegression(C=max(c, 1e-9), max_iter=1000).fit(features, labels)
    weights = np.column_stack([model.coef_, model.intercept_])
    # With two classes scikit-learn fits one output, the log-odds of the second.
    return {"weights": np.vstack([0 * weights, weights]) if len(weights) == 1 else weights}


def score(state: Arrays, task: Task) -> Scores:
    """1 - the largest probability."""
    logits = task.features @ state["weights"][:, :-1].T + state["weights"][:, -1]
    return Scores(1 - softmax(logits, axis=1).max(axis=1), logits.argmax(axis=1), outputs=logits)
