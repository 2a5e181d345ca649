import csv
import json
import os
import re
import shutil
import subprocess
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from support.graphs import KNOWN, planted_graph
from support.models import save_tiny_model
from support.own_graph import shares_flagged, tables

from straynode import Detector
from straynode.errors import InputError
from straynode.report.export import write_table

NODES, EDGES, NEW_NODES, NEW_EDGES = tables()
MARKUP = "<script>document.title='hit'</script><img src=x> $x^2$ & {{ 7*7 }}"


@pytest.fixture(scope="module")
def fitted(topic_encoder):
    return Detector(encoder=topic_encoder).fit(NODES, EDGES)


@pytest.fixture
def simple(topic_encoder):
    return Detector("support.own_graph", encoder=topic_encoder)


@pytest.fixture(scope="module")
def awkward(topic_encoder, tmp_path_factory):
    """A detector on ids, texts and classes that look like code, and its report."""
    nodes = NODES.assign(id="=" + NODES["id"] + "<b>", text=f"@{MARKUP} " + NODES["text"])
    nodes["label"] = nodes["label"].replace({"chess": f"+{MARKUP}"})
    detector = Detector("support.own_graph", encoder=topic_encoder, false_alarm_rate=0.2)
    page = tmp_path_factory.mktemp("report") / "report.html"
    detector.fit(nodes, "=" + EDGES + "<b>").report(page)
    return detector, page


def test_unknown_nodes_are_flagged_now_and_later(fitted):
    assert set(fitted.flags_["id"]) == set(NODES["id"][NODES["label"] == ""])
    alarms, found = shares_flagged(fitted.flags_, NODES)
    assert alarms < 0.12 < 0.8 < found
    assert fitted.groups_["size"].tolist() == fitted.flags_["group"].value_counts().tolist()
    for edges in (NEW_EDGES, None):
        alarms, found = shares_flagged(fitted.predict(NEW_NODES, edges), NEW_NODES)
        assert alarms < 0.2 < 0.5 < found


def test_a_new_nodes_flag_does_not_depend_on_the_rest_of_its_file(fitted):
    together = fitted.predict(NEW_NODES).set_index("id")["p_value"]
    files = [part for _, part in NEW_NODES.groupby(NEW_NODES["truth"].isin(KNOWN))]
    apart = pd.concat(map(fitted.predict, files)).set_index("id")["p_value"]
    assert apart.to_dict() == together.to_dict()


def test_predict_takes_a_text_or_a_list_of_texts_and_keeps_their_order(fitted):
    texts = NEW_NODES["text"].tolist()
    expected = fitted.predict(NEW_NODES).set_index("id").loc[NEW_NODES["id"]]
    for given in (texts, tuple(texts), np.array(texts), NEW_NODES["text"]):
        flags = fitted.predict(given)
        assert flags["excerpt"].tolist() == texts
        assert flags["p_value"].tolist() == expected["p_value"].tolist()
    (row,) = fitted.predict(texts[0]).itertuples()
    assert (row.p_value, row.predicted_class) == tuple(
        expected[["p_value", "predicted_class"]].iloc[0]
    )


@pytest.mark.parametrize("text", ["I cannot open report.csv", "a/b\0", "star " * 2_000 + "x.csv"])
def test_a_text_is_not_taken_for_a_path(fitted, text):
    assert fitted.predict(text)["p_value"].notna().tolist() == [True]


@pytest.mark.parametrize(("nodes", "cause"), [("gone.csv", "gone.csv"), (["a", 1], "must hold")])
def test_predict_names_what_it_cannot_read(fitted, nodes, cause):
    with pytest.raises(InputError, match=cause):
        fitted.predict(nodes)


def test_it_has_scikit_learns_manners(simple):
    with pytest.raises(NotFittedError):
        simple.predict(NEW_NODES)
    assert simple.fit(NODES, EDGES) is simple
    before = simple.flags_
    pd.testing.assert_frame_equal(clone(simple).fit(NODES, EDGES).flags_, before)
    after = simple.set_params(false_alarm_rate=0.3).flags_
    assert after["p_value"].equals(before["p_value"])
    assert after["flagged"].equals(after["p_value"] <= 0.3)
    assert sorted(simple.self_check()["hidden"]) == ["astronomy", "baking", "chess"]
    with pytest.raises(InputError, match="at least 999 held-out"):
        simple.set_params(false_alarm_rate=0.001).predict(NEW_NODES)
    with pytest.raises(InputError, match="fdr"):
        simple.set_params(fdr=10).fit(NODES, EDGES)


