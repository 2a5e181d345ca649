"""The server's guards, its scoring API, and the calls that the page makes."""

import io
import json
import os
import re
import signal
import socket
import subprocess
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from time import monotonic, sleep

import pandas as pd
import pytest
from support.own_graph import partly_labelled
from support.review import (
    EDGES,
    NEW_EDGES,
    NEW_NODES,
    NODES,
    TRUTH,
    UNLABELLED,
    labels,
    straynode,
)
from support.server import TOKEN, Client, serving

from straynode import Detector, Project
from straynode.errors import StraynodeError
from straynode.project import database, fits
from straynode.project.overview import records
from straynode.project.server import desk, refitter
from straynode.project.server.calls import CALLS
from straynode.project.server.guard import MAX_BYTES

NODE = {"id": "new", "text": NEW_NODES["text"].iloc[0]}


@pytest.fixture(autouse=True)
def no_refit_unasked(monkeypatch):
    monkeypatch.setattr(refitter, "LOOK_SECONDS", 600)


@pytest.fixture
def client(project):
    with serving(project) as client:
        yield client


@pytest.fixture(scope="module")
def reader(detected):
    """For requests that change nothing."""
    with serving(Project(detected)) as client:
        yield client


def refusal(response):
    return response.status_code, response.json()["error"]


def eventually(condition):
    deadline = monotonic() + 60
    while not condition():
        assert monotonic() < deadline
        sleep(0.02)


@pytest.mark.parametrize("value", ["", "Bearer", "Bearer wrong", f"Basic {TOKEN}", b"Bearer \xe9"])
def test_every_call_wants_the_token(reader, value):
    for call in CALLS:
        response = reader.post(f"/api/{call}", json={}, headers={"Authorization": value})
        assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "example.org"}, 403),
        ({"Host": "localhost.example.org"}, 403),
        ({"Origin": "http://example.org"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9001"}, 403),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
    ],
)
def test_only_this_machines_names_and_the_pages_own_origin_pass(reader, headers, status):
    assert reader.get("/", headers=headers).status_code == status
    assert reader.post("/api/classes", json={}, headers=headers).status_code == status


def test_the_page_holds_no_secret_and_loads_only_its_own_files(reader):
    page = reader.get("/", headers={"Authorization": ""})
    assert "default-src 'none'; script-src 'self';" in page.headers["Content-Security-Policy"]
    assert TOKEN not in page.text
    files = re.findall('(?:src|href)="([^#"]+)"', page.text)
    assert {reader.get(name).status_code for name in files} == {200}
    assert reader.get("/static/main.js").headers["Content-Type"].startswith("text/javascript")
    assert refusal(reader.get("/static/%2e%2e/app.py")) == (404, "Not Found")
    assert refusal(reader.get("/api/score")) == (405, "Method Not Allowed")


