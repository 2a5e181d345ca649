"""Embeddings from the tuned encoder."""

from pathlib import Path

import numpy as np
from peft import PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer

from straynode.encode.transformer import mean_pooled
from straynode.hardware import device, fast_dtype
from straynode.hub import load_pretrained
from straynode.llm.quantized import in_int8, int8_is_fastest
from straynode.outliers.spec import TuningSpec
from straynode.progress import ProgressBar

TEXTS_AT_ONCE = 256


def embed_tuned(spec: TuningSpec, adapter: Path | None, texts: list[str]) -> np.ndarray:
    """Mean-pooled last hidden states. With no adapter, they are the pretrained model's."""
    tokenizer = load_pretrained(AutoTokenizer, spec.model, spec.revision)
    model = load_pretrained(AutoModelForCausalLM, spec.model, spec.revision, dtype=fast_dtype())
    if adapter is not None:
        model = PeftModel.from_pretrained(model, adapter).merge_and_unload()
    body = in_int8(model.base_model) if int8_is_fastest() else model.base_model.to(device()).eval()
    body.config.use_cache = False
    starts = ProgressBar(
        range(0, len(texts), TEXTS_AT_ONCE), "Embedding", unit="batch", delay=5, mininterval=5
    )
    chunks = (texts[start : start + TEXTS_AT_ONCE] for start in starts)
    return np.vstack([mean_pooled(body, tokenizer, chunk, spec.max_tokens) for chunk in chunks])
