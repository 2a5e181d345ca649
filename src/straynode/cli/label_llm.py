"""`straynode label --llm`: says what an LLM's verdicts would cost, and gets them."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from straynode.cli import llms, options
from straynode.cli.label import show_receipt
from straynode.config import Config, Dataset, merge, parse_config
from straynode.graph.columns import counted
from straynode.llm.client import LLM
from straynode.llm.request import Request
from straynode.project import advisor
from straynode.project.project import Project
from straynode.workflow.spending import LEDGER, publish_ledger, spent_usd

DEFAULT_COUNT = 20


def label_with_llm(project: Project, asked: Namespace) -> None:
    folder, count = project.folder, asked.n or DEFAULT_COUNT
    config, domain = _settings(folder.settings(), asked)
    spec = config.llm(asked.llm, "categories")
    own_prompt = folder.path / (config.prompts or "") / advisor.PROMPT.name
    prompt = own_prompt if config.prompts and own_prompt.is_file() else advisor.PROMPT
    cache = folder.path / config.cache if "cache" in config.model_fields_set else folder.cache
    with options.named_as_options(), folder.privacy().for_new_files(cache):
        model = LLM(
            spec,
            cache=cache,
            ledger=folder.path / LEDGER,
            budget_usd=config.budget_usd,
            stage=advisor.STAGE,
        )
        if asked.plan:
            requests = advisor.questions(folder.scene(), count, [], domain, prompt)
            _show_plan(model, list(requests.values()), config.budget_usd, folder.path)
            return
        try:
            for receipt in advisor.answer_queue(folder, model, count, domain, prompt):
                show_receipt(receipt, asked.folder)
        finally:
            if (folder.path / LEDGER).exists():
                publish_ledger(folder.path)
    usage = model.usage()
    print(
        f"{spec.model} was asked about {counted(usage['requests'], 'node')}: {usage['cached']:,} "
        f"replies were cached, and {usage['failed']:,} failed. "
        f"{_spending(config.budget_usd, folder.path)}"
    )


def _settings(detected: dict[str, Any], asked: Namespace) -> tuple[Config, str]:
    """Of what `detect` was given, the cap and the domain hold. No address comes from the folder."""
    given = llms.read_settings(asked.configfile)
    values = {key: detected[key] for key in ("budget_usd",) if key in detected}
    values = merge(
        values | given, llms.definition(asked, given) | options.given(asked, "budget_usd")
    )
    dataset = detected.get("datasets", {}).get(detected.get("flag", {}).get("dataset"), {})
    domain = asked.domain or dataset.get("domain") or Dataset.model_fields["domain"].default
    return parse_config(values), domain


def _show_plan(model: LLM, requests: list[Request], budget: float, folder: Path) -> None:
    if not requests:
        print("No node is left to review.")
        return
    first, plan = model.as_sent(requests[0]), model.estimate(requests)
    print(f"The first prompt to {model.spec.address or 'a model on this machine'}:")
    print(f"{first.system}\n---\n{first.prompt}\n")
    cost = "at an unknown price"
    if plan["cost_usd"] is not None:
        cost = f"for about ${plan['cost_usd']:,.4f}, or ${plan['max_cost_usd']:,.4f} at full length"
    print(
        f"{counted(plan['calls'], 'call')} and {plan['cached']:,} cached replies: about "
        f"{plan['input_tokens']:,} tokens in and {plan['output_tokens']:,} out, {cost}. "
        f"Prompts grow as classes are named. {_spending(budget, folder)}"
    )


def _spending(budget: float, folder: Path) -> str:
    return f"The cap is ${budget:g}, of which ${spent_usd(folder):,.4f} is spent."
