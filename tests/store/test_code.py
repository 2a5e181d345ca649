import pytest

from straynode.errors import InputError
from straynode.store.code import Sources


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
            "mine/near.py": "try:\n    from .detector import score\nexcept OSError:\n    import spare",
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
