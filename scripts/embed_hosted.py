"""Embeds every node's text with a hosted model. A text is paid for once."""

from pathlib import Path

from straynode.encode.cache import Encode, cached_vectors
from straynode.files import write_arrays, write_json
from straynode.fingerprint import fingerprint
from straynode.graph.model import Graph
from straynode.llm.embeddings import TEXT_BYTES, HostedEmbedder
from straynode.llm.estimates import count_tokens
from straynode.llm.prices import Tokens
from straynode.llm.spec import LLMSpec
from straynode.store.job import Job


def main(job: Job) -> None:
    spec, texts = LLMSpec.model_validate(job.context["llm"]), Graph.load(job.inputs["graph"]).texts

    def load() -> Encode:
        ledger, budget = Path(job.context["ledger"]), job.context["budget_usd"]
        return HostedEmbedder(spec, ledger=ledger, budget_usd=budget, stage=job.stage)

    features = cached_vectors(texts, job.cache / "embeddings" / fingerprint(spec.identity()), load)
    write_arrays(job.output / "features.safetensors", {"features": features})
    # Estimated: the service bills by the call, and some texts may have come from the cache.
    tokens = sum(count_tokens(text[:TEXT_BYTES]) for text in set(texts))
    usage = {"input_tokens": tokens, "output_tokens": 0, "cost_usd": spec.cost(Tokens(tokens))}
    write_json(job.output / "usage.json", usage)
