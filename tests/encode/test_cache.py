import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from straynode.encode.cache import cached_vectors


class Counting:
    def __init__(self):
        self.seen = []

    def __call__(self, texts):
        self.seen += texts
        return expected(texts)


def expected(texts):
    return np.array([[len(text), sum(map(ord, text))] for text in texts], np.float32)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.lists(st.text("abé ", max_size=3), min_size=1), min_size=1, max_size=4))
def test_each_text_is_embedded_once_and_gets_its_own_vector(tmp_path_factory, calls):
    folder, encoder = tmp_path_factory.mktemp("cache"), Counting()
    for texts in calls:
        assert np.array_equal(cached_vectors(texts, folder, lambda: encoder), expected(texts))
    assert sorted(encoder.seen) == sorted({text for texts in calls for text in texts})


def test_a_damaged_shard_is_embedded_again(tmp_path):
    texts = ["one", "three"]
    cached_vectors(texts, tmp_path, Counting)
    (shard,) = tmp_path.iterdir()
    whole = shard.read_bytes()
    vector_byte = whole.index(expected(texts)[0].tobytes())
    for damaged in (whole[:20], whole[:vector_byte] + b"\x01" + whole[vector_byte + 1 :]):
        shard.write_bytes(damaged)
        assert np.array_equal(cached_vectors(texts, tmp_path, Counting), expected(texts))
