import numpy as np
import pytest
from support.scripted_llm import ScriptedLLM

from straynode.errors import StraynodeError
from straynode.outliers.categories import ROUNDS, name_categories
from straynode.workflow.location import PACKAGE

PROMPT = PACKAGE / "outliers/prompts/categories.txt"
SYNONYMS = {"sign-in": "login"}


def embed(names):
    meanings = [SYNONYMS.get(name, name) for name in names]
    return np.eye(len(names))[[meanings.index(meaning) for meaning in meanings]]


def ask(llm):
    return name_categories(llm, PROMPT, embed, ["billing", "login"], "tickets", count=2, hard=True)


def test_duplicates_and_restatements_are_dropped_and_asked_for_again():
    replies = iter([["Refunds", "Billing disputes"], ["refund", "Sign-in"], ["Tax", "Extra"]])
    llm = ScriptedLLM(lambda _: {"categories": next(replies, ["Privacy", "Outages"])})
    kept, dropped = ask(llm)
    assert kept == [["Refunds", "Tax"], ["Privacy", "Outages"]]
    assert [(row["name"], row["repeats"]) for row in dropped] == [
        ("Billing disputes", "billing"),
        ("refund", "Refunds"),
        ("Sign-in", "login"),
    ]
    assert len(llm.requests) == 4


def test_an_llm_that_names_nothing_new_fails_after_a_bounded_number_of_rounds():
    llm = ScriptedLLM(lambda _: {"categories": ["billing", "??"]})
    with pytest.raises(StraynodeError, match="no category outside"):
        ask(llm)
    assert len({request.sample for request in llm.requests}) == 2 * ROUNDS
