"""From the command line to a config, with no workflow run."""

from pathlib import Path

import pytest

from straynode.cli import detect, options, score
from straynode.detect.lookup import load_detector
from straynode.errors import InputError, StraynodeError
from straynode.graph.tables import read_graph
from straynode.llm.ledger import Ledger


@pytest.fixture(autouse=True)
def in_a_folder_with_nodes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("nodes.csv").touch()


def config(settings, *arguments):
    Path("my.yaml").write_text(settings)
    line = ["nodes.csv", "--out", "out", "--configfile", "my.yaml", *arguments]
    return detect._config(detect._parser().parse_args(line))


def test_only_the_command_line_chooses_an_llm():
    assert config("flag: {llm: local}")["flag"]["llm"] is None
    assert config("flag: {llm: local}", "--llm", "local-small")["flag"]["llm"] == "local-small"
    with pytest.raises(InputError, match="config key llms"):
        config("llms: 3", "--llm", "local")


def test_the_cap_is_named_as_its_option():
    with pytest.raises(StraynodeError, match="raise --budget-usd"), options.named_as_options():
        Ledger(Path("ledger"), 0, "stage", "model").reserve([1.0])


def test_a_missing_column_names_its_option():
    Path("nodes.csv").write_text("key,text,label\n1,one,a\n")
    with pytest.raises(StraynodeError, match=r"with --id-column$"), options.named_as_options():
        read_graph(Path("nodes.csv"), None)


def test_the_exact_copy_of_a_table_of_flags_replaces_no_input():
    Path("new.parquet").write_text("mine")
    with pytest.raises(InputError, match=r"new\.parquet is an input"):
        score.main(["detector", "new.parquet", "--out", "new.csv"])


def test_a_missing_plug_in_is_named():
    with pytest.raises(InputError, match="needs the module 'left_behind'"):
        load_detector("left_behind")
