import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from support.graphs import FILLER, KNOWN, TOPICS
from support.review import (
    EDGES,
    NEW_EDGES,
    NEW_NODES,
    NODES,
    TRUTH,
    UNLABELLED,
    labels,
    of_class,
    truthfully,
)

from straynode import Detector, Project
from straynode.errors import InputError
from straynode.project import fits
from straynode.project.audit import Share


def batch(name, **topics):
    rng = np.random.default_rng(0)
    texts = [
        " ".join([*rng.choice(TOPICS[topic].split(), 5), *rng.choice(FILLER.split(), 4)])
        for topic, count in topics.items()
        for _ in range(count)
    ]
    return pd.DataFrame({"id": [f"{name}{at}" for at in range(len(texts))], "text": texts})


def test_twenty_verdicts_put_nearly_every_node_in_its_class(project):
    first = project.next(10)
    assert set(first["label"]) == {""}
    assert first["text"].tolist() == NODES.set_index("id")["text"][first["id"]].tolist()
    assert (
        first[["suggested_class", "why", "nearest_3_class", "nearest_3_text"]].notna().all().all()
    )
    assert set(project.label(truthfully(first)).new_classes) == {"diving", "economics"}
    project.label(truthfully(project.next(10)))
    table = project.table()
    assert (table["predicted_class"] == table["id"].map(TRUTH)).mean() > 0.95
    assert project.predict(["reef snorkel coral lagoon"])["predicted_class"].tolist() == ["diving"]


def test_two_reviewers_get_different_nodes(project):
    for kind in ({}, {"audit": True}):
        mine = project.next(15, **kind)["id"]
        yours = project.next(15, taken=mine, **kind)["id"]
        assert len({*mine, *yours}) == 30


def test_predict_takes_texts_or_records_in_order_and_keeps_nothing(project, folder):
    before = sorted(folder.rglob("*"))
    texts = ["pawn rook gambit", "reef coral lagoon", "flour oven dough"]
    flags = project.predict(texts)
    assert flags["excerpt"].tolist() == texts
    assert flags["predicted_class"][[0, 2]].tolist() == ["chess", "baking"]
    linked = project.predict([{"id": 7, "text": texts[0]}], [[7, UNLABELLED[0]]])
    assert linked["id"].tolist() == ["7"]
    for nodes, edges in [([], None), ([1], None), (texts, [["new-1"]]), (texts, [["new-1", "x"]])]:
        with pytest.raises(InputError):
            project.predict(nodes, edges)
    assert sorted(folder.rglob("*")) == before


def test_added_nodes_join_the_queue_and_later_ones_link_to_them(project, folder):
    first = NEW_NODES["id"].iloc[0]
    added = project.add(NEW_NODES, NEW_EDGES)
    assert added.nodes["id"].tolist() == NEW_NODES["id"].tolist()
    assert added.nodes["p_value"].notna().all()
    assert set(NEW_NODES["id"]) & set(project.next(50)["id"])
    later = batch("later", chess=2).assign(label=["Chess", None])
    Project(folder).add(later, [["later1", first]])
    assert "later1" in [node["id"] for node in project.node(first)["neighbours"]]
    assert labels(project)["later0"] == ("chess", "file")
    assert len(project.folder.state().graph.edges) == len(EDGES) + len(NEW_EDGES) + 1
    with pytest.raises(InputError, match="duplicate id"):
        project.add(NEW_NODES)
    project.undo(added.step)
    assert project.table()["id"].tolist() == [*NODES["id"], "later0", "later1"]


def test_a_surge_is_told_from_a_new_group(project):
    project.label({id_: TRUTH[id_] for id_ in UNLABELLED if TRUTH[id_] not in KNOWN})
    usual = project.add(batch("a", **dict.fromkeys(list(TOPICS)[:5], 6)))
    assert (usual.surges, usual.new_groups) == ([], [])
    odd = project.add(batch("b", baking=40, farming=20, chess=4))
    assert [surge.name for surge in odd.surges] == ["baking"]
    assert 35 <= len(odd.surges[0].ids) <= 44
    (group,) = odd.new_groups
    assert len(group.ids) > 10 and set(group.ids) <= {f"b{at}" for at in range(40, 60)}
    assert set(group.name.split(", ")) <= set(TOPICS["farming"].split())
    assert "Surge of the known class 'baking'" in str(odd)


