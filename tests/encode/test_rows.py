"""A large graph's vectors read as a small one's do."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import random_array
from threadpoolctl import threadpool_info, threadpool_limits

from straynode.encode import rows, similar
from straynode.encode.cosine import unit
from straynode.encode.dots import dots
from straynode.threads import in_parallel

VECTORS = unit(np.random.default_rng(0).normal(size=(900, 12)).astype(np.float32))


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(rows, "LARGE", 10)


def test_many_vectors_are_kept_in_bytes_to_within_half_a_step(large):
    kept = rows.compact(VECTORS.__getitem__, len(VECTORS), 64)
    assert kept.stored.nbytes == VECTORS.size
    assert_allclose(kept[:], VECTORS, atol=0.501 / rows.STEPS)


def test_picked_rows_are_a_view_that_can_be_picked_from_and_multiplied(large):
    first, second = np.arange(899, 0, -3), np.arange(5, 200, 2)
    view = rows.picked(rows.picked(VECTORS, first), second)
    weights = random_array((7, len(second)), density=0.1, format="csr", rng=0)
    assert view.stored is VECTORS
    assert_array_equal(view[:], VECTORS[first][second])
    assert_allclose(rows.product(weights, view), weights @ VECTORS[first][second])


@pytest.mark.parametrize("count", [1, 3, 20])
def test_the_largest_values_are_found_exactly_even_among_ties(count):
    values = np.random.default_rng(count).integers(300, size=(30, 1_003)).astype(np.float32)
    columns, found = similar._largest(values.T, count)
    assert_array_equal(found, -np.sort(-values)[:, :count])
    assert_array_equal(np.take_along_axis(values, columns, 1), found)
    assert all(len(set(row)) == count for row in columns)


def test_a_cell_gets_the_same_candidates_however_many_vectors_are_read_at_once(monkeypatch):
    monkeypatch.setattr(similar, "DIRECTIONS_AT_ONCE", 70)
    index = similar.TextIndex.of(VECTORS, 100)
    assert_array_equal(index.candidates, np.sort(np.argsort(-index.centres @ VECTORS.T)[:, :100]))


def test_parallel_work_keeps_its_order_and_gives_blas_its_threads_back():
    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before = threads()
        nested = in_parallel(lambda at: (in_parallel(abs, [at, -at]), threads()), range(3))
        assert nested == [([at, at], {1}) for at in range(3)]
        assert threads() == before


@pytest.mark.parametrize("largest", [64, 127], ids=["signed", "unsigned"])
@pytest.mark.parametrize("count", [1, 50])
def test_products_of_bytes_are_exact(largest, count):
    rng = np.random.default_rng(0)
    left = rng.choice(np.int8([-127, -3, 0, 127]), (70, 700))
    right = rng.choice(np.int8([-largest, 0, 5, largest]), (count, 700))
    assert_array_equal(dots(left, right), left.astype(int) @ right.T.astype(int))
