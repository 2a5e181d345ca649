"""The frozen text encoder that a job was planned with."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from straynode.encode.forget import note_use
from straynode.encode.precision import as_cached, with_precision
from straynode.encode.spec import EncoderSpec
from straynode.encode.texts import embed_texts
from straynode.files import read_json, write_json
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_graph

PRECISION = "precision.json"


def encoder_of(job: Job, planned: Mapping[str, Any]) -> EncoderSpec:
    """The input `reading` may have chosen another model, for the language of the texts."""
    chosen = read_json(job.inputs["reading"] / "encoder.json") if "reading" in job.inputs else {}
    return EncoderSpec(**{**planned, **chosen})


def embed(job: Job, texts: Sequence[str]) -> np.ndarray:
    """A user's own graph decides the precision, which is noted for the saved detector."""
    spec = encoder_of(job, job.context["encoder"])
    if "reading" in job.inputs:
        settle = as_cached if job.embed else with_precision  # A forecast loads no model.
        spec = settle(spec, load_graph(job, "reading").texts, job.cache)
        write_json(job.output / PRECISION, spec.precision)
    if job.embed:
        return job.embed(texts, spec, job.cache)
    note_use(texts, job.cache, job.output.parent.name)
    return embed_texts(texts, spec, job.cache)
