"""Results on a GPU agree with the CPU's. The other tests use a GPU too, if there is one."""

import numpy as np
import pytest
import torch
from support.graphs import QUICK, detection_case
from support.models import save_tiny_model

from straynode.detect import classifier
from straynode.detect.lookup import load_detector
from straynode.encode.spec import EncoderSpec
from straynode.encode.transformer import TransformerEncoder
from straynode.outliers.embedding import embed_tuned
from straynode.outliers.predictor import train_predictor
from straynode.outliers.spec import TuningSpec
from straynode.outliers.tuning import tune_encoder
from straynode.workflow.location import PACKAGE

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

KNOWN = [f"invoice {number} was charged twice to my card" for number in range(8)]
OUTLIERS = [f"tray {number} of the printer has a paper jam" for number in range(8)]


@pytest.fixture
def on_both(monkeypatch):
    def run(compute):
        torch.cuda.reset_accumulated_memory_stats()
        on_gpu = compute()
        assert torch.cuda.memory_stats()["allocation.all.allocated"] > 0
        monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
        return on_gpu, compute()

    return run


@pytest.mark.parametrize("name", ["msp", "odin", "gnnsafe", "gnnsafe_plus", "grasp", "llmguard"])
def test_detectors_agree(on_both, name):
    detector = load_detector(f"straynode.detect.methods.{name}")
    case = detection_case(outliers=getattr(detector, "OUTLIERS", None), network=QUICK)
    fit = getattr(detector, "fit", classifier.fit)
    gpu, cpu = on_both(lambda: detector.score(fit(case.task), case.late).score)
    assert np.corrcoef(gpu, cpu)[0, 1] > 0.99


@pytest.mark.parametrize("network", [{}, {"select": "accuracy"}, {"select": "last", "layers": 3}])
def test_replayed_epochs_train_as_launched_ones_do(network):
    task = detection_case(network=QUICK | network).task
    feed = classifier.feed_of(task)
    replayed, launched = (
        classifier.trained(task, feed, penalty).predict(feed) for penalty in (None, lambda _: 0)
    )
    torch.testing.assert_close(replayed, launched, atol=1e-3, rtol=1e-3)


def test_edge_probabilities_agree(on_both):
    rng = np.random.default_rng(0)
    vectors, pairs = rng.standard_normal((50, 16), np.float32), rng.integers(50, size=(200, 2))
    linked = vectors[pairs[:, 1], 0] > 0
    gpu, cpu = on_both(
        lambda: train_predictor(vectors, pairs, linked, seed=0).probabilities(vectors, pairs)
    )
    assert gpu == pytest.approx(cpu, abs=0.02)


def test_embeddings_agree(on_both, tmp_path):
    spec = EncoderSpec(model=str(save_tiny_model(tmp_path, KNOWN + OUTLIERS)))
    gpu, cpu = on_both(lambda: TransformerEncoder(spec)(KNOWN + OUTLIERS))
    assert (gpu * cpu).sum(axis=1).min() > 0.999


def test_tuned_embeddings_agree(on_both, tmp_path):
    spec = TuningSpec(model=str(save_tiny_model(tmp_path, KNOWN + OUTLIERS)), epochs=5)

    def tune_and_embed():
        prompt = PACKAGE / "outliers/prompts/tuning.txt"
        model, losses = tune_encoder(spec, prompt, ["billing"], KNOWN, OUTLIERS, seed=0)
        assert losses[-1] < losses[0]
        model.save_pretrained(tmp_path / "adapter")
        return embed_tuned(spec, tmp_path / "adapter", KNOWN + OUTLIERS)

    gpu, cpu = on_both(tune_and_embed)
    assert (gpu * cpu).sum(axis=1).min() > 0.99
