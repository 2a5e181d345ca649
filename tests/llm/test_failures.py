"""Errors that concern the account or a setting, which must never pass for one bad request."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from support.hosted_llm import make_llm, questions, wait_for

from straynode.errors import StraynodeError
from straynode.llm.failures import Failure
from straynode.llm.ledger import summarise_ledger

LIMITS = ["usage limit", "workspace limit", "no credit", "402"]
STOPPING = [
    *[("anthropic", fault, "quota") for fault in [*LIMITS, "tier limit"]],
    *[("openai", fault, "quota") for fault in ("quota", "project limit")],
    ("anthropic", "on hold", "disabled"),
    ("anthropic", "403", "may not"),
    ("openai", "temperature", "cannot serve"),
    ("openai", "404", "cannot serve"),
]
# In the imitation server's count, for each of up to ten `questions`.
PROMPT_TOKENS = 5


def on_the_last_question(fault):
    return lambda call: fault if call.prompt == "Question 19" else None


@pytest.mark.parametrize(
    ("provider", "fault", "message", "batch"),
    [
        *[(*case, batch) for case in STOPPING for batch in (False, True)],
        ("openai-compatible", "gateway budget", "quota", False),
    ],
)
def test_a_limit_on_the_last_call_leaves_no_gap(server, tmp_path, provider, fault, message, batch):
    server.fault = on_the_last_question(fault)
    llm = make_llm(server.url, tmp_path, provider, concurrency=1, batch=batch)
    with pytest.raises(StraynodeError, match=message):
        llm.ask(questions(20))
    assert len(server.requests) == 20
    server.fault = None
    assert all(llm.ask(questions(20)))
    assert len(server.requests) == 21
    [row] = summarise_ledger(tmp_path / "ledger")
    assert (row["calls"], row["unconfirmed_usd"]) == (20, 0)


@pytest.mark.parametrize("fault", ["flagged", "echo"])
def test_an_error_that_only_quotes_such_words_is_one_gap(server, tmp_path, fault):
    server.fault = lambda call: fault if call.prompt == "Question 0" else None
    llm = make_llm(server.url, tmp_path, effort="none", concurrency=1)
    assert llm.ask(questions(20)).count(None) == 1
    assert {call.effort for call in server.requests} == {"none"}


@pytest.mark.parametrize(
    "body",
    ["<html>no room</html>", '{"error": "no room"}', '{"detail": "no room"}', '["no room"]'],
)
def test_any_shape_of_error_keeps_its_words(body):
    failure = Failure.read(400, body)
    assert "no room" in failure.message
    assert failure.is_about_request


@pytest.mark.parametrize(
    ("provider", "limit", "value"),
    [("openai", "queue_tokens", 7 * PROMPT_TOKENS), ("anthropic", "upload_bytes", 5000)],
)
def test_a_batch_over_the_accounts_limit_is_split(server, tmp_path, provider, limit, value):
    setattr(server, limit, value)
    assert all(make_llm(server.url, tmp_path, provider, batch=True, attempts=1).ask(questions(40)))
    assert len(server.requests) == 40
    assert 5 < len(server.batches) < 20
    [row] = summarise_ledger(tmp_path / "ledger")
    assert (row["calls"], row["unconfirmed_usd"]) == (40, 0)


def test_a_full_queue_stops_the_step_after_few_tries(server, tmp_path):
    server.queue_tokens = 0
    with pytest.raises(StraynodeError, match="no room for a batch of one request"):
        make_llm(server.url, tmp_path, batch=True).ask(questions(8))
    assert len(server.batches) == 4
    assert summarise_ledger(tmp_path / "ledger")[0]["unconfirmed_usd"] == 0


def test_a_job_waits_for_the_room_that_another_job_takes(server, tmp_path):
    server.queue_tokens, server.hold_batches = 5 * PROMPT_TOKENS, True
    first, second = (make_llm(server.url, tmp_path, batch=True) for _ in range(2))
    with ThreadPoolExecutor() as pool:
        try:
            asked = [pool.submit(first.ask, questions(5))]
            wait_for(lambda: any("batch_0" in n.read_text() for n in tmp_path.rglob("[!.]*.json")))
            asked.append(pool.submit(second.ask, questions(10)[5:]))
            with pytest.raises(TimeoutError):
                asked[1].result(timeout=0.5)
            assert len(server.batches) <= 2
        finally:
            server.hold_batches = False
    assert all(all(future.result()) for future in asked)
    assert len(server.requests) == 10


def test_a_batch_that_fails_for_another_reason_is_not_sent_again(server, tmp_path):
    server.batch_error = "model_not_found"
    with pytest.raises(StraynodeError, match="batch batch_0 failed: It cannot be queued"):
        make_llm(server.url, tmp_path, batch=True).ask(questions(8))
    assert len(server.batches) == 1


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_cancelled_batch_keeps_its_replies_and_is_not_sent_again(server, tmp_path, provider):
    server.cancel_batches, server.fault = True, on_the_last_question("drop")
    llm = make_llm(server.url, tmp_path, provider, batch=True)
    with pytest.raises(StraynodeError, match="was cancelled"):
        llm.ask(questions(20))
    server.cancel_batches, server.fault = False, None
    assert all(llm.ask(questions(20)))
    assert len(server.requests) == 21
