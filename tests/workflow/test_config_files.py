from pathlib import Path

import pytest

from straynode.cli import run
from straynode.errors import InputError
from straynode.workflow.config_files import parse_yaml


@pytest.mark.parametrize(
    ("text", "more", "cause"),
    [
        (b"budget_usd: 1\nbudget_usd: 9", [], "my.yaml, line 2: .* 'budget_usd' is given twice$"),
        (b"gnn: {hidden: 1, 'hidden': 2}", [], "'hidden' is given twice$"),
        (b"gnn: [1\nb: 2", [], "line 2: not valid YAML: .* but got ':'$"),
        (b"a: caf\xe9 ", [], "not valid YAML: [^<]*$"),
        (b"# nothing", [], "is empty"),
        (b"{}", ["--config", "gnn.hidden=8"], "write --config 'gnn={hidden: 8}'$"),
    ],
)
def test_a_bad_config_is_one_line_before_snakemake_starts(text, more, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr("os.execv")
    Path("my.yaml").write_bytes(text)
    with pytest.raises(InputError, match=cause):
        run.main(["table2", "-n", "-c1", "--configfile", "my.yaml", *more])


def test_a_merged_key_may_be_overridden():
    assert parse_yaml("a: &a {x: 1, y: 2}\nb: {<<: *a, x: 3}", "text")["b"] == {"x": 3, "y": 2}
