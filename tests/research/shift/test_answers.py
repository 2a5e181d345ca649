import json
from pathlib import Path

import numpy as np
import pytest

from straynode.errors import InputError
from straynode.graph.tables import read_graph
from straynode.llm.prices import Price
from straynode.research.shift.answers import Answer, labels_of, recorded_usage
from straynode.research.shift.metrics import measure
from straynode.research.shift.questions import vote
from straynode.research.shift.recorded import ClassFinder, read_lines, to_answer
from straynode.research.shift.task import NO_CLASS, NOT_ASKED, shown_classes
from straynode.research.shift.views import explanations, inserted, ranking_features, separate
from straynode.research.shifts import ShiftSplit, split_shift

CORA = Path(__file__).parents[3] / "shared" / "data" / "cora"
FINDER = ClassFinder(["Case Based", "Theory", "Theory of C++"], {"CBR": "Case Based"})


@pytest.mark.parametrize(
    ("response", "ranking"),
    [
        ("Theory, case-based.\n\nIt is no Theory of C++.", [1, 0]),
        ("Some theory, but I would say 'Case_Based'.", [0, 1]),
        ("Let me see.\n**theory of c++**", [2]),
        ("CBR (Case Based)", [0]),
        ("A theoryless paper on CBRs.", []),
    ],
)
def test_classes_are_found_in_prose(response, ranking):
    assert FINDER.ranking(response) == ranking


def test_a_recording_gives_confidence_and_cost_where_it_has_them(tmp_path):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100}
    rows = [{"id": 7, "response": "Theory", "confidence": 40, "usage": usage}]
    rows.append({"id": "x", "response": None})
    (path := tmp_path / "a.jsonl").write_text("\r\n\r\n".join(map(json.dumps, rows)), "utf-8-sig")
    lines = read_lines(path)
    full, bare = (to_answer(lines[key], FINDER, Price(input=1, output=10)) for key in ("7", "x"))
    assert (full.label, full.confidence, full.cost_usd) == (1, 0.4, pytest.approx(0.002))
    assert (bare.label, bare.confidence) == (NO_CLASS, 1)
    assert recorded_usage([full, full])["input_tokens"] == 2000
    assert recorded_usage([full, bare])["cost_usd"] is None


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n", "has no answers"),
        (b'{"id": 1}', "line 1: .*response: Field required"),
        (b'{"id": 1, "response": ""}\n{"id": "1", "response": ""}', "line 2: node '1' has an"),
        (b'{"id": 1, "response": "\xe9"}', "not UTF-8"),
    ],
)
def test_a_faulty_recording_is_refused(tmp_path, content, cause):
    (path := tmp_path / "a.jsonl").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_lines(path)


def test_votes_give_the_majority_and_its_confidence():
    answer = vote([(2, 90), (0, 80), (0, 60)])
    assert (answer.label, answer.confidence) == (0, pytest.approx((10 + 80 + 70) / 300))
    assert vote([]).label == NO_CLASS


def test_no_class_is_wrong_and_an_unasked_node_is_not_scored():
    nothing, truth = np.arange(0), np.array([0, 1, 1, 0, 1])
    split = ShiftSplit(nothing, nothing, np.array([0]), nothing, np.array([1, 2, 3, 4]))
    predicted = labels_of({1: Answer([1, 0]), 2: Answer([])}, 5)
    assert measure([{"predicted": predicted}], split, truth) == {
        "test_nodes": 2,
        "id_accuracy": None,
        "ood_accuracy": 50,
    }
    annotations = np.array([NOT_ASKED, 0, NOT_ASKED, NOT_ASKED, NOT_ASKED])
    logits = [np.eye(2)[[0, 0, 1, 0, 0]] * 3, np.eye(2)[[1, 1, 1, 1, 1]]]
    metrics = measure(
        [{"logits": part, "annotations": annotations} for part in logits], split, truth
    )
    assert (metrics["ood_accuracy"], metrics["annotation_accuracy"]) == (50, 0)
    assert metrics["ood_accuracy_unannotated"] == pytest.approx(200 / 3)


def test_the_text_views():
    glossary = [
        ["hmm", "a chain model"],
        ["chain", "a row"],
        ["EM", "a fit"],
        ["hmm", "a chain model"],
    ]
    assert inserted("HMM of them, HMM chain.", glossary) == (
        "HMM (a chain model) of them, HMM chain (a row). EM (a fit)"
    )
    assert (separate("own", glossary[1:3]), separate("own", [])) == ("a row; a fit", "own")
    answers = {1: Answer([1, 0], "why")}
    assert explanations(["a", "b"], answers) == ["a", "why"]
    assert ranking_features(answers, 2, 2).tolist() == [[1, 0, 0, 1, 0, 0], [0, 0, 1, 0, 1, 0]]


def test_two_classes_cannot_share_their_words():
    assert shown_classes(["a_b", "c"], {"c": "d"}) == ["a b", "d"]
    with pytest.raises(InputError, match="'a b'"):
        shown_classes(["a_b", "c"], {"c": "a b"})


@pytest.mark.skipif(not CORA.exists(), reason="needs Cora and TAPE's answers")
def test_tapes_pseudo_label_is_as_accurate_as_published():
    graph = read_graph(CORA / "nodes.csv", CORA / "edges.csv")[0]
    lines, finder = read_lines(CORA / "answers_gpt-3.5.jsonl"), ClassFinder(graph.classes, {})
    predicted = np.array([to_answer(lines[name], finder, None).label for name in graph.ids])
    split = split_shift(graph, "concept-degree", 0)[0]
    metrics = measure([{"predicted": predicted}], split, graph.labels)
    assert metrics["ood_accuracy"] == pytest.approx(66.6, abs=3)
