from functools import partial
from pathlib import Path

from straynode.encode.cache import Encode, cached_vectors, store_vectors
from straynode.files import write_json
from straynode.llm.embeddings import TEXT_BYTES, HostedEmbedder, hosted_folder
from straynode.llm.estimates import count_tokens
from straynode.llm.prices import Tokens
from straynode.llm.spec import LLMSpec
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_graph, save_features


def main(job: Job) -> None:
    spec, texts = LLMSpec.model_validate(job.context["llm"]), load_graph(job).texts
    folder = hosted_folder(job.cache, spec)

    def load() -> Encode:
        ledger, budget = Path(job.context["ledger"]), job.context["budget_usd"]
        keep = partial(store_vectors, folder)  # a cap or an outage may stop the next call
        return HostedEmbedder(spec, ledger=ledger, budget_usd=budget, stage=job.stage, keep=keep)

    features = cached_vectors(texts, folder, load, store=False)
    save_features(job, features)
    # Estimated: the service bills by the call, and some texts may have come from the cache.
    tokens = sum(count_tokens(text[:TEXT_BYTES]) for text in set(texts))
    usage = {"input_tokens": tokens, "output_tokens": 0, "cost_usd": spec.cost(Tokens(tokens))}
    write_json(job.output / "usage.json", usage | {"billable": spec.billable([Tokens(tokens)])})
