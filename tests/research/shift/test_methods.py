import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.special import log_softmax
from support.graphs import planted_graph
from support.scripted_llm import ScriptedLLM
from transformers import AutoTokenizer

from straynode.encode.words import word2vec
from straynode.errors import InputError
from straynode.graph.model import adjacency
from straynode.llm.request import ODDS
from straynode.llm.spec import LLMSpec
from straynode.research.shift.adaptation import adapt
from straynode.research.shift.annotators import Annotator, soft_weights
from straynode.research.shift.classifier import feed_of, train_classifier
from straynode.research.shift.instructglm import GraphLanguageModel, tune_and_predict
from straynode.research.shift.instructions import Instructions
from straynode.research.shift.multiview import classify
from straynode.research.shift.multiview_features import multiview_features
from straynode.research.shift.predictors import predict
from straynode.research.shift.questions import Asker, annotate, explain
from straynode.research.shift.selection import Pool, pagerank, post_filter, select
from straynode.research.shift.spec import InstructSpec, QuestionSpec, Shift
from straynode.research.shift.study import corrupted, study
from straynode.research.shift.task import NO_CLASS, ShiftTask
from straynode.research.shifts import split_shift
from straynode.workflow.location import PACKAGE

PROMPTS = {path.stem: path for path in (PACKAGE / "research" / "shift" / "prompts").glob("*.txt")}
GRAPH, FEATURES = planted_graph(per_class=50, classes=4)
TASK = ShiftTask.hiding_labels(GRAPH, split_shift(GRAPH, "concept-degree", 0)[0], seed=0)


def test_pagerank_of_a_star_beside_a_lone_node():
    rank = pagerank(adjacency(np.array([[0, 1], [0, 2]]), 4))
    centre = (1 + 2 * 0.85) / (1 - 0.85**2)
    leaf = 1 + 0.85 * centre / 2
    assert rank / rank[3] == pytest.approx([centre, leaf, leaf, 1], rel=1e-3)


def test_the_post_filter_drops_the_unsure_and_the_common_but_no_whole_class():
    labels = np.array([0, 0, 0, 1, 1, 2])
    assert post_filter(labels, np.array([9, 2, 8, 7, 6, 1]), 1).tolist() == [0, 2, 3, 4, 5]
    assert post_filter(labels, np.ones(6), 1).tolist() == [0, 1, 3, 4, 5]
    assert post_filter(labels, np.ones(6), 5).tolist() == [0, 3, 5]


def test_self_training_weights_fall_below_the_mean_confidence():
    assert soft_weights(torch.tensor([0.4, 0.8])).tolist() == pytest.approx([np.exp(-2), 1], 1e-5)


def test_each_selection_favours_what_it_should():
    sureness = np.random.default_rng(0).uniform(0.5, 1, len(GRAPH))
    nodes = TASK.split.ood_test
    pool = Pool(nodes, GRAPH.adjacency, FEATURES, 4, np.column_stack([sureness, 1 - sureness]), 0)
    strategies = ("pagerank", "degree", "density", "featprop", "random", "entropy", "hybrid")
    chosen = {strategy: select(pool, strategy, 8) for strategy in strategies}
    assert all(len(set(picked) & set(nodes)) == 8 for picked in chosen.values())
    for strategy in ("pagerank", "degree"):
        assert GRAPH.degrees[chosen[strategy]].mean() > GRAPH.degrees[nodes].mean() + 2
    assert sureness[chosen["entropy"]].tolist() == np.sort(sureness[nodes])[:8].tolist()
    assert sureness[chosen["hybrid"]].max() < sureness[chosen["entropy"]].max() + 0.1
    assert len(set(GRAPH.labels[chosen["featprop"]])) == 4
    assert len(select(pool, "hybrid", 10_000)) == len(nodes)