def test_an_audit_counts_what_its_verdicts_say(project):
    flagged = project.table().set_index("id")["flagged"]
    drawn = project.next(60, audit=True)
    assert drawn["id"].equals(project.next(60, audit=True)["id"])
    answers = truthfully(drawn) | {drawn["id"][0]: "a rare class", drawn["id"][1]: "(other)"}
    project.label(answers)
    known = [id_ for id_, name in answers.items() if name in KNOWN]
    audit = project.progress().audit
    assert (audit.false_alarms.count, audit.false_alarms.total) == (
        flagged[known].sum(),
        len(known),
    )
    assert (audit.new.count, audit.new.total) == (59 - len(known), 60)
    assert (audit.other.count, audit.undiscovered.count) == (1, 1)
    lesson = fits.lesson_of(project.folder.state())
    assert (len(lesson.audited), len(lesson.picked), len(lesson.strays)) == (59, 0, 1)
    assert not set(project.next(60, audit=True)["id"]) & answers.keys()


def test_chosen_answers_to_a_draw_are_no_random_sample(project):
    drawn = project.next(60, audit=True)
    strange = {id_: name for id_, name in truthfully(drawn[5:]).items() if name == "diving"}
    project.label(strange)
    audit = project.progress().audit
    assert (audit.verdicts, audit.waiting, audit.new) == (0, len(strange), None)
    assert not len(fits.lesson_of(project.folder.state()).audited)
    project.label(truthfully(project.next(60 - len(strange), audit=True)))
    assert project.progress().audit.verdicts == 60


@pytest.mark.parametrize(("count", "total"), [(0, 100), (5, 100), (3, 3)])
def test_intervals_are_the_exact_binomial_ones(count, total):
    share = Share.of([True] * count + [False] * (total - count))
    assert (share.low, share.high) == pytest.approx(binomtest(count, total).proportion_ci())


def test_one_verdict_covers_the_members_that_were_shown(project):
    number = project.groups()["group"][0]
    with pytest.raises(InputError, match="least typical"):
        project.label_group(number, "fresh")
    members = project.members(number)["id"].tolist()
    assert project.next(3, group=number)["id"].tolist() == members[:3]
    project.label({members[0]: "(other)"})
    project.refit()
    assert list(project.label_group(number, "fresh").recorded) == members[1:]
    assert labels(project)[members[0]] == ("(other)", "reviewer")
    project.undo()
    assert "fresh" not in set(project.classes()["class"])


def test_wrong_labels_are_listed_until_a_person_has_read_them(project):
    wrong = batch("wrong", chess=1, baking=1).assign(label="astronomy")
    project.add(wrong)
    suspects = project.next(2, suspects=True).set_index("id")
    assert suspects["suggested_class"].to_dict() == {"wrong0": "chess", "wrong1": "baking"}
    assert set(suspects["present_label"]) == {"astronomy"}
    project.label({"wrong0": "chess", "wrong1": "astronomy"})
    assert not set(wrong["id"]) & set(project.next(suspects=True)["id"])


def test_a_class_is_suggested_from_its_name_alone(project):
    name = "reef snorkel coral lagoon"
    project.name_classes([name])
    predicted = project.table().set_index("id")["predicted_class"]
    assert (predicted[of_class("diving")] == name).mean() > 0.7
    assert project.predict(["wetsuit reef coral fins"])["predicted_class"].tolist() == [name]


def test_look_ups_agree_with_the_data(project):
    id_ = of_class("chess")[0]
    node = json.loads(json.dumps(project.node(id_), allow_nan=False))
    linked = {*EDGES[EDGES["source"] == id_]["target"], *EDGES[EDGES["target"] == id_]["source"]}
    assert {other["id"] for other in node["neighbours"]} == linked
    assert node["suggestions"][0]["class"] == node["nearest"][0]["label"] == "chess"
    found = project.search("GAMBIT  rook", limit=2)
    both = NODES["text"].str.contains("gambit") & NODES["text"].str.contains("rook")
    assert (found["id"].tolist(), found.attrs["matches"]) == (
        list(NODES["id"][both][:2]),
        both.sum(),
    )
    assert project.search(id_)["id"].tolist() == [id_]
    assert set(project.search(label="baking", limit=5)["label"]) == {"baking"}
    assert project.search("no such words").empty
    counts = project.classes().set_index("class")["file"]
    assert counts.to_dict() == {name: len(of_class(name, labelled=True)) for name in KNOWN}
    with pytest.raises(InputError, match="no node 'nobody'"):
        project.node("nobody")


