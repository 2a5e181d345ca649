import pytest


@pytest.fixture(scope="session")
def topic_encoder(tmp_path_factory):
    """The folder of a tiny encoder that knows the words of `support.graphs.planted_graph`."""
    from support.graphs import planted_graph
    from support.models import save_tiny_model

    return str(save_tiny_model(tmp_path_factory.mktemp("encoder"), planted_graph()[0].texts))
