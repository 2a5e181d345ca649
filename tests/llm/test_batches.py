import pytest
from support.hosted_llm import make_llm, questions

from straynode.errors import StraynodeError
from straynode.llm import batches
from straynode.llm.ledger import summarise_ledger

pytestmark = pytest.mark.parametrize("provider", ["openai", "anthropic"])


def die(*arguments):
    raise KeyboardInterrupt


def test_only_expired_and_failed_items_are_sent_again_at_half_price(server, tmp_path, provider):
    direct = make_llm(server.url, tmp_path / "direct", provider)
    expected = direct.ask(questions(30))
    server.requests.clear()
    server.fault_rate = 0.3
    llm = make_llm(server.url, tmp_path, provider, batch=True)
    assert llm.ask(questions(30)) == expected
    assert len(server.batches) > 1
    assert sum(call.fault is None for call in server.requests) == 30
    assert llm.usage()["cost_usd"] == pytest.approx(direct.usage()["cost_usd"] / 2, abs=1e-8)


@pytest.mark.parametrize("batch_on_restart", [True, False])
def test_a_restart_picks_the_batch_up(server, tmp_path, monkeypatch, provider, batch_on_restart):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(batches, "wait_until", die)
        make_llm(server.url, tmp_path, provider, batch=True).ask(questions(6))
    assert summarise_ledger(tmp_path / "ledger")[0]["unconfirmed_usd"] > 0
    for count in (3, 6):  # a step that needs only some of it loses none of the others
        assert all(
            make_llm(server.url, tmp_path, provider, batch=batch_on_restart).ask(questions(count))
        )
    assert len(server.requests) == 6
    [row] = summarise_ledger(tmp_path / "ledger")
    assert (row["calls"], row["unconfirmed_usd"]) == (6, 0)


@pytest.mark.parametrize("attempts", [1, 2])
def test_a_batch_whose_id_never_arrived_is_found(server, tmp_path, provider, attempts):
    server.lose_batch_ids = 1
    llm = make_llm(server.url, tmp_path, provider, batch=True, attempts=attempts)
    if attempts == 1:
        with pytest.raises(StraynodeError, match="unavailable"):
            llm.ask(questions(4))
    assert all(llm.ask(questions(4)))
    assert len(server.batches) == 1


def test_an_invalid_item_is_not_repeated_and_expiry_is_bounded(server, tmp_path, provider):
    server.fault = lambda call: "400" if call.prompt == "Question 0" else None
    llm = make_llm(server.url, tmp_path, provider, batch=True, attempts=2)
    assert llm.ask(questions(10)).count(None) == 1
    assert len(server.batches) == 1
    server.fault = lambda call: "500"
    with pytest.raises(StraynodeError, match="2 batches in a row"):
        llm.ask(questions(11))
