"""The LLM that a job was planned with."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from straynode.files import write_json
from straynode.llm.client import LLM
from straynode.llm.spec import LLMSpec
from straynode.store.job import Job


def llm_of(job: Job) -> LLM:
    return (job.make_llm or LLM)(
        LLMSpec.model_validate(job.context["llm"]),
        cache=job.cache,
        ledger=Path(job.context["ledger"]),
        budget_usd=job.context["budget_usd"],
        stage=job.stage,
    )


@contextmanager
def metered_llm(job: Job) -> Iterator[LLM]:
    """The job's LLM. What it was asked is added up in the artifact's usage.json."""
    llm = llm_of(job)
    yield llm
    write_json(job.output / "usage.json", llm.usage())