def test_better_annotations_make_better_annotators():
    shift = Shift(datasets=["x"], annotators={"llmgnn_per_class": 5, "llmttt_learning_rate": 0.01})
    feed = feed_of(TASK, FEATURES, shift.gcn)
    network = train_classifier(TASK, feed)
    settings = shift.annotators.model_dump()
    annotator = Annotator(TASK, FEATURES, settings, shift.gcn.model_dump(), network.arrays())
    pretrained = network.predict(feed).argmax(1).cpu().numpy()
    rows = list(study(annotator, GRAPH.labels, pretrained, ["featprop"], [0, 1], None))
    for wrong, right in (rows[:2], rows[2:]):
        assert (wrong["annotation_accuracy"], right["annotation_accuracy"]) == (0, 100)
        assert wrong["ood_accuracy_unannotated"] < 60 < 85 < right["ood_accuracy_unannotated"]
    answers = corrupted(GRAPH.labels, np.arange(20), 0.75, 4, seed=0)
    assert sum(answer.label == GRAPH.labels[node] for node, answer in answers.items()) == 15


def test_examples_and_summaries_show_training_labels_only():
    # The whole truth is at hand here, so it is the predictor that holds it back.
    task = replace(TASK, graph=replace(GRAPH, texts=GRAPH.ids))
    llm = ScriptedLLM(lambda asked: {"summary": "gist"} if "summarise" in asked.system else None)
    asker = Asker(llm, PROMPTS, "notes", GRAPH.classes, QuestionSpec().model_dump())
    answers = predict(asker, task, task.test_nodes(10).tolist(), few_shot=True, two_hop=True)
    assert [answer.label for answer in answers] == [NO_CLASS] * 20
    asked = "\n".join(f"{request.system}\n{request.prompt}" for request in llm.requests)
    neighbours = re.findall(r'"n(\d+)", category: "(\w+)"', asked)
    examples = set(
        re.findall(r'"n(\d+)"\nSummary of its neighbours: "gist"\nCategory: "(\w+)"', asked)
    )
    assert len({name for _, name in examples}) == 3
    assert len(neighbours) > 20
    training = {(str(node), GRAPH.classes[GRAPH.labels[node]]) for node in task.split.train}
    assert examples | set(neighbours) <= training


def test_splits_sample_the_same_test_nodes_where_they_can():
    other = replace(TASK, split=replace(TASK.split, ood_test=TASK.split.ood_test[::2]))
    assert set(TASK.test_nodes(10)[10:]) & set(other.split.ood_test) <= set(other.test_nodes(10))
    assert TASK.test_nodes([0, 10]).tolist() == TASK.test_nodes(10)[10:].tolist()


def test_a_local_model_that_always_names_one_class_is_read_by_its_probabilities():
    def leaning(asked):
        node = int(re.search(r'"n(\d+)"', asked.prompt)[1])
        odds = log_softmax(np.eye(4)[GRAPH.labels[node]] * 3 + [6, 0, 0, 0]).tolist()
        return {"categories": GRAPH.classes[:1], "explanation": "So.", ODDS: odds}

    llm = ScriptedLLM(leaning)
    llm.spec = LLMSpec(model="small")
    asker = Asker(llm, PROMPTS, "notes", GRAPH.classes, QuestionSpec().model_dump())
    task, nodes = replace(TASK, graph=replace(GRAPH, texts=GRAPH.ids)), list(range(len(GRAPH)))
    for answers in (
        predict(asker, task, nodes, few_shot=False, two_hop=False),
        annotate(asker, GRAPH.ids),
        explain(asker, GRAPH.ids),
    ):
        assert [answer.label for answer in answers] == GRAPH.labels.tolist()
    assert len(llm.requests) == 3 * len(GRAPH)


@pytest.mark.parametrize(("tie", "gain"), [(0.95, 0.1), (0.5, 0)])
def test_adaptation_uses_a_tie_between_class_and_stratum_and_invents_none(tie, gain):
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=1000)
    side = np.where(rng.random(1000) < tie, labels, 1 - labels)
    evidence = 2 * rng.normal(2 * labels - 1)
    logits = log_softmax(np.column_stack([0 * evidence, evidence]), axis=1)
    strata = np.column_stack([np.ones(1000), side - 0.5])
    adapted = adapt(logits, np.log(np.full((1000, 2), 0.5)), strata)
    before, after = (np.mean(scores.argmax(1) == labels) for scores in (logits, adapted))
    assert after - before == pytest.approx(gain, abs=0.03 if gain else 0)


