"""`blend`: several signs that a node is of no known class, averaged over links and similar texts.

The parts are in `straynode.detect.blend`, and docs/blend.md describes them.
"""

import numpy as np

from straynode.detect.blend.detector import Blend, Learning
from straynode.detect.copies import Copies
from straynode.detect.packing import pack, unpack, within
from straynode.detect.task import Scores, Task
from straynode.encode.rows import picked
from straynode.files import Arrays

OUTLIERS = "optional"


def fit(task: Task, *, without: str = "") -> Arrays:
    """`without` names a part to leave out, for an ablation."""
    copies = Copies.among(task.graph, task.features)
    if len(copies.originals) < 2:  # a node needs another to be compared with
        copies = Copies(*[np.arange(len(task.graph))] * 2)
    once = copies.once(task.graph)
    learning = Learning.of(once, picked(task.features, copies.originals), task.outliers, without)
    model, scores = learning.learn(once.labels, learning.check(once.labels))
    return pack({"copies": copies, "blend": Blend(learning.ground, model), "scores": scores})


def score(state: Arrays, task: Task) -> Scores:
    """Fitted nodes keep their scores, and each later node is judged on its own."""
    copies, fitted = (
        unpack(Copies, within(state, "copies")),
        unpack(Scores, within(state, "scores")),
    )
    graph, old = task.graph, len(copies.place)
    parts = [fitted]
    if len(graph) > old:
        links = graph.adjacency[old:].tocoo()
        arrivals = copies.arrivals(graph.texts[old:], task.features[old:], links.row, links.col)
        parts.append(unpack(Blend, within(state, "blend")).score(arrivals))
    rows = np.append(copies.place, len(fitted.score) + np.arange(len(graph) - old))

    def by_node(values: list[np.ndarray]) -> np.ndarray:
        """A node with no text gets the fitted nodes' mean."""
        return np.concatenate([*values, [values[0].mean(axis=0)]])[rows]

    outputs = by_node([part.outputs for part in parts if part.outputs is not None])
    names = dict.fromkeys(name for part in parts for name in part.signals)
    signals = {
        name: by_node([part.signals.get(name, 0 * part.score) for part in parts]) for name in names
    }
    return Scores(by_node([part.score for part in parts]), outputs.argmax(axis=1), signals, outputs)
