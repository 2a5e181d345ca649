import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.kernel_ridge import KernelRidge

from straynode.detect import ridge
from straynode.encode.cosine import unit

EXAMPLES, QUERIES = np.split(
    unit(np.random.default_rng(0).normal(size=(100, 8)).astype(np.float32)), [40]
)
LABELS = np.arange(40) % 3
TARGETS = ridge.one_hot(LABELS, 3)
PENALTIES = np.linspace(0.1, 1, 40, dtype=np.float32)
ORIGIN = np.zeros(8, np.float32)


def kernel(left, right):
    return (left @ right.T) ** 3 + ridge.LINEAR_TERM * left @ right.T


def test_it_agrees_with_scikit_learn(monkeypatch):
    monkeypatch.setattr(ridge, "BLOCK", 16)
    theirs = KernelRidge(1, kernel="precomputed")
    theirs.fit(kernel(EXAMPLES, EXAMPLES), TARGETS, sample_weight=1 / PENALTIES)
    ours = ridge.fit_ridge(EXAMPLES, TARGETS, PENALTIES, ORIGIN)[0]
    expected = theirs.predict(kernel(QUERIES, EXAMPLES))
    assert_allclose(ours.outputs(QUERIES), expected, atol=1e-4)
    assert_allclose(ours.outputs(QUERIES[:, :3], QUERIES[:, 3:]), expected, atol=1e-4)


def test_it_predicts_zero_for_a_direction_that_it_never_saw():
    axes = np.eye(3, dtype=np.float32)
    model, outputs = ridge.classify(np.array([0, 1, -1]), 2, axes)
    own = 1 + ridge.LINEAR_TERM
    assert_allclose(model.outputs(axes), axes[:, :2] * own / (own + ridge.PENALTY), atol=1e-5)
    # Without its own label, neither example has anything near it.
    assert_allclose(outputs, 0, atol=1e-5)


@pytest.mark.parametrize("origin", [ORIGIN, EXAMPLES[:5].mean(axis=0)])
def test_left_out_outputs_are_those_of_a_fit_without_the_example(origin):
    left_out = ridge.fit_ridge(EXAMPLES, TARGETS, PENALTIES, origin)[1]
    for row in range(len(EXAMPLES)):
        others = (np.delete(part, row, axis=0) for part in (EXAMPLES, TARGETS, PENALTIES))
        refit = ridge.fit_ridge(*others, origin)[0]
        assert_allclose(left_out[row], refit.outputs(EXAMPLES[[row]])[0], atol=1e-4)


def test_they_are_with_landmarks_too(monkeypatch):
    """A landmark that is left out stays a landmark, so an example is left out by its penalty."""
    monkeypatch.setattr(ridge, "LANDMARKS", 15)
    model, left_out = ridge.fit_ridge(EXAMPLES, TARGETS, PENALTIES, ORIGIN)
    assert len(model.landmarks) == 15
    for row in range(len(EXAMPLES)):
        penalties = np.where(np.arange(40) == row, np.float32(1e12), PENALTIES)
        refit = ridge.fit_ridge(EXAMPLES, TARGETS, penalties, ORIGIN)[0]
        assert_allclose(left_out[row], refit.outputs(EXAMPLES[[row]])[0], atol=1e-3)


def test_landmarks_that_span_the_examples_lose_next_to_nothing(monkeypatch):
    twice = [np.concatenate([part, part]) for part in (EXAMPLES, TARGETS, PENALTIES)]
    exact = ridge.fit_ridge(*twice, ORIGIN)[0]
    monkeypatch.setattr(ridge, "LANDMARKS", 40)
    monkeypatch.setattr(ridge, "JITTER", 1e-4)
    bounded = ridge.fit_ridge(*twice, ORIGIN)[0]
    assert_allclose(bounded.outputs(QUERIES), exact.outputs(QUERIES), atol=2e-3)


def test_a_small_class_survives_the_bound():
    labels = np.repeat([0, 1, -1], [50_000, 2, 10])
    order = ridge.small_classes_first(labels)
    assert sorted(order) == list(range(50_002))
    assert labels[order[: ridge.LANDMARKS]].sum() == 2
