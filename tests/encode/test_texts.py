from concurrent.futures import ThreadPoolExecutor

import numpy as np
from support.models import save_tiny_model

from straynode.encode import transformer
from straynode.encode.neighbours import NeighbourIndex
from straynode.encode.spec import EncoderSpec
from straynode.encode.texts import embed_texts


def test_the_default_encoder_groups_by_meaning_whatever_the_batch(tmp_path):
    texts = [
        "My card was charged twice",
        "Double payment on my invoice",
        "A kitten",
        "",
        "x " * 9999,
    ]
    vectors = embed_texts(texts, EncoderSpec(), tmp_path / "together")
    alone = embed_texts(texts[:1], EncoderSpec(), tmp_path / "alone")
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3
    assert vectors[0] @ alone[0] > 0.999


def test_threads_share_one_loaded_encoder_and_write_nothing(tmp_path, monkeypatch):
    texts = [f"ticket {number} " * (1 + number % 7) for number in range(64)]
    spec = EncoderSpec(model=str(save_tiny_model(tmp_path, texts)))
    loads, load = [], transformer.TransformerEncoder
    monkeypatch.setattr(transformer, "TransformerEncoder", lambda s: loads.append(s) or load(s))
    monkeypatch.setattr("straynode.encode.cache.write_arrays", None)
    with ThreadPoolExecutor(8) as threads:
        alone = np.vstack(list(threads.map(lambda text: embed_texts([text], spec), texts)))
    assert np.einsum("ij,ij->i", alone, embed_texts(texts, spec)).min() > 0.999
    assert loads == [spec]


def test_the_index_finds_nearly_all_true_neighbours():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(2050, 32)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    pool, queries = vectors[50:], vectors[:50]
    index = NeighbourIndex(32, len(pool))
    index.add(pool)
    exact = np.argsort(-queries @ pool.T)[:, :10]
    found = index.nearest(queries, 10)
    assert np.mean([np.isin(row, truth) for row, truth in zip(found, exact, strict=True)]) > 0.95
