from straynode.research.report.field import field_tables


def runs(labelling, **aurocs):
    names = {"dataset": "a", "protocol": f"rare, {labelling}", "labelling": labelling}
    return [
        names | {"method": method, "llm": "none", "outliers": "none", "seed": 0, "auroc": auroc}
        for method, auroc in aurocs.items()
    ]


def test_each_cell_has_its_better_script_and_random_labels_stay_out_of_the_mean():
    by_cell, overall = field_tables(
        runs("random", plain_nearest=80, plain_logistic=70, blend=99)
        + runs("mix", plain_nearest=60, plain_logistic=80, gnnsafe=99, blend=97.5)
        + runs("long", plain_nearest=96, plain_logistic=70, blend=92)
        + runs("easy", plain_nearest=100, blend=97)
    )
    assert [row[4] for row in by_cell.rows] == [
        "plain_nearest",
        "plain_logistic",
        "plain_nearest",
        "plain_nearest",
    ]
    assert [row[6] and row[6].value for row in by_cell.rows] == [0.05, 0.125, 2, None]
    ((method, cells, ratio, behind),) = overall.rows
    assert (method, cells, ratio.value, behind) == ("blend", 3, 0.5, 1)


def test_a_table_with_no_rows_is_left_out():
    assert field_tables(runs("mix", blend=90, gnnsafe=80)) == []
    assert [table.name for table in field_tables(runs("random", blend=90, plain_nearest=80))] == [
        "detection-scripts"
    ]