@pytest.mark.parametrize("chunked", [False, True])
def test_a_client_that_sends_too_much_gets_to_read_why(reader, chunked):
    parts = [b" " * MAX_BYTES] * 4
    address, headers = str(reader.base_url.join("/api/score")), {"Authorization": f"Bearer {TOKEN}"}
    request = urllib.request.Request(address, iter(parts) if chunked else b"".join(parts), headers)
    with pytest.raises(urllib.error.HTTPError) as refused:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
    assert refused.value.code == 413
    assert "4,194,304 bytes" in json.load(refused.value)["error"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "Invalid JSON"),
        (b"\xff\xfe", "Invalid JSON"),
        (b"[" * 5000, "Invalid JSON"),
        (b'{"nodes": [{"id": "a", "text": "\\ud800"}]}', "Invalid JSON"),
        ([], "the request: "),
        ({}, "nodes: Field required"),
        ({"nodes": []}, "nodes: List should have at least 1"),
        ({"nodes": [NODE, {"id": "b"}]}, "nodes[1].text: Field required"),
        ({"nodes": [NODE | {"id": None}]}, "nodes[0].id: "),
        ({"nodes": [NODE, {"id": " ", "text": ""}]}, "nodes[1].id is empty"),
        ({"nodes": [NODE, NODE]}, "once, unlike 'new'"),
        ({"nodes": [NODE | {"embedding": [1, 0]}]}, "takes no other embeddings"),
        ({"nodes": [NODE], "fdr": 0.1, "false_alarm_rate": 0.1}, "not both"),
        ({"nodes": [NODE | {"id": UNLABELLED[0]}]}, repr(UNLABELLED[0])),
        ({"nodes": [NODE], "edges": [["new"]]}, "edges[0][1]: "),
        ({"nodes": [NODE], "edges": [["new", "nowhere"]]}, "nodes list ('nowhere')"),
        ({"nodes": [NODE], "edge": []}, "edge: Extra inputs"),
        ({"nodes": [NODE], "false_alarm_rate": 2}, "false_alarm_rate"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_a_400_that_names_the_cause(reader, body, cause):
    content = body if isinstance(body, bytes) else json.dumps(body)
    status, error = refusal(reader.post("/api/score", content=content))
    assert status == 400
    assert cause in error


def test_the_api_gives_the_rows_of_score_and_knows_a_commands_verdicts(client, folder, tmp_path):
    strays = [id_ for id_ in UNLABELLED if TRUTH[id_] not in Project(folder).folder.state().classes]
    pd.DataFrame({"id": strays, "label": "strays"}).to_csv(tmp_path / "verdicts.csv")
    assert straynode("label", folder, "verdicts.csv") is None
    rows = client.ask("score", nodes=records(NEW_NODES), edges=NEW_EDGES.to_numpy().tolist())
    NEW_NODES.to_csv("new.csv")
    NEW_EDGES.to_csv("links.csv")
    assert straynode("score", folder, "new.csv", "links.csv", "--out", "out.parquet") is None
    assert rows == records(
        pd.read_parquet("out.parquet").set_index("id", drop=False).loc[NEW_NODES["id"]]
    )
    assert "strays" in {row["predicted_class"] for row in rows}
    assert client.ask("score", nodes=[NODE | {"id": 7001}], edges=[])[0]["id"] == "7001"


def test_a_project_of_own_embeddings_scores_nodes_that_bring_theirs(tmp_path):
    vectors = partly_labelled()[1]
    Detector().fit(NODES, EDGES, embeddings=vectors[: len(NODES)]).save(tmp_path / "detector")
    project = Project(tmp_path)
    with serving(project) as client:
        rows = client.ask("score", nodes=[NODE | {"embedding": vectors[-1].tolist()}])
        lacking = refusal(client.post("/api/score", json={"nodes": [NODE]}))
    assert rows[0]["score"] == pytest.approx(
        project.predict([NODE], embeddings=vectors[-1:])["score"][0]
    )
    assert (lacking[0], "nodes[0] needs an `embedding`" in lacking[1]) == (400, True)


def test_sixteen_clients_and_a_reviewer_share_the_fits(client, project, monkeypatch):
    made, refit = [], fits.refit
    monkeypatch.setattr(fits, "refit", lambda *given: made.append(1) or refit(*given))

    def work(number):
        client.ask("label", id=UNLABELLED[number], label=TRUTH[UNLABELLED[number]])
        return client.ask("score", nodes=[NODE | {"id": f"new{number}"}])[0]["id"]

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(work, range(16))) == [f"new{number}" for number in range(16)]
    assert labels(project).keys() >= set(UNLABELLED[:16])
    assert 1 <= len(made) <= 3


@pytest.mark.parametrize("mode", ["review", "audit"])
def test_reviewers_at_work_together_never_get_the_same_node(client, mode):
    def work(reviewer):
        for _ in range(4):
            id_ = client.ask("next", reviewer=reviewer, mode=mode)["id"]
            client.ask("label", id=id_, label="(skip)")
            yield id_

    with ThreadPoolExecutor(4) as pool:
        handed = [id_ for ids in pool.map(list, map(work, "abcd")) for id_ in ids]
    assert len(set(handed)) == 16


def test_a_node_is_free_again_once_its_page_has_closed_or_gone_silent(project, monkeypatch):
    clock = [0]
    monkeypatch.setattr(desk, "monotonic", lambda: clock[0])
    nodes = desk.Desk(project)
    first = nodes.hand_out("a")["id"]
    nodes.release("a")
    assert nodes.hand_out("b")["id"] == first
    clock[0] += desk.HOLD_SECONDS - 1
    nodes.renew("b", first)
    clock[0] += 2
    assert not nodes.hold("c", first)
    clock[0] += desk.HOLD_SECONDS
    assert nodes.hand_out("c")["id"] == first


def test_a_node_fetched_ahead_is_held_and_is_dropped_once_answered_elsewhere(client, project):
    shown, ahead = (client.ask("next", reviewer="a", ahead=each)["id"] for each in (False, True))
    assert len({shown, ahead, client.ask("next", reviewer="b")["id"]}) == 3
    assert not client.ask("take", reviewer="b", id=ahead, label=None)
    assert client.ask("take", reviewer="a", id=ahead, label=None)
    project.label({ahead: "(skip)"})
    assert not client.ask("take", reviewer="a", id=ahead, label=None)


def test_a_reviewer_carries_on_while_the_background_fit_is_stuck(project, monkeypatch):
    began, may_end, refit = Event(), Event(), fits.refit
    monkeypatch.setattr(refitter, "LOOK_SECONDS", 0.02)
    monkeypatch.setattr(
        fits, "refit", lambda *given: (began.set(), may_end.wait(), refit(*given))[2]
    )
    with serving(project) as client:
        try:
            client.ask("label", id=UNLABELLED[0], label="fresh")
            assert began.wait(60)
            node = client.ask("next", reviewer="a")
            assert client.ask("label", id=node["id"], label="fresh")["step"] == 2
            assert client.ask("status", reviewer="a")["stale"]
        finally:
            may_end.set()
        eventually(lambda: not client.ask("status", reviewer="a")["stale"])


