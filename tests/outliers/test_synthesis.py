import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from support.scripted_llm import ScriptedLLM

from straynode.graph.model import Graph, undirected
from straynode.outliers.strengths import earlier_neighbours, one_per_pair, rate
from straynode.outliers.synthesis import draft_outliers, synthesize, text_requests
from straynode.workflow.location import PACKAGE

PROMPTS = PACKAGE / "outliers/prompts"
SIZE = 30
RING = Graph(
    ids=[str(node) for node in range(SIZE)],
    texts=[f"this is ticket number {node} of the desk" for node in range(SIZE)],
    labels=np.arange(SIZE) % 2,
    classes=["billing", "login"],
    edges=undirected([(node, (node + 1) % SIZE) for node in range(SIZE)]),
)
CATEGORIES = [["tax", "refunds"], ["privacy"]]


def drafts(count, seed=0, hard=True):
    options = {"count": count, "subgraph_size": 3, "hard": hard, "seed": seed}
    return draft_outliers(RING, np.arange(8), CATEGORIES, **options)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(1, 12), st.integers(0, 99))
def test_more_outliers_extend_the_same_requests_from_anchors_and_their_two_hops(count, seed):
    few, many = drafts(count, seed), drafts(count + 5, seed)
    asked = [
        text_requests(PROMPTS / "texts.txt", RING, part, "tickets", 50) for part in (few, many)
    ]
    assert asked[0] == asked[1][:count]
    for draft in many:
        assert draft.shown[0] == draft.anchor < 8
        assert draft.category in CATEGORIES[draft.anchor % 2]
        assert len(set(draft.shown)) == 4
        assert {(node - draft.anchor) % SIZE for node in draft.shown} <= {
            0,
            1,
            2,
            SIZE - 2,
            SIZE - 1,
        }


def test_prompts_show_no_label_and_random_outliers_show_no_node():
    for hard in (True, False):
        for request in text_requests(PROMPTS / "texts.txt", RING, drafts(4, hard=hard), "desk", 50):
            assert not any(name in request.system + request.prompt for name in RING.classes)
            assert ("ticket number" in request.prompt) == hard


def test_failed_requests_and_copies_are_left_out():
    planned = drafts(3)
    texts = iter([None, RING.texts[planned[1].anchor].upper(), "how is value added tax worked out"])
    llm = ScriptedLLM(lambda _: (text := next(texts)) and {"text": text, "strengths": [5, 1, 2, 3]})
    (outlier,) = synthesize(llm, PROMPTS / "texts.txt", RING, planned, "tickets", 50)
    assert (outlier.category, outlier.shown) == ("refunds", planned[2].shown)


def test_each_outlier_is_rated_against_its_nearest_earlier_ones_in_one_call():
    angles = np.radians([0, 90, 10, 80])
    questions = earlier_neighbours(np.column_stack([np.cos(angles), np.sin(angles)]), 2)
    assert questions == [(1, [0]), (2, [0, 1]), (3, [1, 2])]
    assert len(one_per_pair(questions)) == 5
    replies = iter([{"strengths": [1]}, None, {"strengths": [5, 2]}])
    llm = ScriptedLLM(lambda _: next(replies))
    ratings = rate(llm, PROMPTS / "strengths.txt", list("abcd"), questions, "tickets", 50)
    assert ratings.tolist() == [[1, 0, 1], [3, 1, 5], [3, 2, 2]]
