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


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """A new environment's bin/. Its torch is the release in use here, which is at hand."""
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", folder, folder=folder)
    torch = f"torch=={version('torch').partition('+')[0]}"
    run(folder / "bin" / "pip", "install", "--no-compile", torch, folder=folder)
    return folder / "bin"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_detects_scores_and_runs(source, programs, tmp_path, topic_encoder):
    if source == "wheel":
        run(programs / "pip", "wheel", "--no-deps", ROOT, folder=tmp_path)
        (package,) = tmp_path.glob("straynode-*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("not a git checkout")
    run(programs / "pip", "uninstall", "--yes", "straynode", folder=tmp_path)
    run(programs / "pip", "install", "--no-compile", package, folder=tmp_path)
    files = ["nodes.csv", "edges.csv", "new.csv", "links.csv"]
    for name, table in zip(files, tables(), strict=True):
        table.to_csv(tmp_path / name, index=False)

    def straynode(*arguments):
        return run(programs / "straynode", *arguments, folder=tmp_path)

    assert "Flagged" in straynode("detect", *files[:2], "--out", "o", "--encoder", topic_encoder)
    assert "of 40 new nodes" in straynode("score", "o", *files[2:], "--out", "flags.csv")
    data = {"nodes": "nodes.csv", "edges": "edges.csv", "label_column": "truth", "known": KNOWN}
    config = {"datasets": {"mine": data}, "encoder": {"model": topic_encoder}, "cache": "o/cache"}
    config["detection"] = {"datasets": ["mine"], "methods": ["energy"]}
    (tmp_path / "my.yaml").write_text(yaml.safe_dump(config))
    straynode("run", "--cores", "1", "--configfile", "my.yaml")
    assert "energy" in (tmp_path / "results" / "detection.tsv").read_text()
    assert "synthesize_outliers" in straynode("run", "--dry-run")
