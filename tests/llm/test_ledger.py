import random
import time

import pytest
from support.hosted_llm import ask_in_process, make_llm, questions, wait_for

from straynode.errors import StraynodeError
from straynode.llm.ledger import BudgetReached, Ledger, summarise_ledger
from straynode.llm.prices import Tokens

# A request of `questions` may cost $0.1, and does cost about $0.02.
DEAR = {"price": {"input": 0, "output": 1000}, "effort": "none"}


def billed(server):
    return sum(call.output_tokens for call in server.requests) / 1000


def test_reservations_by_hand(tmp_path):
    first, second = (Ledger(tmp_path, 10, stage, "model") for stage in ("a", "b"))
    with first.spending():
        reservation, count = first.reserve([4, 4, 4])
        assert count == 2
        assert second.reserve([3]) is None  # it fits if the first job's calls turn out cheap
        for _ in range(2):
            first.settle(reservation, 5, [Tokens(10, 1), Tokens(20, 2)])
        assert first.reserve([3])
    with pytest.raises(BudgetReached, match=r"\$8.0000 is spent"):  # the job ended without settling
        second.reserve([3])
    assert summarise_ledger(tmp_path) == [
        {"stage": "a", "model": "model", "calls": 2, "input_tokens": 30, "output_tokens": 3}
        | {"cost_usd": 5, "unconfirmed_usd": 3}
    ]


def test_a_torn_line_is_dropped_and_a_damaged_one_stops_spending(tmp_path):
    Ledger(tmp_path, 10, "a", "model").settle(None, 4)
    file = tmp_path / "ledger.jsonl"
    file.write_text(file.read_text() + '{"stage": "a", "mo')
    Ledger(tmp_path, 10, "a", "model").settle(None, 1)
    assert summarise_ledger(tmp_path)[0]["cost_usd"] == 5
    file.write_text(file.read_text().replace('"usd": 4', '"usd": 0'))
    with pytest.raises(StraynodeError, match="damaged"):
        Ledger(tmp_path, 10, "a", "model").reserve([1])


@pytest.mark.parametrize("batch", [False, True])
def test_the_cap_stops_cleanly_and_raising_it_resumes(server, tmp_path, batch):
    discount = 0.5 if batch else 1
    with pytest.raises(BudgetReached):
        make_llm(server.url, tmp_path, budget=0.3 * discount, batch=batch, **DEAR).ask(
            questions(30)
        )
    assert 0.2 <= billed(server) <= 0.3
    assert all(make_llm(server.url, tmp_path, batch=batch, **DEAR).ask(questions(30)))
    assert len(server.requests) == 30
    [row] = summarise_ledger(tmp_path / "ledger")
    assert (row["cost_usd"], row["unconfirmed_usd"]) == (
        pytest.approx(billed(server) * discount),
        0,
    )


def test_processes_share_the_cap_and_the_concurrency_limit(server, tmp_path):
    server.latency = 60
    settings = {"budget": 0.6, "concurrency": 3} | DEAR
    jobs = [ask_in_process(40, server.url, tmp_path, model=name, **settings) for name in "ab"]
    wait_for(lambda: server.in_flight == 3 and len([*tmp_path.glob("ledger/running/*")]) == 2)
    time.sleep(0.2)
    server.closing.set()  # ends the latency
    assert [job.wait(120) for job in jobs] == [1, 1]
    assert server.most_in_flight == 3
    assert 0.5 <= billed(server) <= 0.6


@pytest.mark.parametrize("kills", [1, pytest.param(20, marks=pytest.mark.slow)])
def test_a_killed_run_resumes_and_its_calls_in_flight_stay_counted(server, tmp_path, kills):
    server.latency, count, rng = 0.02, 20 * kills + 10, random.Random(0)
    for _ in range(kills):
        target = len(server.requests) + rng.randint(5, 10)
        job = ask_in_process(count, server.url, tmp_path, concurrency=4, budget=100, **DEAR)
        wait_for(lambda target=target: len(server.requests) >= target)
        time.sleep(rng.uniform(0, 0.02))
        job.kill()
        job.wait()
    replies = make_llm(server.url, tmp_path, budget=100, **DEAR).ask(questions(count))
    assert len(server.requests) <= count + 4 * kills  # only calls in flight are repeated
    [row] = summarise_ledger(tmp_path / "ledger")
    assert row["cost_usd"] + row["unconfirmed_usd"] >= billed(server) - 1e-9
    clean = make_llm(server.url, tmp_path / "clean", budget=100, **DEAR)
    assert replies == clean.ask(questions(count))
