from types import SimpleNamespace

import pandas as pd
import pytest

from straynode.errors import InputError
from straynode.graph.convert import to_graph
from straynode.graph.spec import TableOptions

CLASSES = ["bug", "idea"] * 3


def read(labels, **options):
    frame = pd.DataFrame({"id": range(len(labels)), "text": "t", "label": labels})
    graph, checks = to_graph(frame, options=TableOptions(**options))
    return graph.classes, " ".join(checks["notes"])


@pytest.mark.parametrize(
    "value", ["NA", "N/A", "NULL", "nan", "None", "-", "--", "—", "-1", "-1.0", "Unknown", "???"]
)
def test_the_only_way_to_say_no_label_says_it(value):
    classes, notes = read([*CLASSES, value, value])
    assert classes == ["bug", "idea"]
    assert f"Took {value!r} to mean no label, on 2 nodes" in notes
    assert value in read([*CLASSES, value], keep_labels=[value])[0]


def test_what_programs_write_for_missing_is_missing_beside_blanks_too():
    assert read(["1", "1.0", "", "NULL", "\\N", "nan", "#N/A", "<NA>"])[0] == ["1"]
    assert read(["1.1", "1.10", "01", "1"])[0] == ["01", "1", "1.1", "1.10"]


@pytest.mark.parametrize(
    ("value", "others"),
    [
        ("-", [*CLASSES, ""]),
        ("unknown", [*CLASSES, "NULL"]),
        ("NA", ["EMEA", "APAC"]),
        ("None", ["Low", "High"]),
        ("-1", ["0", "1"]),
        ("-1", ["-2", "2"]),
        ("-", ["+"]),
    ],
)
def test_a_value_that_may_be_a_class_is_for_the_user_to_settle(value, others):
    with pytest.raises(InputError, match=f"{value!r}, on 1 node.*`missing_labels`.*`keep_labels`"):
        read([*others, value])
    assert value not in read([*others, value], missing_labels=[value])[0]
    assert value in read([*others, value], keep_labels=[value])[0]


def test_two_candidates_are_not_both_assumed_missing():
    with pytest.raises(InputError, match="'None'"):
        read([*CLASSES, "None", "TBD"])


def test_any_label_can_be_declared_missing():
    assert read([*CLASSES, "Inbox"], missing_labels=["inbox"])[0] == ["bug", "idea"]


def test_the_named_classes_of_a_graph_object_are_meant():
    graph = SimpleNamespace(edge_index=[[], []], texts=["a", "b", "c"], y=[0, 1, -1])
    assert to_graph(graph, classes=["NA", "null"])[0].classes == ["NA", "null"]


def test_a_column_of_names_is_refused():
    with pytest.raises(InputError, match=r"'label' has 9 different values on 10.*`label_column`"):
        read([f"Ticket {number % 9}" for number in range(10)])


def test_one_example_of_each_class_is_no_column_of_names():
    assert read([*"abcdef", *[""] * 20])[0] == [*"abcdef"]
    assert read([*"abcdef"], keep_labels=[*"abc"])[0] == [*"abcdef"]


def test_only_a_label_column_that_was_named_must_be_there():
    frame = pd.DataFrame({"id": [1, 2], "text": "t"})
    graph, checks = to_graph(frame)
    assert (graph.labels.tolist(), graph.classes) == ([-1, -1], [])
    assert "no column 'label'" in checks["notes"][0]
    with pytest.raises(InputError, match="no column 'kind'"):
        to_graph(frame, options=TableOptions(label_column="kind"))


def test_a_column_of_names_can_be_left_unread():
    assert read([f"Ticket {number}" for number in range(10)], label_column="") == ([], "")
