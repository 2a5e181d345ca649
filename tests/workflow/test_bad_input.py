import pytest
from support.project import Project, write_graph

TICKETS = {"nodes": "nodes.csv", "edges": "edges.csv", "known": ["billing", "login"]}
DETECTION = {"datasets": ["tickets"], "methods": ["energy"]}
HOSTED = {
    "llms": {"claude": {"provider": "anthropic", "model": "claude-haiku-5-5"}},
    "detection": DETECTION | {"methods": ["llmguard"], "llms": ["claude"]},
}


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty")
    write_graph(folder)
    (folder / "stray.csv").write_text("source,target\n1,2\n3,ghost\n")
    return Project.create(folder, {})


def tickets(**changes):
    return {"datasets": {"tickets": TICKETS | changes}}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"outliers": {"etta": 2}}, "unknown config key outliers.etta"),
        ({"detectors": {"llmguard": {"lamda": 1}}}, "unknown config key detectors.llmguard.lamda"),
        (tickets(nodes="gone.csv"), "gone.csv"),
        (tickets(known=["billing", "refunds"]), "'refunds' is not in the data"),
        (tickets(known=["billing"]), "at least two known classes"),
        (tickets(edges="stray.csv"), "ghost"),
        ({"detection": DETECTION | {"methods": ["llmguard"]}}, "llmguard needs an LLM"),
        ({"detection": DETECTION | {"methods": ["gnnsafe++"]}}, "needs real outliers"),
        ({"detection": DETECTION | {"methods": ["enrgy"]}}, "'enrgy'"),
    ],
)
def test_bad_input_stops_the_run_with_one_line_before_any_step(empty, changes, cause):
    empty.config = tickets() | {"detection": DETECTION} | changes
    output = empty.run(succeeds=False)
    (line,) = [line for line in output.splitlines() if "profile" not in line]
    assert line.startswith("straynode: ")
    assert cause in line
    assert not (empty.folder / "store").exists()


def test_a_missing_key_stops_the_run_before_any_step(empty):
    empty.config = tickets() | HOSTED
    output = empty.run(succeeds=False)
    assert "needs an API key: set the variable ANTHROPIC_API_KEY" in output.splitlines()[-1]
    assert "Traceback" not in output
    assert not (empty.folder / "store").exists()


def test_a_dry_run_needs_no_key_and_a_key_alone_uses_no_llm(empty):
    empty.config = tickets() | HOSTED
    assert empty.would_run()["name_categories"] == 1
    empty.config["detection"] = {"datasets": ["tickets"]}
    output = empty.run("--dry-run", ANTHROPIC_API_KEY="present")
    assert "LLM" not in output
    assert "example" not in output
