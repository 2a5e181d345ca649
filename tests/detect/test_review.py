from dataclasses import replace

import numpy as np
import pandas as pd
from support.own_graph import NEAREST_MEAN, partly_labelled

from straynode.detect.crossfit import judge_unlabelled
from straynode.detect.folds import deal_folds
from straynode.detect.review import Review, review, review_again
from straynode.detect.spec import Rate

GRAPH, FEATURES, TRUTH = partly_labelled()
VERDICTS = judge_unlabelled(
    NEAREST_MEAN, NEAREST_MEAN.task(GRAPH, FEATURES), deal_folds(GRAPH.labels, 0)
)


def test_the_queue_is_ranked_and_explains_each_flag(tmp_path):
    queue = review(GRAPH, FEATURES, VERDICTS, Rate(), 0).named({1: "reefs"})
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


def test_saved_groups_give_the_same_queue_again_even_in_format_1():
    queue = review(GRAPH, FEATURES, VERDICTS, Rate(), 0).named({1: "reefs"})
    for groups in (queue.groups, [replace(group, members=[]) for group in queue.groups]):
        again = review_again(GRAPH, FEATURES, VERDICTS, Rate(), 0, groups)
        pd.testing.assert_frame_equal(again.flags, queue.flags)
