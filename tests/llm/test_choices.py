import numpy as np
import pytest
from scipy.special import log_softmax

from straynode.llm.choices import choice_in, weigh, without_leaning
from straynode.llm.request import ODDS
from straynode.llm.schemas import fixed_list, record

OPTION = {"type": "string", "enum": ["a", "b"]}


def test_a_question_is_closed_if_its_reply_opens_with_a_choice_of_strings():
    nested = record(guesses=fixed_list(record(name=OPTION, sure=OPTION), 3))
    assert choice_in(nested, str).scored[1] == '{"guesses": [{"name": "b",'
    assert choice_in(record(name=OPTION), str).openings == ['{"name": "a"', '{"name": "b"']
    for schema in (
        record(reason={"type": "string"}, name=OPTION),
        record(names={"type": "array", "items": OPTION}),
        record(strength={"type": "integer", "enum": [1, 2]}),
    ):
        assert choice_in(schema, str) is None


def test_options_share_the_probability_where_they_part_whatever_their_length():
    asked = []

    def logits_after(tokens):
        asked.append(tokens)
        return np.log([1, 3, 1, 50])

    weights = weigh([[3, 0, 2, 2, 2], [3, 1, 2, 0], [3, 1, 2, 2]], logits_after)
    assert np.exp(weights) == pytest.approx([1 / 4, 3 / 8, 3 / 8])
    assert asked == [[3], [3, 1, 2]]


@pytest.mark.parametrize(
    ("leaning", "shares", "gain"),
    [([7, 0, 0, -3], [0.25] * 4, 0.4), ([0] * 4, [0.7, 0.1, 0.1, 0.1], -0.01)],
)
def test_a_leaning_is_cut_back_and_a_true_imbalance_is_kept(leaning, shares, gain):
    rng = np.random.default_rng(0)
    labels = rng.choice(4, 400, p=shares)
    odds = log_softmax(4 * np.eye(4)[labels] + rng.normal(size=(400, 4)) + leaning, axis=1)
    *found, missing, hosted = without_leaning([*({ODDS: row} for row in odds), None, {}])
    assert np.mean(np.argmax(found, axis=1) == labels) > np.mean(odds.argmax(1) == labels) + gain
    assert missing is hosted is None
    assert without_leaning([{ODDS: odds[0]}])[0] == pytest.approx(np.exp(odds[0]))
