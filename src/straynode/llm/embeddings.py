"""OpenAI's embeddings, under the same cap, ledger and retries as the replies."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np
import openai

from straynode.errors import InputError
from straynode.fingerprint import fingerprint
from straynode.llm.ledger import Ledger
from straynode.llm.prices import Tokens
from straynode.llm.spec import LLMSpec
from straynode.llm.transport import Transport, connect

# The API takes 8,192 tokens a text and 300,000 a call, and no token is under a byte.
TEXT_BYTES = 8_000
CALL_BYTES, CALL_TEXTS = 300_000, 2_048


def hosted_folder(cache: Path, spec: LLMSpec) -> Path:
    return cache / "embeddings" / fingerprint(spec.identity())


class HostedEmbedder:
    """Turns texts into a float32 matrix. `keep` gets each call's texts and vectors at once."""

    def __init__(
        self,
        spec: LLMSpec,
        *,
        ledger: Path,
        budget_usd: float,
        stage: str,
        keep: Callable[[Sequence[str], np.ndarray], None] | None = None,
    ) -> None:
        if spec.provider not in ("openai", "openai-compatible") or spec.batch:
            raise InputError("embeddings need the provider openai or openai-compatible, no `batch`")
        if spec.replay:
            raise InputError(f"{spec.model} is set to `replay`, but some embeddings are not cached")
        spec.check_ready()
        self.spec = spec
        self._keep = keep
        self._ledger = Ledger(ledger, budget_usd, stage, spec.model)
        self._client = connect(openai.OpenAI, spec)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        calls = _split(texts)
        vectors = [np.empty((0, 0), np.float32)] * max(len(calls), 1)
        starts = [0, *accumulate(map(len, calls))]
        transport = Transport(self.spec, openai, self._ledger)

        def embed(call: int) -> None:
            size = sum(len(text.encode()) for text in calls[call])
            vectors[call] = transport.pay_for(lambda: self._send(calls[call]), Tokens(size))
            if self._keep:
                self._keep(texts[starts[call] : starts[call + 1]], vectors[call])

        with self._ledger.spending():
            transport.each(embed, range(len(calls)))
        return np.concatenate(vectors)

    def _send(self, texts: list[str]) -> tuple[np.ndarray, Tokens]:
        response = self._client.embeddings.create(model=self.spec.model, input=texts)
        rows = {item.index: item.embedding for item in response.data}
        vectors = np.array([rows[index] for index in range(len(texts))], np.float32)
        return vectors, Tokens(response.usage.prompt_tokens if response.usage else 0)


def _split(texts: Sequence[str]) -> list[list[str]]:
    calls: list[list[str]] = []
    size = CALL_BYTES
    for text in texts:
        cut = text.encode()[:TEXT_BYTES] or b" "  # the API rejects an empty text
        size += len(cut)
        if size > CALL_BYTES or len(calls[-1]) == CALL_TEXTS:
            calls.append([])
            size = len(cut)
        calls[-1].append(cut.decode(errors="ignore"))
    return calls
