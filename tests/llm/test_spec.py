import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import ValidationError

from straynode.errors import InputError
from straynode.llm.prices import Tokens
from straynode.llm.spec import LLMSpec

LUNA = {"provider": "openai", "model": "gpt-6-luna"}
COMPATIBLE = {"provider": "openai-compatible", "model": "m"}


def test_identity_holds_only_what_changes_replies():
    plain = LLMSpec(**LUNA).identity()
    same = {"batch": True, "replay": True, "concurrency": 2, "api_key_env": "OTHER"}
    assert LLMSpec(**LUNA, **same, price={"input": 1, "output": 1}).identity() == plain
    assert LLMSpec(**LUNA, effort="high").identity() != plain
    assert LLMSpec(**LUNA, reasoning_tokens=0).identity() != plain  # a temperature is sent
    assert LLMSpec(**LUNA, reasoning_tokens=99).identity() == plain


def test_a_model_folder_is_known_by_its_content(tmp_path):
    for name, weights in (("a", "1"), ("b", "1"), ("c", "2")):
        (tmp_path / name).mkdir()
        (tmp_path / name / "weights").write_text(weights)
    a, b, c = (LLMSpec(model=str(tmp_path / name)).identity() for name in "abc")
    assert a == b != c


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"provider": "openai-compatible", "model": "m"}, "needs `base_url`"),
        (COMPATIBLE | {"base_url": "https://API.openai.com./v1"}, "needs the provider openai"),
        (COMPATIBLE | {"base_url": "https://api.anthropic.com/v1"}, "needs the provider anthropic"),
        ({"model": "m", "batch": True}, "`batch` needs"),
        ({"model": "m", "base_url": "http://localhost"}, "need a hosted"),
        (LUNA | {"base_url": "https://gateway.invalid/v1"}, "api_key_env"),
        (LUNA | {"base_url": "http://user:secret@localhost"}, "without a password"),
        (LUNA | {"api_key_env": "ANTHROPIC_API_KEY"}, "not a key for openai"),
        (LUNA | {"api_key_env": "sk-secret"}, "pattern"),
    ],
)
def test_unsafe_settings_are_refused_without_echoing_them(settings, message):
    with pytest.raises(ValidationError, match=message) as error:
        LLMSpec(**settings)
    assert "secret" not in str(error.value)


def test_readiness(monkeypatch):
    LLMSpec(**LUNA).check_ready()
    with pytest.raises(InputError, match="price of unheard-of is unknown"):
        LLMSpec(provider="openai", model="unheard-of").check_ready()
    LLMSpec(provider="openai", model="unheard-of", price={"input": 1, "output": 2}).check_ready()
    monkeypatch.setenv("OPENAI_BASE_URL", "https://gateway.invalid")
    with pytest.raises(InputError, match="another service's key"):
        LLMSpec(**LUNA).check_ready()
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(InputError, match="set the variable OPENAI_API_KEY"):
        LLMSpec(**LUNA).check_ready()
    LLMSpec(**LUNA, replay=True).check_ready()


def test_a_given_price_follows_the_listed_rules():
    given = LLMSpec(**LUNA, price={"input": 0.1, "output": 0.5, "cached_input": 0.01})
    tokens = Tokens(1000, 100, cache_read=100, cache_write=100, batch=True)
    by_hand = (800 * 0.1 + 100 * 0.01 + 100 * 0.125 + 100 * 0.5) / 2 / 1e6
    assert given.cost(tokens) == pytest.approx(by_hand)
    listed = LLMSpec(**LUNA)
    assert listed.cost(Tokens(1000, 100, batch=True)) * 2 == listed.cost(Tokens(1000, 100)) > 0


def test_planning_imports_no_sdk_and_no_torch(tmp_path):
    code = f"""
import sys
from support.hosted_llm import make_llm, questions
llm = make_llm(None, {str(tmp_path)!r})
llm.spec.check_ready()
assert llm.estimate(questions(2))["cost_usd"] > 0
assert not {{"openai", "anthropic", "torch", "transformers"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[1])
