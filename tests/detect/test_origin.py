import json
import sys
from pathlib import Path

import pytest
from support.own_graph import tables

from straynode import Detector
from straynode.cli.main import main
from straynode.detect.origin import SHARED_CLASSIFIER, built_in_module, check_origin
from straynode.errors import InputError

NODES, EDGES, NEW_NODES, _ = tables()
PLUG_IN, BLEND = "support.own_graph", built_in_module("blend")


@pytest.fixture(scope="module")
def fitted(topic_encoder):
    return Detector(PLUG_IN, encoder=topic_encoder).fit(NODES, EDGES)


@pytest.fixture
def score(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    fitted.save("gift")
    NEW_NODES.to_csv("new.csv", index=False)
    return ["score", "gift", "new.csv", "--out", "flags.csv"]


def test_a_plug_in_runs_only_if_it_is_named_again(fitted, score):
    with pytest.raises(SystemExit, match=f"`straynode score --method {PLUG_IN}`"):
        main(score)
    with pytest.raises(InputError, match=f"method='{PLUG_IN}'"):
        Detector.load("gift")
    with pytest.raises(InputError, match="not 'blend'"):
        Detector.load("gift", method="blend")
    main([*score, "--method", PLUG_IN])
    assert Detector.load("gift", method=PLUG_IN).flags_.equals(fitted.flags_)


@pytest.mark.parametrize("key", ["method", "module", "fit_module"])
@pytest.mark.parametrize("named", [None, PLUG_IN])
def test_a_folder_cannot_have_its_own_code_run(score, key, named):
    Path("gift/marker.py").write_text("open('ran', 'w').close()")
    saved = json.loads(Path("gift/detector.json").read_text())
    if not named:
        saved["method"] = "blend"
        saved["recipe"] |= {"module": BLEND, "fit_module": BLEND}
    (saved if key == "method" else saved["recipe"])[key] = "gift.marker"
    Path("gift/detector.json").write_text(json.dumps(saved))
    with pytest.raises(SystemExit, match=r"gift\.marker|do not agree"):
        main([*score, *(["--method", named] if named else [])])
    assert not Path("ran").exists()


@pytest.mark.parametrize("name", ["gnnsafe++", "gnnsafe_plus", built_in_module("gnnsafe++")])
def test_a_built_in_method_goes_by_any_of_its_names(name):
    module = built_in_module("gnnsafe++")
    for named in (None, "gnnsafe++"):
        check_origin(name, module, SHARED_CLASSIFIER, named)
    with pytest.raises(InputError, match="plug-in"):
        check_origin(name, f"{module}.other", SHARED_CLASSIFIER, None)