def test_files_frames_and_graph_objects_give_the_same_flags(simple, tmp_path):
    expected = simple.fit(NODES, EDGES).flags_
    NODES.rename(columns={"id": "key"}).to_csv(tmp_path / "nodes.csv", index=False)
    EDGES.to_parquet(tmp_path / "edges.parquet")
    simple.fit(tmp_path / "nodes.csv", str(tmp_path / "edges.parquet"), id_column="key")
    pd.testing.assert_frame_equal(simple.flags_, expected)
    pairs = [pd.Index(NODES["id"]).get_indexer(EDGES[end]) for end in EDGES]
    data = SimpleNamespace(edge_index=np.array(pairs), raw_texts=list(NODES["text"]))
    simple.fit(data, labels=NODES["label"], ids=NODES["id"])
    pd.testing.assert_frame_equal(simple.flags_, expected)


def test_a_fully_labelled_graph_has_no_queue_but_scores_new_nodes(simple, tmp_path):
    simple.fit(NODES[NODES["label"] != ""]).report(tmp_path / "report.html")
    assert simple.flags_.empty
    assert "no unlabelled nodes" in (tmp_path / "report.html").read_text()
    alarms, found = shares_flagged(simple.predict(NEW_NODES), NEW_NODES)
    assert alarms < 0.2 < found


def test_a_saved_detector_gives_the_same_results_from_another_place(fitted, tmp_path):
    fitted.save(tmp_path / "here")
    loaded = Detector.load(shutil.move(tmp_path / "here", tmp_path / "there"))
    pd.testing.assert_frame_equal(loaded.flags_, fitted.flags_)
    pd.testing.assert_frame_equal(*(one.predict(NEW_NODES, NEW_EDGES) for one in (loaded, fitted)))


def test_format_2_is_pinned(simple, tmp_path):
    """If this fails, folders that users have saved no longer mean the same: raise FORMAT."""
    simple.fit(NODES, EDGES).save(tmp_path)
    saved = json.loads((tmp_path / "detector.json").read_text())
    assert saved["format"] == 2
    assert set(saved) == {
        *("format", "straynode", "method", "checks", "recipe"),
        *("encoder", "table", "rate", "groups", "files", "checksums"),
        *("cleaner", "embedding_column"),
    }
    files = tmp_path / saved["files"]
    assert {path.name for path in files.iterdir()} == {
        *("classes.json", "nodes.json", "originals.json", "findings.parquet", "basis.json"),
        *("graph.safetensors", "features.safetensors", "fitted.safetensors"),
    }
    assert set(saved["recipe"]) == {
        *("module", "fit_module", "fit_options", "score_options", "network", "seed")
    }
    assert set(saved["groups"][0]) == {
        *("number", "size", "name", "terms", "typical", "centre", "reach"),
        *("text_centre", "text_reach", "members"),
    }
    parts = ("held", "train", "validation", "state/means")
    assert set(load_file(files / "fitted.safetensors")) == {
        *(f"models/{fold}/{part}" for fold in range(10) for part in parts),
        *(f"calibration/{part}" for part in ("known", "crowd", "cautions", "sharpness")),
        *("copies/originals", "copies/place"),
    }
    assert set(load_file(files / "features.safetensors")) == {"features", "anchors"}
    assert list(pd.read_parquet(files / "findings.parquet")) == [
        *("score", "p_value", "predicted", "confidence", "runner_up", "signal", "place", "node")
    ]


def test_format_2_pins_what_blend_keeps(fitted):
    ridge = "origin landmarks coefficients"
    parts = {
        "ground": "reach text_weight link_weight surroundings link_trust neighbours",
        "ground/space": "axes embedding_centre rarity topic_centre topics words",
        "ground/index": "directions centres candidates",
        "model": "means scales used passed_on remote counted strangeness",
        "model/in_context": ridge,
        "model/by_text": ridge,
        "model/clouds": "centres discriminant offsets",
    }
    names = {f"{part}/{name}" for part in parts for name in parts[part].split()}
    assert set(fitted.saved_.fitted.models) == names