def test_adaptation_does_not_add_a_drift_that_the_classifier_has_followed():
    rng = np.random.default_rng(0)
    labels = rng.random(1000) < 0.9
    evidence = 2 * rng.normal(2 * labels - 1) + np.log(9)
    logits = log_softmax(np.column_stack([0 * evidence, evidence]), axis=1)
    strata = np.column_stack([np.ones(1000), rng.integers(2, size=1000) - 0.5])
    assert adapt(logits, np.log(np.full((1000, 2), 0.5)), strata) == pytest.approx(np.exp(logits))


def test_multiview_gains_from_adapting_where_texts_and_links_say_little():
    graph, features = planted_graph(per_class=200, classes=4, homophily=0.3)
    rng = np.random.default_rng(0)
    graph = replace(graph, texts=rng.permutation(graph.texts).tolist())
    features = features + rng.normal(scale=0.3, size=features.shape).astype(np.float32)
    task = ShiftTask.hiding_labels(graph, split_shift(graph, "concept-time", 0)[0], seed=0)
    feed = feed_of(task, features, Shift(datasets=["x"]).gcn)
    logits = train_classifier(task, feed).predict(feed).cpu().numpy()
    views, test = multiview_features(graph, features), task.split.ood_test
    gcn, plain, adapted = (
        np.mean(scores[test].argmax(1) == graph.labels[test])
        for scores in (
            logits,
            classify(task, views, logits, adapted=False),
            classify(task, views, logits),
        )
    )
    assert gcn < plain < adapted


def test_word_vectors_from_a_file_are_averaged(tmp_path):
    (path := tmp_path / "vectors.txt").write_text("2 2\nrook 1 0\npawn 0 2\n")
    assert word2vec(["Rook, pawn3 takes", "none"], path).tolist() == [[0.5, 1], [0, 0]]
    path.write_text("rook 1 0\n")
    with pytest.raises(InputError, match="word2vec's format"):
        word2vec(["rook"], path)


@pytest.fixture
def spec(topic_encoder):
    settings = {"epochs": 4, "prompts": 2, "learning_rate": 0.01}
    return InstructSpec(model=topic_encoder, batch_size=8, accumulation=1, **settings).model_dump()


def test_a_prompt_has_node_tokens_up_to_its_length_and_text_cannot_add_one(spec):
    graph = replace(GRAPH, texts=["\x005\x00"] * len(GRAPH))
    tokenizer, hub = AutoTokenizer.from_pretrained(spec["model"]), int(GRAPH.degrees.argmax())
    counts = []
    for limit in (150, 2000):
        sized = spec | {"max_tokens": limit}
        prompt = Instructions(graph, tokenizer, PROMPTS["instruct"], "x", ["a"], sized).question(
            hub
        )
        centre, *near = (-1 - token for token in prompt if token < 0)
        assert len(prompt) <= limit
        assert centre == hub
        assert set(near) <= set(GRAPH.adjacency[[hub]].indices)
        counts.append(len(near))
    assert 0 < counts[0] < counts[1] == GRAPH.degrees[hub]


def test_answers_scored_together_get_the_likelihood_that_each_has_alone(spec):
    model = GraphLanguageModel(spec, FEATURES).float().eval()
    for weight in model.parameters():  # Larger weights make the context matter.
        weight.data = torch.randn(weight.shape, generator=torch.Generator().manual_seed(0)).to(
            weight
        )
    prompt, answers = [5, -3, 9, -8, 4], [[7, 8, 9], [6], [9, 2]]
    alone = [-model.loss([(prompt, answer)]).item() * len(answer) for answer in answers]
    assert model.log_likelihoods(prompt, answers).tolist() == pytest.approx(alone, rel=1e-3)


def test_instruction_tuning_learns_a_class_from_a_node_token_alone(spec, tmp_path):
    (template := tmp_path / "instruct.txt").write_text("Classify\n---\n{{ token(centre) }}")
    nodes, spec = TASK.test_nodes(20), spec | {"link_share": 0}
    predicted, losses = tune_and_predict(TASK, FEATURES, nodes, spec, template, "", GRAPH.classes)
    assert losses[-1] < losses[0] / 3
    assert np.mean(predicted == GRAPH.labels[nodes]) > 0.5  # twice chance
