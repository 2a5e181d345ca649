"""The real hub client, against a hub that is a function."""

import hashlib
import shutil

import httpx2
import pytest
from huggingface_hub import constants, set_client_factory
from huggingface_hub.utils._http import default_client_factory

from straynode.encode.layout import read_layout
from straynode.encode.spec import DEFAULT_MODEL, EncoderSpec
from straynode.errors import InputError
from straynode.hub import model_folder

MODEL = "lab/tiny"
NEEDED = [
    *("config.json", "tokenizer.json", "tokenizer_config.json", "vocab.txt", "model.safetensors"),
    *("chat_template.jinja", "1_Pooling/config.json", "2_Dense/pytorch_model.bin"),
]
SPARE = ["pytorch_model.bin", "onnx/config.json", "README.md", "code.py"]


class Hub:
    def __init__(self, cache):
        self.cache, self.commit, self.failing, self.requests = cache, "a" * 40, None, 0

    def __call__(self, request):
        self.requests += 1
        path = request.url.path
        if self.failing is not None and self.failing in path:
            return httpx2.Response(403)
        files = {name: f'{{"file": "{name}"}}'.encode() for name in NEEDED + SPARE}
        digests = {name: hashlib.sha1(data).hexdigest() for name, data in files.items()}
        if "/tree/" in path:
            rows = [
                {"type": "file", "path": name, "size": len(data), "oid": digests[name]}
                for name, data in files.items()
            ]
            return httpx2.Response(200, json=rows)
        if "/resolve/" not in path:
            asked = path.rpartition("/")[2]
            siblings = [{"rfilename": name} for name in files]
            commit = asked if len(asked) == len(self.commit) else self.commit
            return httpx2.Response(200, json={"id": MODEL, "sha": commit, "siblings": siblings})
        commit, _, name = path.partition("/resolve/")[2].partition("/")
        headers = {"x-repo-commit": commit, "etag": digests[name]}
        return httpx2.Response(200, content=files[name], headers=headers)

    def forget_listings(self):
        """As transformers, and earlier releases, leave the cache."""
        [listings] = self.cache.glob("models--*/trees")
        shutil.rmtree(listings)
        # The client remembers listings by path.
        moved = self.cache.rename(self.cache.with_name("moved"))
        self.cache = moved
        constants.HF_HUB_CACHE = str(moved)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    hub = Hub(tmp_path / "cache")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(hub.cache))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    set_client_factory(lambda: httpx2.Client(transport=httpx2.MockTransport(hub)))
    yield hub
    set_client_factory(default_client_factory)


def files(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def test_only_what_is_needed_is_downloaded_and_then_the_hub_is_left_alone(hub):
    folder = model_folder(MODEL, "main")
    assert files(folder) == set(NEEDED)
    hub.requests = 0
    assert model_folder(MODEL, "main") == folder
    assert hub.requests == 0


@pytest.mark.parametrize("name", NEEDED)
def test_a_download_that_broke_off_stops_or_is_finished(hub, name):
    hub.failing = f"{hub.commit}/{name}"
    with pytest.raises(InputError, match=MODEL):
        model_folder(MODEL, "main")
    hub.failing = "/"
    with pytest.raises(InputError, match=MODEL):
        model_folder(MODEL, "main")
    hub.failing = None
    assert files(model_folder(MODEL, "main")) == set(NEEDED)


def test_another_program_s_half_copy_is_finished_at_its_own_commit(hub):
    first = model_folder(MODEL, "main")
    for name in ("tokenizer.json", "tokenizer_config.json", "vocab.txt"):
        (first / name).unlink()
    hub.forget_listings()
    hub.commit, hub.failing = "b" * 40, "/"
    with pytest.raises(InputError, match="unfinished"):
        model_folder(MODEL, "main")
    hub.failing = None
    folder = model_folder(MODEL, "main")
    assert (folder.name, files(folder)) == (first.name, set(NEEDED))


def test_offline_an_unlisted_copy_serves_unless_its_pooling_is_in_doubt(hub):
    model_folder(MODEL, "main")
    hub.forget_listings()
    hub.failing = "/"
    assert read_layout(EncoderSpec(model=MODEL, pooling="mean")).limit == 256
    with pytest.raises(InputError, match="unfinished"):
        read_layout(EncoderSpec(model=MODEL))
    (hub.cache / "models--lab--tiny").rename(
        hub.cache / f"models/{DEFAULT_MODEL}".replace("/", "--")
    )
    assert read_layout(EncoderSpec()).pooling == ("mean",)


def test_offline_a_copy_without_subfolders_serves_for_mean_pooling_only(hub):
    shutil.rmtree(model_folder(MODEL, "main") / "1_Pooling")
    hub.failing = "/"
    assert read_layout(EncoderSpec(model=MODEL, pooling="mean")).limit == 256
    with pytest.raises(InputError, match="unfinished"):
        read_layout(EncoderSpec(model=MODEL))
