"""LLMs and requests for tests against the loopback server."""

import subprocess
import sys
import time
from pathlib import Path

from straynode.llm.client import LLM
from straynode.llm.request import Request
from straynode.llm.spec import LLMSpec

MODELS = {"openai": "gpt-6-luna", "anthropic": "claude-haiku-5-5", "openai-compatible": "served"}
KEYS = {"OPENAI_API_KEY": "sk-openai-secret", "ANTHROPIC_API_KEY": "sk-anthropic-secret"}
SCHEMA = {
    "type": "object",
    "properties": {
        "text": {"type": "string", "minLength": 5, "maxLength": 40},
        "links": {
            "type": "array",
            "items": {"type": "string", "enum": ["Weak", "Strong"]},
            "minItems": 2,
            "maxItems": 2,
        },
    },
    "required": ["text", "links"],
    "additionalProperties": False,
}


def questions(count):
    return [Request("Be brief.", f"Question {index}", SCHEMA, 100) for index in range(count)]


def make_llm(url, folder, provider="openai", *, cache=None, budget=5.0, stage="texts", **settings):
    spec = LLMSpec(**{"provider": provider, "model": MODELS[provider], "base_url": url} | settings)
    folder = Path(folder)
    cache = Path(cache or folder / "cache")
    return LLM(spec, cache=cache, ledger=folder / "ledger", budget_usd=budget, stage=stage)


def ask_in_process(count, *arguments, **settings):
    """Start a process that asks `questions(count)` of `make_llm(*arguments, **settings)`."""
    code = (
        "from support.hosted_llm import *\n"
        f"make_llm(*{list(map(str, arguments))!r}, **{settings!r}).ask(questions({count}))"
    )
    return subprocess.Popen([sys.executable, "-c", code], cwd=Path(__file__).parents[1])


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
