import pytest
from support.project import write_graph
from support.workflow import planned

from straynode.workflow.forecast.rehearsal import Rehearsal
from straynode.workflow.forecast.tally import add_up


def test_a_sample_gives_about_the_figures_of_counting_every_request(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_graph(tmp_path, size=1200)
    tickets = {"nodes": "nodes.csv", "edges": "edges.csv", "known": ["billing", "login"]}
    both = {"datasets": ["tickets"], "llms": ["local-small"]}
    config = {
        "datasets": {"tickets": tickets},
        "outliers": {"limit": 1000},
        "detection": both | {"methods": ["llmguard"]},
        "shift": both | {"methods": ["gcn-tape-e", "gcn-kea-s", "zero-shot"], "seeds": [0, 1]},
    }
    plan = planned(config).plan
    asking = [job for job in plan.artifacts.values() if "llm" in job.context]

    def by_stage(sample):
        (scratch := tmp_path / str(sample)).mkdir()
        rehearsal = Rehearsal(plan, scratch, sample)
        return {
            stage: add_up([rehearsal.tally(job).counts for job in asking if job.stage == stage])
            for stage in {job.stage for job in asking}
        }

    counted, sampled = by_stage(None), by_stage(120)
    assert counted["synthesize_outliers"]["calls"] == 120
    assert counted["explain_nodes"]["calls"] == 1200
    assert sampled != counted
    for stage, counts in counted.items():
        assert sampled[stage] == pytest.approx(counts, rel=0.15), stage
