"""The whole workflow under a cap, kills, a failing server and damaged files."""

import os
import random
import re
import signal
import threading
import time
from contextlib import suppress

import psutil
import pytest
from support.hosted_llm import wait_for
from support.llm_server import LLMServer
from support.operations import answered, ledger, lighten, straynode
from support.project import stages_in

from straynode.llm.cache import ReplyCache

LLM_STAGES = {"name_categories", "synthesize_outliers", "rate_outlier_links"}


def kill_everything(process):
    """SIGKILL for Snakemake and every job, which are in its process group."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()


def count_replies(project):
    return sum(1 for _ in ReplyCache(project.folder / "cache").items())


def test_a_run_stops_at_the_cap_survives_a_kill_and_pays_for_nothing_twice(light, own_server):
    planned = straynode(light, "plan", "--prompts")
    light.config["budget_usd"] = 0.4
    assert "raise budget_usd to resume" in light.run(succeeds=False)
    paid = sum(call.input_tokens + call.output_tokens for call in own_server.requests) / 1e4
    assert 0 < paid <= 0.4
    assert sum(float(row["cost_usd"]) for row in ledger(light).values()) == pytest.approx(paid)
    assert f"--- prompt\n{own_server.requests[0].prompt}\n" in planned

    # Only Snakemake is killed. Its job lives on, held at the server, and the next run waits for it.
    light.config["budget_usd"] = 50
    reached, go_on = threading.Event(), threading.Event()
    own_server.reply = lambda call: reached.set() or (go_on.wait(120) and None)
    first = light.start()
    assert reached.wait(120)
    assert "another run is at work" in light.run(succeeds=False)
    first.kill()
    first.wait()
    second = light.start()
    while "Waiting for the job" not in (line := second.stdout.readline()):
        assert line
    go_on.set()
    output = second.communicate()[0]
    assert second.returncode == 0, output
    first.communicate()

    assert len(own_server.requests) == count_replies(light)
    rows = ledger(light)
    assert set(rows) == LLM_STAGES
    assert sum(int(row["calls"]) for row in rows.values()) == len(own_server.requests)
    calls, _, sent, *_ = (
        re.search(r"^Total (.*)", planned, re.MULTILINE)[1].replace(",", "").split()
    )
    assert int(calls) == len(own_server.requests)
    assert int(sent) == pytest.approx(sum(c.input_tokens for c in own_server.requests), rel=0.25)
    assert len(light.rows()) == 1
    assert "Nothing to be done" in light.run()


@pytest.mark.slow
def test_twenty_kills_change_no_result_and_lose_no_reply(light, own_server, clean):
    """Each run is killed soon after it starts a job or makes a call, wherever it has got to."""
    rng, own_server.latency = random.Random(0), 0.1
    light.config["llms"]["lab"]["concurrency"] = 2
    light.config["budget_usd"] = 50
    kills = 0
    while kills < 20:
        asked, had = len(own_server.requests), count_replies(light)
        process = light.start()
        while "Select jobs" not in (line := process.stdout.readline()) and line:
            pass
        time.sleep(rng.uniform(0, 1.5))
        if rng.random() < 0.5:
            wait_for(lambda: len(own_server.requests) > asked or process.poll() is not None)  # noqa: B023
            time.sleep(rng.uniform(0, 0.2))
        finished = process.poll() is not None
        kill_everything(process)
        # Only the calls in flight are without a cached reply.
        assert len(own_server.requests) - asked - (count_replies(light) - had) <= 2
        if finished:
            assert process.returncode == 0
            assert light.rows() == clean[0]
            lighten(light, own_server.url)
        else:
            kills += 1
    asked, had = len(own_server.requests), count_replies(light)
    light.run()
    assert len(own_server.requests) - asked == clean[1] - had
    assert light.rows() == clean[0]
    assert not list((light.folder / "store").rglob("*.part"))


@pytest.mark.slow
def test_a_server_that_fails_30_percent_of_calls_gives_the_same_metrics(light, own_server, clean):
    own_server.fault_rate, own_server.hang_seconds = 0.3, 10
    light.config["llms"]["lab"]["timeout"] = 3
    light.config["budget_usd"] = 50
    light.run()
    assert len({call.fault for call in own_server.requests}) >= 4
    assert len(answered(own_server)) == clean[1]
    assert light.rows() == clean[0]


@pytest.mark.slow
def test_two_folders_that_share_a_cache_pay_once(light, own_server, clean, tmp_path):
    own_server.latency = 0.3
    light.config["cache"] = str(light.folder / "cache")
    projects = [light, light.copy(tmp_path / "other")]
    for process in [project.start() for project in projects]:
        output = process.communicate()[0]
        assert process.returncode == 0, output
    assert [project.rows() for project in projects] == [clean[0]] * 2
    assert len(own_server.requests) == clean[1]


@pytest.mark.slow
def test_a_full_disk_and_damaged_files_are_not_taken_for_results(light, own_server, clean):
    # The limit on a file's size makes writes fail partway, as on a full disk.
    process = light.start("--keep-going")
    psutil.Process(process.pid).rlimit(psutil.RLIMIT_FSIZE, (20_000, 20_000))
    assert "File too large" in process.communicate()[0]
    assert not (light.folder / "results" / "detection.tsv").exists()
    light.run()
    assert light.rows() == clean[0]

    [outliers] = light.folder.glob("store/synthesize_outliers/*/outliers.json")
    outliers.write_text("[]")
    for key, entry in ReplyCache(light.folder / "cache").items():
        if "text" in entry.reply:
            (light.folder / "cache" / "replies" / key[:2] / f"{key}.json").write_text("{")
            break
    (light.folder / "results" / "detection.tsv").unlink()
    assert "is damaged; run again" in light.run(succeeds=False)
    assert "synthesize_outliers" in stages_in(light.run())
    assert len(own_server.requests) == clean[1] + 1
    assert light.rows() == clean[0]


@pytest.mark.slow
def test_exported_replies_replay_with_no_key_and_no_server(project, clean, tmp_path):
    file = str(tmp_path / "replies.jsonl.gz")
    with LLMServer() as server:
        lighten(project, server.url, api_key_env="LAB_API_KEY")
        project.run(LAB_API_KEY="sk-secret")
        straynode(project, "replies", "export", file)
    files = [path for path in project.folder.rglob("*") if path.is_file()]
    assert not any(b"sk-secret" in path.read_bytes() for path in files)

    lighten(project, server.url, replay=True)
    assert "the cache lacks" in project.run(succeeds=False)
    assert f"Added {clean[1]} replies" in straynode(project, "replies", "import", file)
    project.run()
    assert project.rows() == clean[0]
    assert not ledger(project)


def test_replies_move_between_caches_and_no_export_is_overwritten(project):
    count = count_replies(project)
    assert f"Wrote {count} " in straynode(project, "replies", "export", "out.gz")
    assert "exists already" in straynode(project, "replies", "export", "out.gz", succeeds=False)
    assert f"Added {count} " in straynode(project, "replies", "import", "out.gz", "-d", "new")
    assert count == len(list(project.folder.glob("new/cache/replies/??/*.json")))
