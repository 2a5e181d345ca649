from dataclasses import dataclass

import numpy as np

from straynode.detect.packing import pack, unpack, within
from straynode.files import Arrays, read_arrays, write_arrays


@dataclass
class Part:
    values: np.ndarray
    count: int


@dataclass
class Whole:
    part: Part
    parts: Arrays
    share: float
    spare: Part | None = None
    extra: np.ndarray | None = None


def test_parts_are_named_by_their_paths_and_none_is_left_out():
    arrays = pack(Whole(Part(np.ones(2), 3), {"a": np.zeros(1)}, 0.5))
    assert set(arrays) == {"part/values", "part/count", "parts/a", "share"}
    assert set(within(arrays, "part")) == {"values", "count"}
    assert (unpack(Whole, arrays).spare, unpack(Whole, arrays).extra) == (None, None)


def test_a_model_comes_back_from_the_disk_with_its_types(tmp_path):
    parts = Part(np.ones(1), 3), {"a": np.empty((0, 2))}, 0.5, Part(np.eye(2), 0), np.arange(2)
    write_arrays(tmp_path / "model.safetensors", pack(Whole(*parts)))
    model = unpack(Whole, read_arrays(tmp_path / "model.safetensors"))
    assert (type(model.part.count), type(model.share), model.share) == (int, float, 0.5)
    assert (model.part.values.shape, model.parts["a"].shape) == ((1,), (0, 2))
    assert model.spare.values.tolist() == [[1, 0], [0, 1]]
    assert model.extra.tolist() == [0, 1]