def test_a_fit_that_fails_is_reported_and_tried_again(project, monkeypatch):
    monkeypatch.setattr(refitter, "LOOK_SECONDS", 0.02)
    monkeypatch.setattr(refitter, "RETRY_SECONDS", 0.02)
    faults = [StraynodeError("no room")]

    def refit():
        if faults:
            raise faults[0]

    monkeypatch.setattr(project, "refit", refit)
    with serving(project) as client:
        eventually(lambda: client.ask("status", reviewer="a")["failure"] == "no room")
        faults.clear()
        eventually(lambda: client.ask("status", reviewer="a")["failure"] is None)


def test_a_verdict_that_was_not_stored_is_not_acknowledged(client, project, monkeypatch):
    verdict = {"id": UNLABELLED[0], "label": "NaN"}
    assert "reads as an empty cell" in refusal(client.post("/api/label", json=verdict))[1]
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.01)
    with database.writing(project.folder.database):
        status, error = refusal(client.post("/api/label", json=verdict | {"label": "fresh"}))
    assert (status, "cannot be written" in error) == (503, True)
    assert UNLABELLED[0] not in labels(project)


def test_an_undo_takes_back_one_step_and_returns_its_node(client, project):
    node = client.ask("next", reviewer="a")["id"]
    step = client.ask("label", id=node, label="fresh", author="Ada")["step"]
    other = client.ask("next", reviewer="a")["id"]
    client.ask("label", id=other, label="(other)")
    client.ask("undo", step=step, reviewer="a", holding=node)
    assert (node in labels(project), other in labels(project)) == (False, True)
    assert client.ask("next", reviewer="b")["id"] != node
    steps = client.ask("history")["rows"]
    assert [(each["author"], each["undone"]) for each in steps] == [(None, False), ("Ada", True)]


def test_a_group_is_shown_labelled_renamed_and_exported(client, project):
    group = client.ask("groups")[0]
    verdict = {"group": group["group"], "label": "=strays"}
    assert "least typical" in refusal(client.post("/api/label-group", json=verdict))[1]
    page = client.ask("members", group=group["group"], limit=2)
    assert (len(page["rows"]), page["total"]) == (2, group["size"])
    with project.folder.writing() as (transaction, _):  # a colleague sees other members
        transaction.add_step("show", "reviewer", None, group=group["group"], ids=UNLABELLED)
    receipt = client.ask("label-group", **verdict, until=page["step"])
    assert len(receipt["recorded"]) == group["size"]
    assert client.ask("check-name", name=" Stray ") == {"name": "Stray", "similar": "=strays"}
    client.ask("rename", old="=strays", new="=lost")
    assert client.ask("search", label="=lost")["rows"][0]["label"] == "=lost"
    table = pd.read_csv(io.BytesIO(client.post("/api/export", json={"format": "csv"}).content))
    assert len(table) == project.progress().nodes
    assert (table["label"] == "'=lost").sum() == group["size"]


def test_the_command_explains_a_port_or_a_token_that_cannot_be_used(folder, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in straynode("serve", folder, "--port", taken.getsockname()[1])
    assert "0 to 65535" in straynode("serve", folder, "--port", 65536)
    assert "holds no saved detector" in straynode("serve", "nowhere", "--port", 0)
    monkeypatch.setenv("STRAYNODE_TOKEN", "clé")
    assert "printable ASCII" in straynode("serve", folder, "--port", 0)


@pytest.mark.slow
@pytest.mark.parametrize(("given", "stop"), [("", signal.SIGKILL), (TOKEN, signal.SIGINT)])
def test_the_command_prints_only_its_own_token_and_loses_no_verdict(project, folder, given, stop):
    command = [sys.executable, "-m", "straynode", "serve", folder, "--port", "0"]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(
        command, env=os.environ | {"STRAYNODE_TOKEN": given}, **options
    ) as server:
        try:
            line = next(line for line in server.stdout if line.startswith("Review page"))
            port, made = re.search(r"http://127.0.0.1:(\d+)/(?:#token=(\S+))?", line).groups()
            with Client(port, given or made) as client:
                client.ask("label", id=UNLABELLED[0], label="fresh")
        finally:
            server.send_signal(stop)
        output = line + server.stdout.read()
    assert (TOKEN in output, "Traceback" in output) == (False, False)
    assert server.returncode == -stop
    assert labels(project)[UNLABELLED[0]] == ("fresh", "reviewer")
