"""A project that an earlier commit saved opens whole."""

import shutil

import pandas as pd
import pytest
from support.field import assert_same
from support.format_2 import ADDED, NEW, SAID, SAVED, VERDICTS
from support.review import labels

from straynode import Project, files


@pytest.mark.parametrize("mapped_from", [1, files.MAPPED_FROM], ids=["as if large", "small"])
def test_it_says_what_it_said_without_a_refit_and_goes_on(tmp_path, monkeypatch, mapped_from):
    monkeypatch.setattr(files, "MAPPED_FROM", mapped_from)
    project = Project(shutil.copytree(SAVED / "project", tmp_path / "project"))
    assert not project.is_stale
    assert {id_: labels(project)[id_][0] for id_ in VERDICTS} == VERDICTS
    assert set(ADDED["id"]) <= set(project.table()["id"])
    said = pd.concat([project.table(), project.predict(NEW)])[SAID]
    assert_same(said, pd.read_csv(SAVED / "said.csv").astype(said.dtypes))
    project.label(dict.fromkeys(project.next(2)["id"], "chess"))
    assert (Project(tmp_path / "project").table()["origin"] == "reviewer").sum() == len(
        VERDICTS
    ) + 2
