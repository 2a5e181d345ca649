"""The two plain scripts give what a user's own few lines would."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from support.graphs import detection_case

from straynode.detect.methods import plain_logistic, plain_nearest

TASK = detection_case().task


@pytest.mark.parametrize("neighbours", [10, 1_000])
def test_nearest_is_the_mean_cosine_to_the_nearest_labelled_texts(neighbours):
    cosines = np.sort(TASK.features @ TASK.features[TASK.labelled].T)[:, -neighbours:]
    scores = plain_nearest.score(plain_nearest.fit(TASK), TASK, neighbours=neighbours)
    assert_allclose(scores.score, 1 - cosines.mean(axis=1), atol=1e-5)


@pytest.mark.parametrize("classes", [2, 3])
def test_logistic_is_scikit_learns_doubt(classes):
    labels = TASK.graph.labels.clip(max=classes - 1)
    task = replace(TASK, graph=replace(TASK.graph, labels=labels))
    model = LogisticRegression(C=10).fit(task.features[task.labelled], labels[task.labelled])
    scores = plain_logistic.score(plain_logistic.fit(task), task)
    assert_allclose(scores.score, 1 - model.predict_proba(task.features).max(axis=1), atol=1e-4)
    assert_array_equal(scores.predicted, model.predict(task.features))
