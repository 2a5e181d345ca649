import pytest

from straynode.errors import InputError
from straynode.graph.classes import known_class_indices

CLASSES = ["a", "b", "c", "d"]


def test_indices_follow_the_order_of_the_choice():
    assert known_class_indices(CLASSES, ["c", "a"], "b") == [2, 0]


@pytest.mark.parametrize(
    ("known", "exposure", "cause"),
    [
        (["a", "z"], None, "'z' is not in the data, which has 'a', 'b', 'c', 'd'"),
        (["a", "b"], "z", "'z' is not in the data"),
        (["a", "a"], None, "named twice"),
        (["a", "b"], "b", "named twice"),
        (["a"], None, "at least two"),
        (CLASSES, None, "no class is held out"),
        (["a", "b", "c"], "d", "no class is held out"),
    ],
)
def test_a_bad_choice(known, exposure, cause):
    with pytest.raises(InputError, match=cause):
        known_class_indices(CLASSES, known, exposure)


def test_a_class_in_another_case_is_suggested():
    with pytest.raises(InputError, match="did you mean 'VPN'"):
        known_class_indices(["Billing", "VPN", "Login"], ["vpn", "Login"])
