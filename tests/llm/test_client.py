import traceback
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from support.hosted_llm import KEYS, MODELS, make_llm, questions
from support.llm_server import FAULTS, LLMServer, embed

from straynode.encode.cache import cached_vectors, store_vectors
from straynode.errors import StraynodeError
from straynode.llm.embeddings import HostedEmbedder
from straynode.llm.ledger import summarise_ledger
from straynode.llm.prices import repriced
from straynode.llm.spec import LLMSpec

PRICE = {"input": 1, "output": 2}
every_provider = pytest.mark.parametrize("provider", MODELS)


@every_provider
def test_replies_come_in_order_and_are_paid_for_once(server, tmp_path, provider):
    server.reply = lambda call: {"text": call.prompt, "links": ["Weak", "Weak"]}
    first, second = questions(2)
    requests = [second, first, second, replace(first, sample=1)]
    llm, later = (make_llm(server.url, tmp_path, provider, price=PRICE) for _ in range(2))
    assert llm.estimate(requests)["calls"] == 3
    replies = llm.ask(requests)
    assert [reply["text"] for reply in replies] == [request.prompt for request in requests]
    assert later.ask(requests) == replies
    assert len(server.requests) == 3
    assert later.usage() == llm.usage() | {"cached": 3}
    billed = sum(call.input_tokens + 2 * call.output_tokens for call in server.requests) / 1e6
    assert llm.usage()["cost_usd"] == pytest.approx(billed)
    assert summarise_ledger(tmp_path / "ledger")[0]["cost_usd"] == pytest.approx(billed)
    assert later.estimate(requests)["cost_usd"] == 0


@every_provider
def test_faults_change_neither_replies_nor_a_methods_cost(server, tmp_path, provider):
    clean = make_llm(server.url, tmp_path / "clean", provider)
    expected = clean.ask(questions(40))
    server.fault_rate, server.faults, server.hang_seconds = 0.3, (*FAULTS, "garble"), 0.1
    faulty = make_llm(server.url, tmp_path / "faulty", provider)
    assert faulty.ask(questions(40)) == expected
    assert faulty.usage() | {"seconds": 0} == clean.usage() | {"seconds": 0}
    assert len({call.fault for call in server.requests}) > 6


def test_a_hang_times_out_and_counts_against_the_cap(server, tmp_path):
    server.fault = lambda call: None if server.requests else "hang"
    assert make_llm(server.url, tmp_path, timeout=0.5).ask(questions(1))[0]
    assert summarise_ledger(tmp_path / "ledger")[0]["unconfirmed_usd"] > 0


@pytest.mark.parametrize(("fault", "tries"), [("refuse", 3), ("400", 2), ("cut", 6)])
def test_a_request_that_keeps_failing_is_left_out(server, tmp_path, fault, tries):
    server.fault = lambda call: fault if call.prompt == "Question 3" else None
    for _ in range(2):
        llm = make_llm(server.url, tmp_path, attempts=3)
        assert [reply is None for reply in llm.ask(questions(10))] == [i == 3 for i in range(10)]
        assert llm.usage()["failed"] == 1
    assert len(server.requests) == 9 + tries


def test_a_rejected_request_is_a_gap_in_a_replay_and_asked_again_otherwise(server, tmp_path):
    server.fault = lambda call: "400" if call.prompt == "Question 3" else None
    first = make_llm(server.url, tmp_path).ask(questions(10))
    server.fault = None
    assert make_llm(server.url, tmp_path, replay=True).ask(questions(10)) == first
    llm = make_llm(server.url, tmp_path)
    assert llm.estimate(questions(10))["calls"] == 1
    assert all(llm.ask(questions(10)))
    assert len(server.requests) == 11


def test_stored_usage_takes_the_price_of_the_day(server, tmp_path):
    listed, given = (make_llm(server.url, tmp_path, price=price) for price in (None, PRICE))
    for llm in (listed, given):
        llm.ask(questions(3))
    assert listed.usage()["cost_usd"] != given.usage()["cost_usd"]
    assert repriced(given.usage(), None)["cost_usd"] == listed.usage()["cost_usd"]
    assert repriced(listed.usage(), PRICE)["cost_usd"] == given.usage()["cost_usd"]


def test_too_many_failures_stop_the_step_early_and_are_not_cached(server, tmp_path):
    server.fault = lambda call: "cut"
    llm = make_llm(server.url, tmp_path, attempts=4, concurrency=1, effort="none")
    with pytest.raises(StraynodeError, match=r"max_failed_share.*cut off"):
        llm.ask(questions(10))
    assert [call.body["max_output_tokens"] for call in server.requests] == [100, 200, 400, 400] * 2
    server.fault = None
    assert all(llm.ask(questions(10)))


def test_an_outage_fails_the_step_which_resumes(server, tmp_path):
    server.fault = lambda call: "500" if len(server.requests) >= 4 else None
    with pytest.raises(StraynodeError, match="unavailable: HTTP 500"):
        make_llm(server.url, tmp_path, attempts=3, concurrency=1).ask(questions(10))
    assert len(server.requests) == 4 + 3
    server.fault = None
    assert all(make_llm(server.url, tmp_path).ask(questions(10)))
    assert len(server.requests) == 4 + 3 + 6


