from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.scripted_llm import ScriptedLLM

from straynode.graph.model import Graph, undirected
from straynode.llm.spec import LLMSpec
from straynode.outliers.selection import OFF_CATEGORY, whole_sentences
from straynode.outliers.spec import SCALE
from straynode.outliers.strengths import earlier_neighbours, one_per_pair, rate
from straynode.outliers.synthesis import Writer, draft_outliers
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
WRITER = Writer(PROMPTS / "texts.txt", RING, RING.classes, "tickets", 50)
TOPICS = ["tax", "refunds", "privacy", "billing", "login", "desk"]


def embed(texts):
    counts = np.array([[text.lower().count(topic) for topic in TOPICS] for text in texts], float)
    return counts / np.linalg.norm(counts, axis=1, keepdims=True).clip(1)


def requests(planned, writer=WRITER):
    return [writer.request(draft, index) for index, draft in enumerate(planned)]


def replying(*texts, hosted=True):
    """Each text's first word is its subject."""
    replies = (text and {"subject": text.split()[0], "text": text} for text in texts)
    llm = ScriptedLLM(lambda _: next(replies))
    llm.spec = llm.spec if hosted else LLMSpec(model="local")
    return llm


def drafts(count, seed=0, hard=True):
    options = {"count": count, "subgraph_size": 3, "hard": hard, "seed": seed}
    return draft_outliers(RING, np.arange(8), CATEGORIES, **options)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(1, 12), st.integers(0, 99))
def test_more_outliers_extend_the_same_requests_from_anchors_and_their_two_hops(count, seed):
    few, many = drafts(count, seed), drafts(count + 5, seed)
    assert requests(few) == requests(many)[:count]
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
        for request in requests(drafts(4, hard=hard)):
            assert not any(name in request.system + request.prompt for name in RING.classes)
            assert ("ticket number" in request.prompt) == hard


def test_failed_requests_and_copies_of_nodes_or_of_outliers_are_left_out():
    planned, text = drafts(7), "when do refunds come back"
    copy = RING.texts[planned[1].anchor].upper()
    llm = replying(None, copy, text, None, None, None, text)
    (outlier,), faults = WRITER.write(llm, embed, planned)
    assert (outlier.category, outlier.shown, faults) == ("refunds", planned[2].shown, {})


def test_a_local_model_is_asked_again_only_for_faulty_texts_and_the_best_is_kept():
    prose = replace(RING, texts=[f"{text}." for text in RING.texts])
    writer = replace(WRITER, graph=prose, rates=False)
    first = ["Tax is due. And then", "My login fails.", "Refunds were promised by", "Tax privacy?"]
    second = ["Privacy of my login or login.", "Late refunds.", "Whose privacy is it?"]
    llm = replying(*first, *second, "The desk is shut.", hosted=False)
    outliers, faults = writer.write(llm, embed, drafts(4))
    assert [outlier.text for outlier in outliers] == ["Tax is due.", *second[1:]]
    assert not faults
    assert ["ticket number" in asked.prompt for asked in llm.requests] == [True] * 4 + [False] * 4
    assert not any("strengths" in asked.schema["properties"] for asked in llm.requests)
    assert outliers[-1].shown == drafts(4)[-1].shown


def test_a_server_is_asked_again_only_with_tries_and_is_then_told_the_subject_to_avoid():
    assert WRITER.write(replying("Login fails"), embed, drafts(1))[1] == {OFF_CATEGORY: 1}
    llm = replying("Login fails", "Tax is due")
    assert WRITER.write(llm, embed, drafts(1), tries=2)[0][0].text == "Tax is due"
    assert 'than "Login"' in llm.requests[1].prompt


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ('It says "stop." Then it', 'It says "stop."'),
        ("It sorts lists. See e.g. the", "It sorts lists."),
        ("It is positive or...", None),
        ("Hi. Nearly all of this text is one unfinished", None),
        ("\u5b8c\u4e86\u3002\u7136", "\u5b8c\u4e86\u3002"),
    ],
)
def test_a_text_is_cut_back_to_its_last_sentence(text, kept):
    assert whole_sentences(text) == kept


def test_both_prompts_define_the_same_scale():
    llm = ScriptedLLM(lambda _: None)
    rate(llm, PROMPTS / "strengths.txt", ["a", "b"], [(1, [0])], "tickets", 50)
    assert all(SCALE in request.system for request in [*llm.requests, *requests(drafts(1))])


def test_each_outlier_is_rated_against_its_nearest_earlier_ones_in_one_call():
    angles = np.radians([0, 90, 10, 80])
    questions = earlier_neighbours(np.column_stack([np.cos(angles), np.sin(angles)]), 2)
    assert questions == [(1, [0]), (2, [0, 1]), (3, [1, 2])]
    assert len(one_per_pair(questions)) == 5
    replies = iter([{"strengths": [1]}, None, {"strengths": [5, 2]}])
    llm = ScriptedLLM(lambda _: next(replies))
    ratings = rate(llm, PROMPTS / "strengths.txt", list("abcd"), questions, "tickets", 50)
    assert ratings.tolist() == [[1, 0, 1], [3, 1, 5], [3, 2, 2]]
