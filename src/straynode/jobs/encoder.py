"""The frozen text encoder that a job was planned with."""

from collections.abc import Sequence

import numpy as np

from straynode.encode.forget import note_use
from straynode.encode.spec import EncoderSpec
from straynode.encode.texts import embed_texts
from straynode.store.job import Job


def embed(job: Job, texts: Sequence[str]) -> np.ndarray:
    spec = EncoderSpec.model_validate(job.context["encoder"])
    if job.embed:
        return job.embed(texts, spec, job.cache)
    note_use(texts, job.cache, job.output.parent.name)
    return embed_texts(texts, spec, job.cache)