def test_a_project_can_start_with_no_label(tmp_path, topic_encoder):
    nodes = NODES[["id", "text"]]
    Detector(encoder=topic_encoder).fit(nodes, EDGES).save(tmp_path / "detector")
    project = Project(tmp_path)
    assert project.table()[["predicted_class", "p_value"]].isna().all().all()
    assert project.predict(["pawn rook"])["predicted_class"].isna().all()
    assert "too few labels" in str(project.add(NEW_NODES, NEW_EDGES))
    assert project.classes().empty and project.groups().empty
    assert project.next(suspects=True).empty and not project.node(UNLABELLED[0])["suggestions"]
    for count in (1, 9):
        project.label(truthfully(project.next(count)))
        table = project.table()
        assert not table["flagged"].any()
    assert (table["predicted_class"] == table["id"].map(TRUTH)).mean() > 0.9
    assert project.predict(["pawn rook gambit"])["predicted_class"].tolist() == ["chess"]
    project.label(truthfully(project.next(50, audit=True)))
    assert project.table()["p_value"].count() == len(TRUTH) - 60


def test_copies_get_one_answer_and_share_a_verdict_of_other(project):
    texts = {"a": "reef snorkel opening gambit", "b": "away from my desk until monday"}
    project.add([{"id": f"{key}{n}", "text": texts[key]} for key in texts for n in range(20)])
    project.label({"b0": "(other)"})
    table = project.table().set_index("id")
    answers = table.loc[[f"a{n}" for n in range(20)], ["predicted_class", "confidence"]]
    assert len(answers.drop_duplicates()) == 1
    assert table.loc[[f"b{n}" for n in range(20)], "predicted_class"].isna().all()
    assert "b0" not in set(project.folder.scene().review().flags["id"])


def test_a_new_node_that_looks_like_a_header_is_answered(project):
    nodes = [{"id": "id", "text": "text"}, {"id": "b", "text": "chess"}]
    assert project.predict(nodes)["id"].tolist() == ["id", "b"]


def test_a_node_without_text_or_links_gets_no_class(project):
    project.name_classes(["reef snorkel coral lagoon"])
    blank = pd.DataFrame({"id": ["x", "y"], "text": ["", "<p>&nbsp;</p>"]})
    assert project.predict(blank)[["predicted_class", "confidence"]].isna().all().all()
    added = project.add(blank, [["y", of_class("chess", labelled=True)[0]]]).nodes
    assert added["predicted_class"].fillna("").tolist() == ["", "chess"]


def test_the_usual_share_of_a_class_with_a_name_alone_is_no_surge(project):
    project.name_classes(["pawn rook gambit bishop opening", "reef snorkel coral lagoon"])
    project.label({id_: TRUTH[id_] for id_ in UNLABELLED if TRUTH[id_] not in [*KNOWN, "diving"]})
    usual = project.add(batch("a", **dict.fromkeys(list(TOPICS)[:5], 20)))
    assert usual.surges == []


def test_a_signature_that_comes_with_added_nodes_is_learned(project):
    notice = "Whoever gets this note by accident must not pass it on, and should tell our desk."
    nodes = batch("a", **dict.fromkeys(KNOWN, 15))
    added = project.add(nodes.assign(text=nodes["text"] + f"\n{notice}"))
    assert added.new_groups == []
    assert project.folder.scene().cleaned[-len(nodes) :] == nodes["text"].tolist()
    project.label({"a0": "chess"})
    later = Project(project.folder.path).predict([f"pawn rook\n{notice}"])
    assert later["excerpt"].tolist() == ["pawn rook"]


def test_add_takes_labels_in_every_form_that_it_takes_nodes(tmp_path, topic_encoder):
    nodes = NODES.rename(columns={"label": "queue"})
    Detector(encoder=topic_encoder).fit(nodes, label_column="queue").save(tmp_path / "detector")
    project = Project(tmp_path)
    assert project.add([{"id": "a", "text": "pawn", "label": "chess"}]).nodes["label"][0] == "chess"
    assert project.add("pawn takes rook").nodes["text"].tolist() == ["pawn takes rook"]
    with pytest.raises(InputError, match="no column 'kind'"):
        project.add([{"id": "b", "text": "pawn", "label": "chess"}], label_column="kind")


def test_a_detector_loaded_from_a_project_knows_its_verdicts(project, folder):
    project.label(dict.fromkeys(of_class("diving")[:15], "diving"))
    texts = ["wetsuit reef coral fins"]
    pd.testing.assert_frame_equal(Detector.load(folder).predict(texts), project.predict(texts))
    assert Detector.load(folder / "detector").predict(texts)["predicted_class"][0] in KNOWN
