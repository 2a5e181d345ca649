import math

from support.project import write_graph
from support.workflow import planned

from straynode.workflow.forecast.rehearsal import Rehearsal


def test_a_bound_has_every_call_that_is_counted_and_about_its_size(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_graph(tmp_path, size=300)
    tickets = {"nodes": "nodes.csv", "edges": "edges.csv", "known": ["billing", "login"]}
    both = {"datasets": ["tickets"], "llms": ["paid"]}
    asking = ["gcn-tape-e", "gcn-kea-s", "zero-shot", "few-shot-2hop"]
    config = {
        "datasets": {"tickets": tickets},
        "llms": {"paid": {"provider": "openai", "model": "m", "price": {"input": 1, "output": 1}}},
        "detection": both | {"methods": ["llmguard"]},
        "shift": both | {"methods": asking},
    }
    wiring = planned(config).wiring
    jobs = [job for job in wiring.plan.artifacts.values() if "llm" in job.context]
    assert len({job.stage for job in jobs}) >= 6

    def tallies(most_requests):
        (scratch := tmp_path / str(most_requests)).mkdir()
        return map(Rehearsal(wiring, scratch, most_requests).tally, jobs)

    for job, counted, bound in zip(jobs, tallies(math.inf), tallies(0), strict=True):
        assert bound.is_bound and not counted.is_bound
        assert 0 < counted.counts["calls"] <= bound.counts["calls"], job.stage
        prices = [tally.counts["cost_usd"] / tally.counts["calls"] for tally in (counted, bound)]
        assert 0.8 < prices[1] / prices[0] < 3, job.stage


def test_every_rule_that_names_an_llm_has_a_bound():
    rules = planned({"detection": {"datasets": ["cora"], "methods": ["msp"]}}).rules
    asking = [rule for rule in rules if "llm" in rule.params.keys()]  # noqa: SIM118
    assert len(asking) >= 10
    assert [rule.name for rule in asking if not rule.shellcmd.at_most] == []
