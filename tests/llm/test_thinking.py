import pytest
from support.hosted_llm import make_llm, questions

from straynode.errors import StraynodeError

PRICE = {"input": 1, "output": 2}
MODELS = [
    ("anthropic", "claude-haiku-4-5", None, "disabled"),
    ("anthropic", "claude-sonnet-5-5", None, "between_tools"),
    ("anthropic", "claude-opus-5-5", None, "low"),
    ("openai", "reasons", {None, "minimal", "low"}, "minimal"),
    ("openai", "reasons", {None, "low"}, "low"),
    ("openai", "plain", {None}, None),
]


@pytest.mark.parametrize(
    ("provider", "model", "takes", "least", "batch"),
    [
        *[(*model, batch) for model in MODELS for batch in (False, True)],
        ("openai-compatible", "reasons", {None, "low"}, "low", False),
        ("openai-compatible", "plain", {None}, None, False),
    ],
)
def test_no_effort_is_the_least_that_a_model_takes(
    server, tmp_path, provider, model, takes, least, batch
):
    server.efforts |= {model: takes} if takes else {}
    server.thinking_tokens = 0 if model == "plain" else 500
    settings = {"model": model, "effort": "none", "price": PRICE, "batch": batch, "attempts": 1}
    assert all(make_llm(server.url, tmp_path, provider, **settings).ask(questions(6)))
    answered = [call for call in server.requests if call.fault is None]
    assert [call.effort for call in answered] == [least] * 6
    thinks = least in ("minimal", "low")
    assert {call.token_limit for call in answered} == {100 + 2048 * thinks}
    if provider == "openai":
        assert {"temperature" in call.body for call in answered} == {not thinks}


@pytest.mark.parametrize("batch", [False, True])
def test_another_effort_that_a_model_lacks_stops_the_step(server, tmp_path, batch):
    settings = {"model": "claude-haiku-4-5", "effort": "high", "max_failed_share": 1}
    llm = make_llm(server.url, tmp_path, "anthropic", concurrency=1, batch=batch, **settings)
    with pytest.raises(StraynodeError, match="does not take `effort: high`"):
        llm.ask(questions(5))
    assert len(server.requests) == (5 if batch else 1)


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content", "content", None])
def test_a_served_model_that_thinks_unasked_gets_room_for_it(server, tmp_path, field):
    expected = make_llm(server.url, tmp_path / "plain", "openai-compatible").ask(questions(6))
    assert {call.token_limit for call in server.requests} == {100}
    server.requests.clear()
    server.thinking_tokens, server.thoughts_in = 1500, field
    llm = make_llm(server.url, tmp_path, "openai-compatible", concurrency=1, attempts=1)
    assert llm.ask(questions(6)) == expected
    assert [call.token_limit for call in server.requests] == [100] + [2148] * 6


def test_a_given_allowance_stands(server, tmp_path):
    server.thinking_tokens = 1500
    llm = make_llm(server.url, tmp_path, "openai-compatible", reasoning_tokens=10, attempts=2)
    with pytest.raises(StraynodeError, match="cut off"):
        llm.ask(questions(1))
    assert [call.token_limit for call in server.requests] == [110, 220]


def test_a_closing_tag_inside_a_reply_is_text(server, tmp_path):
    reply = {"text": "On </think> tags", "links": ["Weak", "Weak"]}
    server.reply = lambda call: reply
    assert make_llm(server.url, tmp_path, "openai-compatible").ask(questions(1)) == [reply]