def test_a_newer_damaged_or_missing_detector_is_refused(fitted, tmp_path):
    with pytest.raises(InputError, match="no saved detector"):
        Detector.load(tmp_path)
    fitted.save(tmp_path)
    next(tmp_path.rglob("features.safetensors")).write_bytes(b"cut")
    with pytest.raises(InputError, match=r"damaged \(features"):
        Detector.load(tmp_path)
    (tmp_path / "detector.json").write_text('{"format": 3, "straynode": "9.0"}')
    with pytest.raises(InputError, match=r"format 3, .* install straynode 9\.0"):
        Detector.load(tmp_path)


def test_saving_spares_a_users_file_of_the_same_name(fitted, tmp_path):
    (tmp_path / "nodes.json").write_text("mine")
    fitted.save(tmp_path)
    assert (tmp_path / "nodes.json").read_text() == "mine"
    (tmp_path / "detector.json").write_text('{"mine": 1}')
    with pytest.raises(InputError, match="overwritten"):
        fitted.save(tmp_path)
    assert (tmp_path / "detector.json").read_text() == '{"mine": 1}'


def test_an_encoder_that_has_changed_is_noticed(simple, topic_encoder, tmp_path):
    simple.set_params(encoder=shutil.copytree(topic_encoder, tmp_path / "model")).fit(NODES, EDGES)
    save_tiny_model(tmp_path / "model", planted_graph()[0].texts, seed=1)
    with pytest.raises(InputError, match="has changed since"):
        simple.predict(NEW_NODES)


def test_no_cell_of_the_csv_is_a_formula_and_parquet_is_exact(awkward, tmp_path):
    flags = awkward[0].flags_
    for name in ("flags.csv", "flags.parquet"):
        write_table(flags, tmp_path / name)
    with (tmp_path / "flags.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert not [cell for row in rows for cell in row.values() if cell.startswith(("=", "+", "@"))]
    assert (rows[0]["flagged"], rows[-1]["flagged"], rows[-1]["group"]) == ("true", "false", "")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "flags.parquet"), flags)


def test_the_report_has_every_part_and_no_markup_of_the_users(awkward):
    page = awkward[1].read_text()
    titles = ["Flags", "Candidate classes", "Review queue", "Will it work here?", "Data checks"]
    assert re.findall("<h2>(.*)</h2>", page) == titles
    assert "random sample" in page
    assert "&lt;script&gt;" in page
    assert not re.search("<script|<img src|<b>", page)
    assert not re.search('(src|href)="(?!data:|#)', page)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_browser_draws_the_figure_and_shows_markup_as_text(awkward, tmp_path):
    from matplotlib.image import imread

    from straynode.report.figures import RED

    options = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync"
    options += " --disable-background-networking --disable-component-update --window-size=1200,900"
    options += " --no-sandbox" * (os.geteuid() == 0)
    command = ["chromium", *options.split(), f"--user-data-dir={tmp_path / 'profile'}"]
    command += ["--dump-dom", f"--screenshot={tmp_path / 'page.png'}", awkward[1].as_uri()]
    page = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    assert "<title>Nodes of no known class</title>" in page
    assert (page.count("<img"), page.count("<script")) == (1, 0)
    pixels = (255 * imread(tmp_path / "page.png")[..., :3]).round()
    assert (pixels == list(bytes.fromhex(RED[1:]))).all(axis=2).sum() > 1000


def test_outliers_may_be_an_array_or_a_file_that_is_read_like_the_graph(tmp_path, topic_encoder):
    detector = Detector("gnnsafe++", encoder=topic_encoder, gnn={"epochs": 1})
    (tmp_path / "outliers.csv").write_text('text\n"café\n', encoding="cp1252")
    detector.fit(NODES, EDGES, outliers=tmp_path / "outliers.csv", encoding="cp1252", quotes=False)
    from_file = detector.flags_
    assert detector.fit(NODES, EDGES, outliers=np.array(['"café'])).flags_.equals(from_file)
    detector.save(tmp_path / "out" / "detector")
    loaded = Detector.load(tmp_path / "out")
    assert loaded.saved_.outliers.texts == ['"café']
    pd.testing.assert_frame_equal(loaded.self_check(), detector.self_check())
    with pytest.raises(InputError, match="has a detector in detector/"):
        loaded.save(tmp_path / "out")


def test_the_rate_that_was_set_last_counts():
    detector = Detector(fdr=0.1).set_params(seed=1)
    assert detector.fdr == 0.1
    assert detector.set_params(false_alarm_rate=0.01).fdr is None
    assert detector.set_params(false_alarm_rate=0.01, fdr=0.2).fdr == 0.2
