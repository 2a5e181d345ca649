"""The options that choose an LLM, which `detect` and `label` share."""

from argparse import Namespace, _ActionsContainer
from pathlib import Path
from typing import Any

from straynode.cli import options
from straynode.errors import InputError
from straynode.llm.spec import ADDRESSES, PROVIDERS


def add_options(group: _ActionsContainer, budget: str) -> None:
    add = group.add_argument
    add("--base-url", metavar="URL", help="the server of an openai-compatible model")
    add("--domain", metavar="TEXT", help="what the nodes are, such as 'support tickets'")
    add("--budget-usd", type=float, metavar="USD", help=f"cap on all spending from DIR ({budget})")


def read_settings(path: Path | None) -> dict[str, Any]:
    """Only settings are taken: the tasks that the file lists are for `straynode run`."""
    from straynode.workflow.config_files import read_config_file

    values = read_config_file(path) if path else {}
    return {key: value for key, value in values.items() if key not in ("detection", "shift")}


def definition(asked: Namespace, settings: dict[str, Any]) -> dict[str, Any]:
    """What a config needs beside `settings` to have the LLM that --llm names."""
    from straynode.config import LOCAL_LLMS, parse_config

    defined = LOCAL_LLMS | parse_config({"llms": settings.get("llms") or {}}).llms
    if not asked.llm or asked.llm in defined:
        if asked.base_url:
            raise InputError("--base-url goes with --llm PROVIDER:MODEL")
        return {}
    provider, _, model = asked.llm.partition(":")
    if provider not in PROVIDERS or not model:
        raise InputError(f"--llm must be PROVIDER:MODEL, with one of {', '.join(PROVIDERS)}")
    if provider not in ("transformers", *ADDRESSES) and not asked.base_url:
        raise InputError(f"--llm {provider}:MODEL needs --base-url")
    model = options.model(model) if provider == "transformers" else model
    spec = {"provider": provider, "model": model} | options.given(asked, "base_url")
    return {"llms": {asked.llm: spec}}
