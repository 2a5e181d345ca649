from pathlib import Path

import numpy as np
import pytest

from straynode.config import parse_config
from straynode.encode.cache import cached_vectors
from straynode.encode.forget import note_use
from straynode.files import write_json, write_text
from straynode.fingerprint import fingerprint
from straynode.workflow.tidy import tidy


def embedded_anew(texts, cache):
    asked = []

    def encode(batch):
        asked.extend(batch)
        return np.array([[len(text), 1] for text in batch], np.float32)

    vectors = cached_vectors(texts, cache / "embeddings" / "model", lambda: encode)
    assert vectors[:, 0].tolist() == list(map(len, texts))
    return sorted(asked)


def manifest(about, inputs):
    return {"about": about, "recipe": {"inputs": {item.name: item.name for item in inputs}}}


def artifact(store, stage, about, *inputs, texts=None):
    folder = store / stage / fingerprint([stage, about, texts, list(map(str, inputs))])
    write_json(folder / "manifest.json", manifest(about, inputs))
    write_json(folder / "nodes.json", {"texts": texts or []})
    return folder


@pytest.mark.parametrize("moved", ["", "store", "cache"])
@pytest.mark.parametrize("by_link", [False, True])
def test_only_what_rests_on_this_folders_earlier_inputs_goes(tmp_path, moved, by_link):
    out, shared = tmp_path / "out", tmp_path / "shared"
    out.mkdir()
    shared.mkdir()
    if moved and by_link:
        (out / moved).symlink_to(shared)
    config = parse_config({moved: str(shared)} if moved and not by_link else {})
    store, cache = out / config.store, out / config.cache
    old = artifact(store, "read_graph", "graph", texts=["kept", "removed", "in both"])
    new = artifact(store, "read_graph", "graph", texts=["kept"])
    foreign = artifact(store, "read_graph", "another", texts=["in both"])
    old_fit, new_fit = (artifact(store, "fit_folds", "graph, blend", item) for item in (old, new))
    other_method = artifact(store, "fit_folds", "graph, msp", new)
    write_text(killed := store / "read_graph" / ("0" * 24) / "nodes.json", "removed")
    write_json(out / f".{'1' * 24}.json", manifest(".", [new_fit]))
    paid, logs = (
        [cache / "replies" / "ab" / "c.json", out / "project.db"],
        out / "logs" / "fit_folds",
    )
    left = [logs / f"{old_fit.name}.log", out / ".snakemake" / "backups" / "flags.csv"]
    for path in (*paid, *left, logs / f"{new_fit.name}.log"):
        write_text(path, "removed")
    texts = ["kept", "removed", "in both", "of another program", "tidied", "of a deleted store"]
    note_use(["tidied", "of a deleted store"], cache, "2" * 24)
    note_use(["tidied"], cache, new_fit.name)
    embedded_anew(texts, cache)

    tidy(out, config, "graph")
    assert all(map(Path.exists, [new, new_fit, other_method, foreign, *paid]))
    assert {path.exists() for path in (old, old_fit, killed)} == {moved == "store"}
    assert not any(map(Path.exists, left))
    assert [log.stem for log in logs.iterdir()] == [new_fit.name]
    assert embedded_anew(texts, cache) == ["of a deleted store", "removed"] * (moved != "cache")
