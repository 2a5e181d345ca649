"""Imports run one way, planning loads nothing heavy, and the docs draw every stage."""

import ast
import runpy
import subprocess
import sys

from support.project import ROOT

LIBRARY = ROOT / "src" / "straynode"
LAYERS = [
    {"errors", "files", "fingerprint", "hardware", "hub", "privacy", "progress", "threads"}
    | {"extras", "validation"},
    {"graph", "store", "text", "report"},
    {"llm", "encode", "gnn"},
    {"outliers", "detect"},
    {"research", "project"},
    {"config"},
    {"workflow"},
    {"api"},
    {"cli"},
    {"__init__", "__main__"},
]
LAYER = {name: depth for depth, names in enumerate(LAYERS) for name in names}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_a_package_imports_only_from_the_layers_below_it():
    wrong = []
    for path in LIBRARY.rglob("*.py"):
        package = path.relative_to(LIBRARY).parts[0].removesuffix(".py")
        for top, *rest in imported(path):
            if top == "snakemake" and package != "cli":
                wrong.append(f"{path} imports snakemake")
            foreign = top == "straynode" and rest[0] != package
            if foreign and LAYER[rest[0]] >= max(1, LAYER[package]):
                wrong.append(f"{path} imports {rest[0]}")
    assert not wrong, "\n".join(wrong)


def test_planning_the_example_loads_no_heavy_library(tmp_path):
    program = """
import sys, snakemake.cli
sys.modules.pop("pandas", None)  # Snakemake's Slurm plug-in loads it.
from straynode.cli.working_directory import config_settings, load_workflow
workflow = load_workflow(config_settings([]))
workflow.wiring.check(*workflow.publications.values())
print(sorted({"torch", "transformers", "pandas", "sklearn", "scipy"} & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert done.stdout.strip() == b"[]", done.stderr


def test_opening_a_project_or_a_detector_loads_no_torch():
    program = "import sys; from straynode import Detector, Project; print('torch' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True)
    assert done.stdout.strip() == b"False", done.stderr


def test_the_commands_on_a_project_start_without_the_libraries_of_a_fit():
    program = """
import sys, straynode.project.project, straynode.project.report.queue
print({"sklearn", "scipy.stats", "matplotlib"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True)
    assert done.stdout.strip() == b"set()", done.stderr


def test_the_architecture_page_draws_the_rules_as_they_are():
    drawn = runpy.run_path(ROOT / "docs" / "draw_rules.py")["page"]()
    assert (ROOT / "docs" / "architecture.md").read_text() == drawn, "run docs/draw_rules.py"
    stages = {path.stem for path in (ROOT / "scripts").glob("*.py")} - {"run_job"}
    assert all(stage in drawn for stage in stages if not stage.startswith("publish_"))
