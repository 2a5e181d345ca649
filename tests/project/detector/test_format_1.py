"""Detectors that were saved in format 1 keep working."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support.field import by_id
from support.format_1 import GROUP_NAME, SAVED, copy_of, example_outliers, nodes_on, save_encoder
from support.graphs import KNOWN, planted_graph

from straynode import Detector, Project

GRAPH = planted_graph(22, 4)[0]
TRUTH = pd.Series(np.array(GRAPH.classes)[GRAPH.labels], GRAPH.ids)
either = pytest.mark.parametrize("name", ["blend", "gnnsafe"])


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return save_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def folder(name, encoder, tmp_path):
    return copy_of(name, tmp_path / "old", encoder)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@either
def test_it_loads_and_scores_keeps_its_group_and_is_left_as_it_was(folder):
    before, detector = contents(folder), Detector.load(folder)
    assert detector.groups_[["group", "name"]].to_numpy().tolist() == [[1, GROUP_NAME]]
    flags = by_id(detector.flags_)
    diving = TRUTH[flags.index] == "diving"
    assert flags["flagged"][diving].mean() > 0.7
    assert flags["flagged"][~diving].mean() < 0.15
    assert set(flags["group_name"][diving].dropna()) == {GROUP_NAME}
    assert flags["group"][diving].notna().mean() > 0.6
    assert (detector.predict(nodes_on("diving", count=20))["group_name"] == GROUP_NAME).any()
    assert (
        detector.predict(nodes_on("chess", count=20))["predicted_class"] == "chess"
    ).mean() > 0.8
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["gnnsafe"])
def test_another_method_says_what_it_said(folder):
    detector, said = Detector.load(folder), by_id(pd.read_csv(SAVED / "gnnsafe.csv"))
    flags = by_id(
        pd.concat([detector.flags_, detector.predict(nodes_on("chess", "farming", count=5))])
    )
    assert_allclose(flags["p_value"], said["p_value"])
    assert flags["predicted_class"].tolist() == said["predicted_class"].tolist()


@pytest.mark.parametrize("name", ["blend"])
def test_blend_keeps_what_its_outliers_taught(folder, encoder, tmp_path):
    old = Detector.load(folder)
    graph, new = old.saved_.graph, nodes_on("farming", "economics", count=15)
    labels = np.array([*graph.classes, ""])[graph.labels]
    nodes = pd.DataFrame({"id": graph.ids, "text": graph.texts, "label": labels})
    edges = pd.DataFrame(np.array(graph.ids)[graph.edges], columns=["source", "target"])
    example_outliers().to_csv(tmp_path / "outliers.csv", index=False)
    taught, untaught = (
        Detector(encoder=encoder).fit(nodes, edges, outliers=given)
        for given in (tmp_path / "outliers.csv", None)
    )
    recovered, given = old.saved_.outliers, taught.saved_.outliers
    cosines = recovered.features @ given.features.T
    assert sorted(cosines.argmax(axis=1)) == list(range(len(given.texts)))
    assert cosines.max(axis=1).min() > 0.9999
    pairs = zip(
        recovered.categories, np.array(given.categories)[cosines.argmax(axis=1)], strict=True
    )
    assert len(set(pairs)) == len(set(recovered.categories)) == 2
    kept, most, least = (one.predict(new)["score"].mean() for one in (old, taught, untaught))
    assert kept - least > 0.7 * (most - least) > 0.2


@either
@pytest.mark.parametrize("target", ["old", "new"])
def test_it_is_saved_in_format_2(folder, target):
    old, new = Detector.load(folder), nodes_on("chess", "farming", count=5)
    old.save(folder := folder.with_name(target))
    assert json.loads((folder / "detector.json").read_text())["format"] == 2
    assert not (folder / "models.safetensors").exists()
    loaded = Detector.load(folder)
    pd.testing.assert_frame_equal(loaded.flags_, old.flags_)
    pd.testing.assert_frame_equal(loaded.predict(new), old.predict(new))


@either
def test_it_opens_as_a_project_that_learns_from_verdicts(name, encoder, tmp_path):
    copy_of(name, tmp_path / "review" / "detector", encoder)
    project = Project(tmp_path / "review")
    assert project.groups()["name"].tolist() == [GROUP_NAME]
    assert len(project.next(5)) == 5
    known = [id_ for id_ in project.table()["id"] if TRUTH[id_] in KNOWN][1::2][:4]
    project.label(TRUTH[known].to_dict())
    project.add(nodes_on("diving", count=5).drop(columns="truth"))
    assert GROUP_NAME in Project(tmp_path / "review").groups()["name"].tolist()
    assert len(project.predict(["reef coral fins wreck"])) == 1


@pytest.mark.parametrize("name", ["blend"])
def test_labels_that_were_never_held_out_stay_anchors(folder, monkeypatch):
    monkeypatch.setattr("straynode.project.detector.format_1._anchors", lambda *_: np.array([0, 2]))
    Detector.load(folder).save(folder)
    assert Detector.load(folder).saved_.anchors.tolist() == [0, 2]
