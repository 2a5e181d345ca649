import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest
import yaml
from support.llm_server import LLMServer
from support.own_graph import shares_flagged, tables

from straynode import Detector
from straynode.cli.main import COMMANDS, main
from straynode.cli.progress import only_run_in
from straynode.encode.cache import digests_of
from straynode.graph.catalog import CATALOG
from straynode.graph.example import build_example
from straynode.graph.tables import read_graph
from straynode.report.export import write_table

NODES, EDGES, NEW_NODES, NEW_EDGES = TABLES = tables()
FILES = ["my {nodes}.csv", 'it\'s "edges".csv', "new $nodes.csv", "new edges.csv"]
OUT = "a {b} 'c' $d"


def straynode(*arguments):
    """Run a command in this process. Returns its one line of error, or None."""
    try:
        return main(list(map(str, arguments)))
    except SystemExit as stop:
        assert stop.code.startswith("straynode: ")
        assert "\n" not in stop.code
        return stop.code


def read_flags(path):
    return pd.read_csv(path, dtype={"id": str})


def stored(stage):
    return sorted(Path(OUT, "store", stage).glob("*/manifest.json"))


@pytest.fixture(scope="module")
def finished(tmp_path_factory, topic_encoder):
    """A folder after `detect`, its arguments, and the same detector fitted from Python."""
    folder = tmp_path_factory.mktemp("finished")
    for name, table in zip(FILES, TABLES, strict=True):
        table.to_csv(folder / name, index=False)
    (folder / OUT).mkdir()
    (folder / OUT / "random.py").write_text("raise SystemExit('a file of the user was imported')")
    fitted = Detector(encoder=topic_encoder, cache=folder / OUT / "cache").fit(NODES, EDGES)
    arguments = ["detect", *FILES[:2], "--out", OUT, "--encoder", topic_encoder, "--cores", "1"]
    command = [sys.executable, "-m", "straynode", *arguments]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return folder, arguments, fitted, result.stdout + result.stderr


@pytest.fixture
def detect(finished, tmp_path, monkeypatch):
    """Works in a copy of the finished folder."""
    monkeypatch.chdir(shutil.copytree(finished[0], tmp_path / "copy"))
    return finished[1]


def test_detect_gives_the_flags_that_python_gives_and_says_little(finished):
    folder, _, fitted, console = finished
    pd.testing.assert_frame_equal(pd.read_parquet(folder / OUT / "flags.parquet"), fitted.flags_)
    flags = read_flags(folder / OUT / "flags.csv")
    assert list(flags)[:6] == ["id", "flagged", "score", "p_value", "predicted_class", "group"]
    assert f"Flagged {flags['flagged'].sum()} of {len(flags)} " in console
    assert "random sample" in console
    assert len(console.splitlines()) < 16
    assert not (folder / OUT / "ledger").exists()


def test_another_rate_refits_nothing(detect, capsys):
    before = stored("fit_folds") + stored("hide_classes")
    assert straynode(*detect, "--fdr", 0.2) is None
    assert stored("fit_folds") + stored("hide_classes") == before
    console = capsys.readouterr()
    assert "false-discovery rate of 20%" in console.out
    assert [line.split()[0] for line in console.err.splitlines()] == ["Flag", "Write"]


def test_score_finds_a_local_encoder_that_has_moved(detect, topic_encoder):
    description = Path(OUT, "detector", "detector.json")
    description.write_text(description.read_text().replace(topic_encoder, "/no/longer/here"))
    score = ["score", OUT, FILES[2], "--out", "new.csv"]
    assert "cannot load model" in straynode(*score)
    assert straynode(*score, "--encoder", topic_encoder) is None


def test_score_needs_only_the_saved_detector(detect, finished):
    shutil.move(Path(OUT, "detector"), "moved")
    shutil.rmtree(OUT)
    for name in FILES[:2]:
        Path(name).unlink()
    for _ in range(2):  # it may replace its own file
        assert straynode("score", "moved", *FILES[2:], "--out", "new.parquet") is None
    expected = finished[2].predict(NEW_NODES, NEW_EDGES)
    pd.testing.assert_frame_equal(pd.read_parquet("new.parquet"), expected)
    assert (
        straynode("score", "moved", FILES[2], "--out", "a.csv", "--false-alarm-rate", 0.5) is None
    )
    flags = read_flags("a.csv")
    assert pd.read_parquet("a.parquet")["id"].tolist() == flags["id"].tolist()
    assert flags["flagged"].equals(flags["p_value"] <= 0.5)


