import runpy

import pytest
import yaml
from support.project import ROOT

from straynode.config import parse_config
from straynode.errors import InputError


def test_the_reference_page_is_current_and_its_example_is_valid():
    page = (ROOT / "docs" / "configuration.md").read_text()
    assert page == runpy.run_path(ROOT / "docs" / "write_reference.py")["page"]()
    assert "| None" not in page
    config = parse_config(yaml.safe_load(page.split("```yaml")[1].split("```")[0]))
    assert config.llm("mixed", "categories").provider == "anthropic"
    assert config.llm("mixed", "texts").model == "my-model"


def test_an_override_merges_maps_and_leaves_the_original_alone():
    config = parse_config({"outliers": {"limit": 9, "tuning": {"rank": 2}}})
    changed = config.override({"outliers": {"tuning": {"epochs": 0}}}).outliers
    assert (changed.limit, changed.tuning.rank, changed.tuning.epochs) == (9, 2, 0)
    assert config.outliers.tuning.epochs > 0


def test_a_source_supplies_its_domain_and_known_classes_unless_they_are_given():
    config = parse_config({"datasets": {"other": {"source": "cora", "known": [2024, "Theory"]}}})
    assert config.dataset("other").known == ["2024", "Theory"]
    assert config.dataset("other").domain == config.dataset("cora").domain
    assert "Case Based" in config.dataset("cora").known


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (
            {"detection": {"dataset": ["cora"]}},
            "unknown config key detection.dataset; .* 'datasets'",
        ),
        (
            {"llms": {"lab": {"model": "m", "modle": 1}}},
            "unknown config key llms.lab.modle; .* 'model'",
        ),
        ({"xyz": 1}, "unknown config key xyz$"),
        ({"datasets": {"mine": {"edges": "edges.csv"}}}, "datasets.mine: give either"),
        ({"outliers": {"eta": 6}}, "outliers.eta: .* less than or equal to 5"),
    ],
)
def test_an_error_names_the_key(values, cause):
    with pytest.raises(InputError, match=cause):
        parse_config(values)
