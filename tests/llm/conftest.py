import os

import pytest
from support.hosted_llm import KEYS
from support.llm_server import LLMServer

from straynode.llm import batches, transport


@pytest.fixture(autouse=True)
def made_up_keys_and_short_waits(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("OPENAI_", "ANTHROPIC_"))]:
        monkeypatch.delenv(name)
    for name, key in KEYS.items():
        monkeypatch.setenv(name, key)
    monkeypatch.setattr(transport, "FIRST_WAIT", 0.002)
    monkeypatch.setattr(batches, "FIRST_POLL", 0.01)


@pytest.fixture
def server():
    with LLMServer() as running:
        yield running
