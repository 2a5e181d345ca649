import pytest

from straynode.research.report.comparison import compare, comparison_tables


def runs(dataset, method, aurocs, outliers="none", accuracy=80):
    names = {
        "dataset": dataset,
        "protocol": "rare",
        "labelling": "random",
        "method": method,
        "llm": "none",
    }
    return [
        names
        | {"outliers": outliers, "seed": seed, "auroc": auroc}
        | {"fpr95": 100 - auroc, "id_accuracy": accuracy}
        for seed, auroc in enumerate(aurocs)
    ]


def test_the_rival_is_the_best_published_method_without_real_outliers():
    (found,) = compare(
        runs("a", "energy", [70, 70], accuracy=77)
        + runs("a", "nodesafe", [78, 82])
        + runs("a", "gnnsafe++", [99, 99], "exposure")
        + runs("a", "blend", [89, 91])[::-1]
    )
    assert found.rival[0]["method"] == "nodesafe"
    assert found.plain[0]["id_accuracy"] == 77
    assert found.error_ratio == pytest.approx(0.5)
    assert str(found.difference("auroc")) == "10.0 ± 1.0"  # 11 and 9
    assert str(found.difference("fpr95")) == "-10.0 ± 1.0"


def test_ratios_are_averaged_geometrically_over_the_data_sets_that_define_one():
    cells = {"a": (80, 90), "b": (92, 99), "faultless rival": (100, 99)}
    everything = [
        run
        for dataset, (rival, ours) in cells.items()
        for run in runs(dataset, "msp", [rival]) + runs(dataset, "mine", [ours])
    ]
    by_cell, by_regime = comparison_tables(everything)
    assert [row[4] and row[4].value for row in by_cell.rows] == [0.5, 0.125, None]
    ((method, regime, datasets, ratio),) = by_regime.rows
    assert (method, regime, datasets, ratio.value) == ("mine", "rare", 2, 0.25)


def test_there_is_no_comparison_without_both_kinds_of_method():
    assert comparison_tables(runs("a", "blend", [90]) + runs("b", "msp", [80])) == []