@pytest.mark.parametrize("out", [FILES[2], FILES[0], "link.csv", f"{OUT}/flags.csv", "notes.txt"])
def test_score_overwrites_no_file_but_its_own(detect, out):
    Path("link.csv").symlink_to(FILES[3])
    Path("notes.txt").write_text("mine")
    before = Path(out).read_bytes()
    assert "--out" in straynode("score", OUT, *FILES[2:], "--out", out)
    assert Path(out).read_bytes() == before


@pytest.mark.parametrize(
    ("name", "is_input"), [("flags.csv", True), ("groups.csv", False), ("detect.yaml", False)]
)
def test_detect_overwrites_no_file_of_the_users(detect, name, is_input):
    mine = Path(OUT, name)
    NODES[::-1].to_csv(mine, index=False)
    before, nodes = mine.read_bytes(), mine if is_input else FILES[0]
    assert "overwritten" in straynode("detect", nodes, *detect[2:], "--fdr", 0.2)
    assert mine.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--false-alarm-rate", "5"], "5% is 0.05"),
        (["--false-alarm-rate", "0.05", "--fdr", "0.1"], "not allowed with"),
        (["--false-alarm-rate", "0.001"], "needs at least 999 labelled nodes"),
        (["--method", "llmguard"], "needs an LLM"),
        (["--llm", "claude"], "PROVIDER:MODEL"),
        (["--llm", "anthropic:claude-haiku-5-5"], "ANTHROPIC_API_KEY"),
        (["--outliers", "gone.csv"], "gone.csv"),
        (["--id-column", "truth"], "duplicate id"),
        (["--encoding", "runes"], "not a text encoding"),
    ],
)
def test_bad_input_is_one_line_and_leaves_the_last_result(detect, arguments, cause, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    config = Path(OUT, "detect.yaml").read_text()
    assert cause in straynode(*detect, *arguments)
    assert Path(OUT, "detect.yaml").read_text() == config
    assert Path(OUT, "flags.csv").exists()


def test_an_edge_to_a_missing_node_names_the_option_that_drops_it(detect, capsys):
    Path("stray.csv").write_text(f"source,target\n{NEW_NODES['id'].iloc[0]},ghost\n")
    score = ["score", OUT, FILES[2], "stray.csv", "--out", "new.csv"]
    assert straynode(*score).endswith("--drop-missing-edges")
    assert straynode(*score, "--drop-missing-edges") is None
    assert "Dropped 1 " in capsys.readouterr().out


def test_two_runs_cannot_share_a_folder(detect):
    with only_run_in(Path(OUT)):
        assert "is running" in straynode(*detect)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["blend", "llmguard"])
