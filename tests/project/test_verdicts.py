import shutil

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.review import NODES, UNLABELLED, labels, of_class

from straynode import Project
from straynode.errors import InputError
from straynode.project import fits, verdicts
from straynode.project.verdicts import Answer, VerdictError

A, B, C, D = UNLABELLED[:4]


def by_llm(project, answers):
    with project.folder.writing() as (transaction, state):
        rows = [Answer(*pair) for pair in answers.items()]
        return verdicts.record(transaction, state, rows, "llm", "a model")


def test_each_kind_of_verdict_shows_in_the_table(project, folder):
    receipt = project.label({A: "refunds", B: "(Other)", C: "(skip)", D: None})
    assert receipt.recorded == {A: "refunds", B: "(other)", C: "(skip)"}
    assert receipt.new_classes == ["refunds"]
    table = Project(folder).table().set_index("id")
    assert list(table.index) == list(NODES["id"])
    shown = table.loc[[A, B, C, D], ["label", "origin"]].fillna("").to_numpy().tolist()
    assert shown == [["refunds", "reviewer"], ["(other)", "reviewer"], ["", ""], ["", ""]]
    assert set(table.loc[of_class("chess", labelled=True), "origin"]) == {"file"}
    assert table["p_value"].isna().equals(table["label"].notna())
    assert not {A, B, C} & set(project.next(1000)["id"])


def test_refused_verdicts_lose_none_of_the_others(project):
    rows = [
        (A, "chess"),
        ("nobody", "chess"),
        (B, "chess"),
        (B, "baking"),
        (C, "x" * 201),
        (A, "Chess"),
    ]
    with pytest.raises(VerdictError, match=r"'nobody'.*the other 1 is recorded") as error:
        project.label(pd.DataFrame(rows, columns=["id", "label"]))
    assert set(error.value.receipt.refused) == {"nobody", B, C}
    assert {A, B, C} & labels(project).keys() == {A}


def test_a_name_that_is_nearly_an_old_one_is_pointed_out(project):
    receipt = project.label({A: " CHESS", B: "astronomey", C: "other", D: "refunds"})
    assert receipt.recorded[A] == "chess"
    assert receipt.similar == {"astronomey": "astronomy", "other": "(other)"}
    assert "'astronomey' is much like 'astronomy'" in str(receipt)


def test_the_same_verdicts_again_are_no_step(project):
    project.label({A: "chess", B: "(skip)"})
    again = project.label({A: "chess", B: "(skip)", C: "nan", D: "#N/A"})
    assert (again.step, again.unchanged, len(project.history())) == (None, 2, 1)


def test_an_llm_yields_to_people_and_to_the_files(project):
    known = of_class("chess", labelled=True)[0]
    project.label({A: "chess"})
    by_llm(project, {A: "baking", B: "baking", known: "baking"})
    step = project.label({B: "chess"}).step
    assert [labels(project)[id_][0] for id_ in (A, B, known)] == ["chess"] * 3
    project.undo(step)
    assert labels(project)[B] == ("baking", "llm")


def test_an_export_that_comes_back_gives_only_its_edits(project):
    by_llm(project, {A: "baking", B: "baking"})
    table = project.table().set_index("id")
    project.label({B: "chess"})
    corrected = of_class("chess", labelled=True)[0]
    table.loc[[C, corrected], "label"] = "astronomy"
    assert project.label(table).recorded == {C: "astronomy", corrected: "astronomy"}
    assert [labels(project)[id_] for id_ in (A, B)] == [("baking", "llm"), ("chess", "reviewer")]


def test_the_nodes_file_with_more_labels_leaves_the_old_ones_calibrating(project):
    confirmed = of_class("chess", labelled=True)[0]
    more = NODES.assign(label=NODES["label"].mask(NODES["id"] == A, "chess"))
    assert project.label(more).recorded == {A: "chess"}
    assert project.label({confirmed: "chess"}).recorded == {confirmed: "chess"}
    lesson = fits.lesson_of(project.folder.state())
    assert [lesson.graph.ids[node] for node in lesson.picked] == [A]


def test_renaming_and_merging_reach_the_files_labels_and_old_tables(project):
    project.label({A: "chess", B: "games"})
    with pytest.raises(InputError, match="merge"):
        project.rename("chess", "Games")
    with pytest.raises(InputError, match="did you mean 'chess'"):
        project.merge("ches", "games")
    merged = project.merge("chess", "games")
    project.rename("games", "play")
    assert project.label({C: "chess"}).renamed == {"chess": "play"}
    classes = project.classes().set_index("class")
    assert list(classes.index) == ["astronomy", "baking", "play"]
    assert classes.loc["play", "labelled"] == len(of_class("chess", labelled=True)) + 3
    assert "play" in set(project.predict(["pawn rook gambit bishop"])["predicted_class"])
    project.undo(merged)
    assert [labels(project)[id_][0] for id_ in (A, B, C)] == ["chess", "play", "play"]


def test_two_classes_can_swap_names(project):
    for old, new in [("chess", "spare"), ("baking", "chess"), ("spare", "baking")]:
        project.rename(old, new)
    project.label({A: "chess"})
    found = labels(project)
    assert found[of_class("chess", labelled=True)[0]][0] == "baking"
    assert found[of_class("baking", labelled=True)[0]][0] == found[A][0] == "chess"


def test_undo_walks_back_and_refuses_what_is_no_step(project):
    project.label({A: "chess"})
    project.label({A: "baking", B: "(skip)"})
    project.retract(A)
    assert A not in labels(project)
    for expected in ("baking", "chess"):
        project.undo()
        assert labels(project)[A][0] == expected
    assert project.history()["undone"].tolist() == [False, True, True]
    for step, cause in [(2, "undone already"), (99, "not in the history")]:
        with pytest.raises(InputError, match=cause):
            project.undo(1, step)
    project.undo()
    with pytest.raises(InputError, match="nothing to undo"):
        project.undo()
    assert not project.is_stale


NAMES = st.sampled_from(["chess", "baking", "x", "y", "(other)", "(skip)"])
STEPS = st.one_of(
    st.tuples(st.just("label"), st.dictionaries(st.sampled_from(list(NODES["id"][:8])), NAMES)),
    st.tuples(st.sampled_from(["rename", "merge"]), NAMES, NAMES),
    st.tuples(st.just("retract"), st.sampled_from(list(NODES["id"][:8]))),
)


@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(st.lists(STEPS, max_size=8))
def test_undoing_any_steps_passes_back_through_each_state(detected, tmp_path_factory, steps):
    project = Project(shutil.copytree(detected, tmp_path_factory.mktemp("steps") / "review"))
    states = []
    for name, *arguments in steps:
        before = project.folder.state()
        try:
            getattr(project, name)(*arguments)
        except InputError:
            assert project.folder.state() is before
        if project.folder.state() is not before:
            states.append(before)
    for expected in reversed(states):
        project.undo()
        found = project.folder.state()
        assert found.classes == expected.classes
        assert found.labels.tolist() == expected.labels.tolist()
        assert found.origins.tolist() == expected.origins.tolist()


def test_a_named_reviewer_undoes_only_their_own_last_step(folder):
    ada, bob = Project(folder, author="Ada"), Project(folder, author="Bob")
    ada.label({A: "chess"})
    bob.label({B: "chess"})
    ada.undo()
    assert {A, B} & labels(bob).keys() == {B}
    with pytest.raises(InputError, match="nothing to undo"):
        ada.undo()


def test_skip_needs_no_brackets(project):
    receipt = project.label({A: "Skip"})
    assert (receipt.recorded, receipt.new_classes) == ({A: "(skip)"}, [])
