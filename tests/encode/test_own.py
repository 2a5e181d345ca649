"""A user's own vectors, in each form, and what is wrong with them."""

import json

import numpy as np
import pandas as pd
import pytest

from straynode.encode.own import read_vectors
from straynode.errors import InputError
from straynode.graph.spec import TableOptions

IDS, ROWS, UNIT = ["007", "b"], [[3, 4], [0, -2]], [[0.6, 0.8], [0, -1]]
# In another order, and with a node that the graph lacks.
TABLE = pd.DataFrame({"id": ["b", "other", "007"], "embedding": [[0, -2], [1, 1], [3, 4]]})
WRITERS = {
    "v.npy": lambda path: np.save(path, np.array(ROWS, np.float16)),
    "v.parquet": TABLE.to_parquet,
    "v.jsonl.gz": lambda path: TABLE.to_json(path, orient="records", lines=True),
    "json.csv": TABLE.assign(embedding=TABLE["embedding"].map(json.dumps)).to_csv,
    "numpy.csv": TABLE.assign(embedding=TABLE["embedding"].map(lambda v: str(np.array(v)))).to_csv,
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_gives_unit_vectors_in_the_nodes_order(name, tmp_path):
    WRITERS[name](tmp_path / name)
    np.testing.assert_allclose(read_vectors(tmp_path / name, IDS, TableOptions()), UNIT, rtol=1e-6)


@pytest.mark.parametrize("source", [ROWS, pd.Series(ROWS), TABLE, TABLE.set_index("id")])
def test_so_does_an_object(source):
    np.testing.assert_allclose(read_vectors(source, IDS, TableOptions()), UNIT, rtol=1e-6)


def table(*cells, ids=IDS):
    return pd.DataFrame({"id": ids, "embedding": list(cells)})


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (np.ones((3, 2)), r"each of the 2 nodes.*\(3, 2\)"),
        ([[1, 2], [np.nan, 1]], r"NaN or infinity in 1 embedding \('b'\)"),
        ([[0, 0], [1, 1]], r"only zeros in 1 embedding \('007'\)"),
        (table([1, 2], [1, 2, 3]), "'b' has 3 numbers"),
        (table([1, 2], None), "'b' is missing"),
        (table("[1 2]", "[1 ... 2]"), "'b' is not a list of numbers"),
        (table([1, 2], ids=["b"]), r"no embedding for 1 node \('007'\)"),
        (table([1, 2], [1, 2], [2, 1], ids=[*IDS, "b"]), "two embeddings for 'b'"),
        (TABLE.rename(columns={"embedding": "v"}), "no column 'embedding'.*`embedding_column`"),
    ],
)
def test_a_fault_is_named(source, cause):
    with pytest.raises(InputError, match=cause):
        read_vectors(source, IDS, TableOptions())


def test_a_pickled_array_is_not_opened(tmp_path):
    np.save(tmp_path / "v.npy", np.array([{}, {}]))
    with pytest.raises(InputError, match="must be an array of numbers"):
        read_vectors(tmp_path / "v.npy", IDS, TableOptions())
