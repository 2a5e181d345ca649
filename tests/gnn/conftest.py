import pytest


@pytest.fixture
def dgl(monkeypatch):
    monkeypatch.setenv("DGLBACKEND", "pytorch")
    return pytest.importorskip("dgl")


@pytest.fixture(params=["gcn", "mlp", "sage", "gat"])
def backbone(request):
    if request.param in ("sage", "gat"):
        request.getfixturevalue("dgl")
    return request.param
