import pytest

from straynode.errors import InputError
from straynode.store.code import PLUG_IN_FOLDER, Sources


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def write(folder, files):
    for name, source in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(source)


def test_follows_lazy_relative_and_circular_imports_of_a_plug_in(folder):
    write(
        folder,
        {
            "step.py": "import numpy",
            "mine/__init__.py": "",
            "mine/detector.py": "from . import near\ndef score():\n    import loose",
            "mine/near.py": "try:\n from .detector import score\nexcept OSError:\n import spare",
            "mine/unused.py": "",
            "loose.py": "",
            "spare.py": "",
        },
    )
    found = Sources().closure(folder / "step.py", ["mine.detector"])
    assert set(found) == {"scripts/step.py", "mine", "mine.detector", "mine.near", "loose", "spare"}


def test_follows_the_library_but_not_imports_made_for_type_checking(folder):
    source = "from straynode.graph import classes\nif TYPE_CHECKING:\n    import straynode.config"
    write(folder, {"step.py": source})
    found = Sources().closure(folder / "step.py", [])
    assert {"straynode.graph.classes", "straynode.errors"} <= set(found)
    assert "straynode.config" not in found


def test_a_syntax_error_names_its_line(folder):
    write(folder, {"step.py": "\ndef broken(:"})
    with pytest.raises(InputError, match=r"step\.py, line 2"):
        Sources().closure(folder / "step.py", [])


def test_follows_a_plug_ins_neighbours_unless_they_are_installed_libraries(folder, monkeypatch):
    files = {"step.py": "", "shell/mine.py": "import helpers, packed", "shell/helpers.py": ""}
    write(folder, files | {"site-packages/packed.py": "import other", "site-packages/other.py": ""})
    for name in ("shell", "site-packages"):
        monkeypatch.syspath_prepend(folder / name)
    found = Sources().closure(folder / "step.py", ["mine", "packed"])
    assert set(found) == {"scripts/step.py", "mine", "helpers", "packed"}


def test_a_users_file_hides_no_library(folder, monkeypatch):
    files = {"step.py": "", "random.py": "", "shell/numpy.py": ""}
    write(folder, files | {"shell/mine.py": "import numpy, random"})
    monkeypatch.setenv(PLUG_IN_FOLDER, str(folder / "shell"))
    assert set(Sources().closure(folder / "step.py", ["mine"])) == {"scripts/step.py", "mine"}
