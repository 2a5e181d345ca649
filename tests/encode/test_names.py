from functools import partial

import numpy as np
import pytest

from straynode.encode.names import name_similarity
from straynode.encode.spec import EncoderSpec
from straynode.encode.texts import embed_texts
from straynode.outliers.categories import restated

embed = partial(embed_texts, spec=EncoderSpec())


def test_the_default_encoder_s_cosines_are_the_scale():
    names, others = ["neural nets", "football"], ["neural networks", "sports", "billing"]
    cosines = embed(names) @ embed(others).T
    assert np.allclose(name_similarity(names, others, embed), cosines, atol=0.01)


@pytest.mark.parametrize("shared", [0, 0.5, 0.9])
def test_an_encoder_whose_vectors_all_lean_one_way_drops_the_same_names(shared):
    def leaning(texts):
        common = np.full((len(texts), 1), np.sqrt(shared))
        return np.hstack([np.sqrt(1 - shared) * embed(texts), common])

    classes = ["Billing", "Neural Networks"]
    assert restated("Football", classes, "papers", leaning) is None
    assert restated("Neural Nets", classes, "papers", leaning) == "Neural Networks"
