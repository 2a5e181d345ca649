import numpy as np
import pandas as pd
from support.own_graph import NEAREST_MEAN, partly_labelled

from straynode.detect.fitting import fit_detector
from straynode.detect.spec import Rate
from straynode.project.detector.review import Review, flagged_among, group_nodes, review

GRAPH, FEATURES, TRUTH = partly_labelled()
FITTED = fit_detector(NEAREST_MEAN, NEAREST_MEAN.task(GRAPH, FEATURES))
GROUPS = group_nodes(GRAPH, FEATURES, FITTED, Rate())


def test_the_queue_is_ranked_and_explains_each_flag(tmp_path):
    queue = review(GRAPH, FEATURES, FITTED, Rate(), GROUPS).named({1: "reefs"})
    flags = queue.flags
    assert flags["p_value"].is_monotonic_increasing
    for column in ("signal", "nearest_3"):
        assert flags[column].notna().equals(flags["flagged"])
    assert (flags["group_name"] == "reefs").sum() == queue.groups[0].size
    top, labelled = flags.iloc[0], np.flatnonzero(GRAPH.labels >= 0)
    nearest = labelled[np.argsort(-FEATURES[labelled] @ FEATURES[GRAPH.ids.index(top["id"])])[:3]]
    assert [top[f"nearest_{rank}"] for rank in (1, 2, 3)] == [GRAPH.ids[node] for node in nearest]
    assert top["nearest_classes"] == "; ".join(TRUTH[nearest])
    queue.save(tmp_path)
    pd.testing.assert_frame_equal(Review.load(tmp_path).flags, flags)


def test_a_named_group_keeps_its_number_and_name_in_the_next_fit():
    queue = review(GRAPH, FEATURES, FITTED, Rate(), GROUPS).named({1: "reefs"})
    groups = group_nodes(GRAPH, FEATURES, FITTED, Rate(), queue.groups)
    pd.testing.assert_frame_equal(
        review(GRAPH, FEATURES, FITTED, Rate(), groups).flags, queue.flags
    )


def test_copies_count_once_towards_a_false_discovery_rate():
    rows = pd.DataFrame({"p_value": [0.09, *[0.9] * 4, np.nan], "place": [0, 1, 2, 3, 4, -1]})
    burst = rows.iloc[[0] * 100 + [1, 2, 3, 4, 5]]
    assert not flagged_among(burst, Rate(fdr=0.1)).any()
    assert flagged_among(burst, Rate(false_alarm_rate=0.1)).tolist() == [True] * 100 + [False] * 5
