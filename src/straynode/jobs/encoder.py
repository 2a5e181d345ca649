"""The frozen text encoder that a job was planned with."""

from collections.abc import Sequence

import numpy as np

from straynode.encode.spec import EncoderSpec
from straynode.encode.texts import embed_texts
from straynode.store.job import Job


def embed(job: Job, texts: Sequence[str]) -> np.ndarray:
    return embed_texts(texts, EncoderSpec.model_validate(job.context["encoder"]), job.cache)
