"""The package as users get it: installed outside the checkout, with nothing else to lean on."""

import os
import subprocess
import sys
from importlib.metadata import version

import pytest
import yaml
from support.graphs import KNOWN
from support.own_graph import tables
from support.project import ROOT

pytestmark = pytest.mark.slow


def run(*command, folder):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_plain_install_detects_and_an_extra_adds_the_rest(source, tmp_path, topic_encoder):
    run(sys.executable, "-m", "venv", "environment", folder=tmp_path)
    programs = tmp_path / "environment" / "bin"
    if source == "wheel":
        run(programs / "pip", "wheel", "--no-deps", ROOT, folder=tmp_path)
        (package,) = (wheel.as_uri() for wheel in tmp_path.glob("straynode-*.whl"))
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("not a git checkout")
    install = [programs / "pip", "install", "--no-compile"]
    run(*install, package, folder=tmp_path)
    assert not list(programs.parent.glob("lib/*/site-packages/torch"))
    files = ["nodes.csv", "edges.csv", "new.csv", "links.csv"]
    for name, table in zip(files, tables(), strict=True):
        table.to_csv(tmp_path / name, index=False)

    def straynode(*arguments):
        return run(programs / "straynode", *arguments, folder=tmp_path)

    assert "Flagged" in straynode("detect", *files[:2], "--out", "o")
    assert "of 40 new nodes" in straynode("score", "o", *files[2:], "--out", "flags.csv")
    torch = f"torch=={version('torch').partition('+')[0]}"  # the release that is at hand
    run(*install, f"straynode[torch] @ {package}", torch, folder=tmp_path)
    data = {"nodes": "nodes.csv", "edges": "edges.csv", "label_column": "truth", "known": KNOWN}
    config = {"datasets": {"mine": data}, "encoder": {"model": topic_encoder}, "cache": "o/cache"}
    config["detection"] = {"datasets": ["mine"], "methods": ["energy"]}
    (tmp_path / "my.yaml").write_text(yaml.safe_dump(config))
    straynode("run", "--cores", "1", "--configfile", "my.yaml")
    assert "energy" in (tmp_path / "results" / "detection.tsv").read_text()
    assert "synthesize_outliers" in straynode("run", "--dry-run")
