import shutil

import pytest
from support.review import EDGES, NODES

from straynode import Detector, Project


@pytest.fixture(scope="session")
def detected(tmp_path_factory, topic_encoder):
    folder = tmp_path_factory.mktemp("detected")
    Detector(encoder=topic_encoder).fit(NODES, EDGES).save(folder / "detector")
    return folder


@pytest.fixture
def folder(detected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(detected, tmp_path / "my review")


@pytest.fixture
def project(folder):
    return Project(folder)
