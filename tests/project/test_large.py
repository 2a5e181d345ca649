"""A small graph that is made to count as large is fitted, saved and reviewed as well as before."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.field import assert_same, by_id, copies_of, later, sample
from support.graphs import KNOWN

from straynode import Detector, Project, files
from straynode.detect import clustering, ridge
from straynode.encode import rows, similar
from straynode.graph.stored import StoredTexts
from straynode.project import focus, layout

PLAIN = sample(200, unknown=120, seed=11)
COPIES = copies_of(PLAIN.of(*KNOWN, labelled=True)[:5], 1, near=True)
DATA = PLAIN.plus(COPIES)
TRUTH = DATA.nodes.set_index("id")["truth"]
NEW = later("chess", "diving", count=20)
LIMITS = {
    rows: {"LARGE": 100},
    files: {"MAPPED_FROM": 1, "ROWS_KEPT_MAPPED": 7},
    similar: {"CANDIDATES": 200},
    ridge: {"LANDMARKS": 120},
    clustering: {"SAMPLE": 300, "ALWAYS_DRAWN": 10},
    focus: {"LABELLED": 60, "HIGHEST_SCORES": 30, "AT_RANDOM": 100},
}


@pytest.fixture(scope="module")
def exact():
    return by_id(DATA.fit().flags_)


@pytest.fixture
def large(exact, monkeypatch):
    for module, limits in LIMITS.items():
        for name, value in limits.items():
            monkeypatch.setattr(module, name, value)


@pytest.fixture
def detector(large):
    return DATA.fit()


def test_flags_groups_and_copies_are_nearly_those_of_the_exact_fit(detector, exact):
    flags = by_id(detector.flags_)
    diving = TRUTH[flags.index] == "diving"
    assert rows.is_in_bytes(detector.saved_.fitted.points)
    assert flags["score"].corr(exact["score"]) > 0.9
    assert flags["flagged"][diving].mean() > 0.9
    assert flags["flagged"][~diving].mean() < 0.09
    in_group = flags["group"].eq(flags["group"][diving].mode().item()).fillna(False)
    assert in_group[diving].mean() > 0.9
    assert in_group[~diving].mean() < 0.03
    assert (flags["p_value"][COPIES["id"]] == 1).all()


def test_a_saved_one_scores_each_node_on_its_own_without_reading_all_texts(detector, tmp_path):
    edges = pd.DataFrame({"source": NEW["id"].to_numpy(), "target": DATA.nodes["id"][: len(NEW)]})
    detector.save(tmp_path)
    loaded = Detector.load(tmp_path)
    together = loaded.predict(NEW, edges)
    alone = [loaded.predict(NEW[at : at + 1], edges[at : at + 1]) for at in range(0, len(NEW), 4)]
    assert_same(together, detector.predict(NEW, edges))
    assert_same(pd.concat(alone), together[together["id"].isin(NEW["id"][::4])])
    assert isinstance(loaded.saved_.graph.texts, StoredTexts)
    assert "_listed" not in vars(loaded.saved_.graph.texts)
    assert_same(pickle.loads(pickle.dumps(loaded)).flags_, detector.flags_)


def test_the_review_loop_learns_a_new_class_from_a_sample(detector, tmp_path, monkeypatch):
    first = DATA.nodes["id"][0]
    replace(detector.saved_, originals={first: "<b>as written</b>"}).save(tmp_path / "detector")
    project, sizes, build = Project(tmp_path), [], layout.Layout.__init__

    def watched(self, features, *more):
        sizes.append(len(features))
        build(self, features, *more)

    monkeypatch.setattr(layout.Layout, "__init__", watched)
    mine = project.next(5)
    yours = project.next(5, taken=mine["id"])
    asked = [*mine["id"], *yours["id"]]
    assert project.label(TRUTH[asked].to_dict()).new_classes == ["diving"]
    assert len({*asked, *project.next(5)["id"]}) == 15
    seen = project.search(limit=len(TRUTH))
    assert np.mean(seen["predicted_class"] == seen["id"].map(TRUTH)) > 0.95
    assert project.groups()["suggested_class"][0] == "diving"
    assert project.node(first)["text"] == "<b>as written</b>"
    assert max(sizes) < len(TRUTH) / 2
    assert by_id(project.table())["text"][first] == "<b>as written</b>"