def test_an_llm_writes_outliers_from_nodes_that_never_calibrate(detect, method, topic_encoder):
    settings = {"outliers": {"limit": 6, "tuning": {"model": topic_encoder}}, "gnn": {"epochs": 30}}
    Path("more.yaml").write_text(yaml.safe_dump(settings))
    Path("examples.csv").write_text("text\ntractor harvest barley\nsilo cattle orchard\n")
    detect = [*detect, "--method", method, "--configfile", "more.yaml"]
    detect += ["--outliers", "examples.csv"] * (method == "blend")
    with LLMServer() as server:
        assert straynode(*detect, "--llm", "openai-compatible:m", "--base-url", server.url) is None
    (written,) = stored("synthesize_outliers")
    anchors = {row["anchor"] for row in json.loads(written.with_name("outliers.json").read_text())}
    detector = Detector.load(OUT)
    spared, held = detector.saved_.anchors, detector.saved_.fitted.calibration.known.shape[1]
    assert anchors <= set(spared.tolist())
    assert len(spared) + held == (NODES["label"] != "").sum()
    assert len(spared) <= 6
    assert "Model-written name" in Path(OUT, "report.html").read_text()
    assert detector.flags_.equals(pd.read_parquet(Path(OUT, "flags.parquet")))
    assert straynode("score", OUT, *FILES[2:], "--out", "new.csv") is None  # the server is gone
    assert shares_flagged(read_flags("new.csv"), NEW_NODES)[0] < 0.25


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_loads_no_heavy_library(command):
    command = [sys.executable, "-X", "importtime", "-m", "straynode", *command.split(), "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stdout.startswith("usage: straynode")
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert not loaded & {"pandas", "scipy", "snakemake", "torch"}


def test_an_edit_made_while_detect_runs_is_kept(detect):
    Path("meddler.py").write_text(
        "from pathlib import Path\n"
        "from straynode.detect.task import Scores\n"
        "def fit(task): return {}\n"
        "def score(state, task):\n"
        "    Path('flags.csv').write_text('reviewed')\n"
        "    return Scores(task.features[:, 0], 0 * task.graph.labels)\n"
    )
    assert "not as straynode left it" in straynode(*detect, "--method", "meddler")
    assert Path(OUT, "flags.csv").read_text() == "reviewed"
    assert [copy.read_text() for copy in Path(OUT).glob("flags-*.csv")] == ["reviewed"]
    assert Path(OUT, "report.html").exists()


def test_score_replaces_its_csv_until_it_is_edited(detect, capsys):
    score = ["score", OUT, FILES[2], FILES[1], "--out", "new.csv"]
    assert [straynode(*score), straynode(*score)] == [None, None]
    assert f"{len(NEW_NODES)} new nodes have no edge" in capsys.readouterr().out
    edited = Path("new.csv").read_text().replace(",false,", ",true,", 1)
    Path("new.csv").write_text(edited)
    assert "not as `score` left it" in straynode(*score)
    assert Path("new.csv").read_text() == edited


def test_data_writes_a_graph_that_reads_back(tmp_path):
    assert straynode("data", "example", "--out", tmp_path / "all", "--all-labels") is None
    assert straynode("data", "example", "--out", tmp_path) is None
    assert "overwritten" in straynode("data", "example", "--out", tmp_path)
    example = build_example()
    whole, part = (
        read_graph(folder / "nodes.csv", folder / "edges.csv")[0]
        for folder in (tmp_path / "all", tmp_path)
    )
    assert (whole.ids, whole.texts, whole.classes) == (example.ids, example.texts, example.classes)
    assert (whole.labels == example.labels).all() and (whole.edges == example.edges).all()
    assert part.classes == sorted(CATALOG["example"].known)
    assert 0.1 < (part.labels >= 0).mean() < 0.2


@pytest.mark.parametrize("out", ["new.parquet", "new.csv", "new.xlsx"])
def test_score_keeps_an_edited_parquet_file_or_workbook(detect, out):
    score = ["score", OUT, FILES[2], "--out", out]
    assert [straynode(*score), straynode(*score, "--fdr", 0.5)] == [None, None]
    if out.endswith(".xlsx"):
        assert pd.read_excel(out).shape[0] == len(NEW_NODES)
        write_table(pd.read_excel(out)[1:], edited := Path(out))
    else:
        flags = pd.read_parquet(edited := Path("new.parquet"))
        flags.assign(flagged=~flags["flagged"]).to_parquet(edited, index=False)
    before = edited.read_bytes()
    assert f"{edited} exists, and is not as" in straynode(*score)
    for record in Path().glob(".*.written"):
        record.unlink()
    assert "is not as `score` left it" in straynode(*score)
    assert edited.read_bytes() == before


def test_score_replaces_a_csv_and_its_parquet_that_agree_without_a_record(detect):
    score = ["score", OUT, FILES[2], "--out", "new.csv"]
    assert straynode(*score) is None
    for name in ("new.csv", "new.parquet"):
        Path(f".{name}.written").unlink()
    assert straynode(*score, "--fdr", 0.5) is None


def test_a_removed_text_leaves_the_folder_and_the_rest_is_as_private_as_the_input(detect):
    def files():
        return [path for path in Path(OUT).rglob("*") if path.is_file() and path.suffix != ".py"]

    def traces():
        marks = (text.encode(), digests_of([text]).tobytes())
        return [path for path in files() if any(mark in path.read_bytes() for mark in marks)]

    text = NODES["text"][0]
    assert {"store", "cache", "detector"} <= {path.parts[1] for path in traces()}
    NODES[1:].to_csv(FILES[0], index=False)
    Path(FILES[0]).chmod(0o600)
    assert straynode(*detect, "--drop-missing-edges") is None
    assert traces() == []
    assert straynode("score", OUT, FILES[2], "--out", Path(OUT, "new.csv")) is None
    assert [path for path in files() if path.stat().st_mode & 0o077] == []


def test_a_deleted_detector_is_published_again(detect):
    shutil.rmtree(Path(OUT, "detector"))
    assert straynode(*detect) is None
    assert Detector.load(OUT).flags_.equals(pd.read_parquet(Path(OUT, "flags.parquet")))


@pytest.mark.parametrize("name", ["SIGTERM", pytest.param("SIGKILL", marks=pytest.mark.slow)])
def test_a_signal_ends_the_workflow_and_leaves_the_last_result(detect, name):
    Path("slow.py").write_text(
        "import time\n"
        "def fit(task): open('fitting', 'w').close(); time.sleep(600)\n"
        "def score(state, task): ...\n"
    )
    before = Path(OUT, "flags.csv").read_bytes()
    command = [sys.executable, "-m", "straynode", *detect, "--method", "slow"]
    with subprocess.Popen(command) as process:
        while not Path(OUT, "fitting").exists():
            assert process.poll() is None
            time.sleep(0.05)
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(getattr(signal, name))
    alive = psutil.wait_procs(children, timeout=5)[1]
    assert len(children) > 3
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
    assert Path(OUT, "flags.csv").read_bytes() == before
