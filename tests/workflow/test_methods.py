import pytest

from straynode.errors import InputError
from straynode.store.code import Sources
from straynode.workflow.methods import describe_method


@pytest.mark.parametrize("settings", [{"keep": 7}, {"steps": -1}, {"weight": "nan"}])
def test_a_setting_out_of_range_is_refused_by_the_plan(settings):
    with pytest.raises(InputError, match=rf"detectors\.llmguard\.{min(settings)}: must be"):
        describe_method(Sources(), "llmguard", settings)


def test_a_margin_may_be_negative_and_a_weight_zero():
    settings = {"margin_known": -9, "weight": 0}
    assert describe_method(Sources(), "llmguard", settings).fit_options.items() >= settings.items()