def test_a_server_that_is_down_costs_nothing(server, tmp_path):
    server.__exit__()
    with pytest.raises(StraynodeError, match="no answer"):
        make_llm(server.url, tmp_path, attempts=2).ask(questions(1))
    assert summarise_ledger(tmp_path / "ledger")[0]["unconfirmed_usd"] == 0


def test_waits_as_long_as_the_server_asks(server, tmp_path):
    server.fault = lambda call: None if server.requests else "429"
    server.retry_after = {"retry-after": "0.3"}
    make_llm(server.url, tmp_path).ask(questions(1))
    assert server.requests[1].time - server.requests[0].time >= 0.3
    server.fault, server.retry_after = lambda call: "429", {"retry-after": "7200"}
    with pytest.raises(StraynodeError, match="wait 120 minutes"):
        make_llm(server.url, tmp_path).ask(questions(2))


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
@pytest.mark.parametrize(
    ("fault", "message"), [("401", "refused the API key"), ("quota", "quota"), ("403", "may not")]
)
def test_a_bad_key_or_quota_stops_at_once(server, tmp_path, provider, fault, message):
    server.fault = lambda call: fault
    with pytest.raises(StraynodeError, match=message) as error:
        make_llm(server.url, tmp_path, provider, concurrency=1).ask(questions(5))
    assert len(server.requests) == 1
    assert "secret" not in "".join(traceback.format_exception(error.value))


@pytest.mark.parametrize(
    ("provider", "variable", "sent"),
    [
        ("openai", None, KEYS["OPENAI_API_KEY"]),
        ("anthropic", None, KEYS["ANTHROPIC_API_KEY"]),
        ("openai-compatible", None, None),
        ("openai-compatible", "LAB_KEY", "lab-secret"),
    ],
)
def test_a_key_goes_only_where_it_belongs(server, tmp_path, monkeypatch, provider, variable, sent):
    monkeypatch.setenv("LAB_KEY", "lab-secret\n")
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "ambient-secret")
    with LLMServer() as elsewhere:
        for sdk in ("OPENAI", "ANTHROPIC"):
            monkeypatch.setenv(f"{sdk}_BASE_URL", elsewhere.url)
            monkeypatch.setenv(f"{sdk}_CUSTOM_HEADERS", "X-Token: ambient-secret")
        make_llm(server.url, tmp_path, provider, api_key_env=variable).ask(questions(1))
    assert not elsewhere.requests
    headers = server.requests[0].headers
    assert headers.pop("authorization", None) == (sent and f"Bearer {sent}")
    assert "secret" not in str(headers)
    assert not any(b"secret" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


def test_bodies_follow_each_contract(server, tmp_path):
    for provider in MODELS:
        make_llm(server.url, tmp_path, provider).ask(questions(1))
    openai, anthropic, compatible = server.requests
    assert openai.body["store"] is False and openai.body["text"]["format"]["strict"]
    assert "temperature" not in openai.body and "temperature" not in anthropic.body
    assert openai.body["max_output_tokens"] == anthropic.body["max_tokens"] == 100 + 2048
    assert anthropic.body["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert "minItems" not in anthropic.schema["properties"]["links"]
    assert openai.system == "Be brief." and '"links": [2 x' in compatible.system


def test_an_unknown_price_is_not_zero_and_blocks_asking(server, tmp_path):
    llm = make_llm(server.url, tmp_path, model="unheard-of")
    assert llm.estimate(questions(1))["cost_usd"] is None
    with pytest.raises(StraynodeError, match="price"):
        llm.ask(questions(1))
    assert not server.requests


def test_embeddings_keep_their_order_through_faults_and_obey_the_cap(server, tmp_path):
    server.fault = lambda call: None if server.requests else "500"
    spec = LLMSpec(provider="openai", model="text-embedding-3-small", base_url=server.url)
    texts = ["", *(str(index) + "é" * 5000 for index in range(40))]
    vectors = HostedEmbedder(spec, ledger=tmp_path, budget_usd=1, stage="features")(texts)
    assert vectors.dtype == np.float32
    cut = [text.encode()[:8000].decode(errors="ignore") for text in texts]
    np.testing.assert_allclose(vectors, [embed(text) for text in cut], atol=1e-6)
    [row] = summarise_ledger(tmp_path)
    assert row["calls"] == 2 and row["cost_usd"] > 0
    with pytest.raises(StraynodeError, match="raise budget_usd"):
        HostedEmbedder(spec, ledger=tmp_path, budget_usd=0, stage="features")(["more"])


def test_embeddings_that_arrived_before_an_outage_are_not_paid_for_again(server, tmp_path):
    settings = {"base_url": server.url, "attempts": 1, "concurrency": 1}
    spec = LLMSpec(provider="openai", model="text-embedding-3-small", **settings)
    texts, folder = [f"{index} " + "a" * 9000 for index in range(40)], tmp_path / "vectors"
    keep = partial(store_vectors, folder)
    load = partial(HostedEmbedder, spec, ledger=tmp_path, budget_usd=1, stage="s", keep=keep)
    server.fault = lambda call: "500" if len(server.requests) == 1 else None
    with pytest.raises(StraynodeError, match="unavailable"):
        cached_vectors(texts, folder, load, store=False)
    vectors = cached_vectors(texts, folder, load, store=False)
    np.testing.assert_allclose(vectors, [embed(text[:8000]) for text in texts], atol=1e-6)
    assert [len(call.body["input"]) for call in server.requests] == [37, 3, 3]
