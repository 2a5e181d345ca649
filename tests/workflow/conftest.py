import pytest
from support.llm_server import LLMServer
from support.models import save_tiny_model
from support.operations import lighten
from support.project import Project, write_graph


@pytest.fixture(scope="session")
def server():
    with LLMServer() as running:
        yield running


@pytest.fixture(scope="session")
def finished(tmp_path_factory, server):
    """A project after one whole run of LLMGuard and two baselines. Tests work on copies."""
    folder = tmp_path_factory.mktemp("finished")
    model = str(save_tiny_model(tmp_path_factory.mktemp("model"), write_graph(folder)))
    tickets = {"nodes": "nodes.csv", "edges": "edges.csv", "domain": "support tickets"}
    config = {
        "datasets": {"tickets": tickets | {"known": ["billing", "login"]}},
        "llms": {"lab": {"provider": "openai-compatible", "base_url": server.url, "model": "m"}},
        "encoder": {"model": model},
        "gnn": {"epochs": 30},
        "outliers": {"limit": 8, "tuning": {"model": model}},
        "detection": {
            "datasets": ["tickets"],
            "llms": ["lab"],
            "methods": ["energy", "gnnsafe", "llmguard"],
        },
    }
    project = Project.create(folder, config)
    project.run()
    return project


@pytest.fixture
def project(finished, tmp_path):
    """A copy in another folder, so every test also shows that moving a project reruns nothing."""
    return finished.copy(tmp_path / "it's {moved}")


@pytest.fixture
def own_server():
    with LLMServer() as running:
        yield running


@pytest.fixture
def light(project, own_server):
    return lighten(project, own_server.url)


@pytest.fixture(scope="session")
def clean(finished, tmp_path_factory):
    """The rows and the number of calls of a run that nothing disturbed."""
    with LLMServer() as server:
        project = lighten(finished.copy(tmp_path_factory.mktemp("clean") / "copy"), server.url)
        project.run()
        return project.rows(), len(server.requests)
