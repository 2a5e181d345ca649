import os
import stat

import pytest
from support.own_graph import tables

from straynode import Detector
from straynode.files import write_text
from straynode.privacy import Privacy, as_private_as


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    assert os.umask(before) == 0o022


def made(path, mode):
    path.parent.mkdir(exist_ok=True)
    path.write_text("text")
    path.chmod(mode)
    return path


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize(
    ("modes", "expected"),
    [
        ([0o644], 0o644),
        ([0o640], 0o640),
        ([0o400], 0o600),
        ([0o604], 0o600),
        ([0o666, 0o600], 0o600),
    ],
)
def test_new_and_earlier_outputs_follow_the_strictest_input(tmp_path, modes, expected):
    inputs = [made(tmp_path / f"{mode}.csv", mode) for mode in modes]
    earlier, other = made(tmp_path / "out" / "earlier", 0o644), made(tmp_path / "other", 0o644)
    (tmp_path / "out" / "link").symlink_to(other)
    with as_private_as([*inputs, None], tmp_path / "out"):
        (new := tmp_path / "out" / "new").write_text("text")
        assert mode_of(new) == mode_of(earlier) == expected
    assert mode_of(other) == 0o644


def test_a_shut_folder_counts_unless_the_output_is_in_it_too(tmp_path):
    source = made(tmp_path / "home" / "nodes.csv", 0o644)
    source.parent.chmod(0o700)
    for out, expected in ((source.with_name("beside"), 0o644), (tmp_path / "elsewhere", 0o600)):
        with as_private_as([source], out):
            out.write_text("text")
        assert mode_of(out) == expected


def test_another_groups_permission_is_not_passed_on(tmp_path):
    source, out = made(tmp_path / "nodes.csv", 0o640), tmp_path / "out"
    groups = {1, 2} if os.geteuid() == 0 else set(os.getgroups())
    if not (others := groups - {source.stat().st_gid}):
        pytest.skip("needs a second group")
    os.chown(source, -1, min(others))
    with as_private_as([source], out):
        out.write_text("text")
        assert mode_of(out) == 0o600


def test_a_shared_cache_gets_private_files_in_folders_that_stay_open(tmp_path):
    theirs = made(tmp_path / "cache" / "theirs", 0o644)
    with Privacy.of([made(tmp_path / "nodes.csv", 0o600)]).for_new_files(theirs.parent):
        write_text(mine := theirs.parent / "embeddings" / "model" / "mine", "text")
    assert list(map(mode_of, [theirs, mine, *mine.parents[:2]])) == [0o644, 0o600, 0o755, 0o755]


def test_blocks_may_end_in_any_order_as_those_of_threads_do(tmp_path):
    first, second = (as_private_as([made(tmp_path / "in", 0o600)], tmp_path / "x") for _ in "12")
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        (tmp_path / "x").touch()
        assert mode_of(tmp_path / "x") == 0o600


def test_python_saves_and_reports_as_privately_as_it_read(tmp_path, topic_encoder):
    tables()[0].to_csv(source := tmp_path / "nodes.csv", index=False)
    source.chmod(0o600)
    out, plug_in = tmp_path / "out", "support.own_graph"
    out.mkdir()
    detector = Detector(plug_in, encoder=topic_encoder, cache=out / "cache").fit(source)
    source.unlink()
    detector.save(out / "first")
    loaded = Detector.load(out / "first", method=plug_in)
    loaded.save(out / "second")
    loaded.report(out / "report.html")
    files = [path for path in out.rglob("*") if path.is_file() and path.stat().st_size]
    assert len(files) > 10
    assert {mode_of(path) for path in files} == {0o600}
