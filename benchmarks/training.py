"""Time detector training beside PyG's `GCNConv(cached=True)`: same model, data and epochs.

    pip install torch_geometric
    python benchmarks/training.py [--graphs cora arxiv] [--epochs 200] [--width 384]

Each run has a process of its own. The time covers building the operators, every epoch with its
validation pass, and the final prediction; it leaves out imports. Memory is the process's peak,
or on CUDA torch's peak on the device. Hide the GPU (CUDA_VISIBLE_DEVICES=) to time the CPU.
"""

import argparse
import copy
import math
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from straynode.detect import classifier
from straynode.detect.task import Task
from straynode.gnn.spec import NetworkSpec
from straynode.graph.model import Graph, undirected
from straynode.hardware import device

# Nodes, edges and known classes, as in the data sets of these names.
SIZES = {"cora": (2_708, 5_278, 4), "arxiv": (169_343, 1_166_243, 11)}


def generated_task(name: str, width: int, epochs: int) -> Task:
    """Skewed degrees, two links in three within a class, and a fifth of the nodes labelled."""
    size, links, classes = SIZES[name]
    rng = np.random.default_rng(0)
    labels = np.arange(size) % classes
    sources = rng.integers(size, size=links)
    targets = ((size - classes) * rng.random(links) ** 2).astype(np.int64)
    targets += (rng.random(links) < 2 / 3) * ((sources - targets) % classes)
    features = rng.standard_normal((size, width), dtype=np.float32)
    features[np.arange(size), labels] += 2
    features /= math.sqrt(width)
    order, names = rng.permutation(size), [""] * size
    edges = undirected(np.argsort(order)[np.column_stack([sources, targets])])
    graph = Graph(names, names, labels[order], [""] * classes, edges)
    train, validation = np.split(np.arange(size // 10 * 2), 2)
    return Task(graph, features[order], train, validation, network={"epochs": epochs})


def with_straynode(task: Task) -> torch.Tensor:
    view = classifier.view_of(task)
    return classifier.trained(task, view).predict(view)


def with_pyg(task: Task) -> torch.Tensor:
    from torch_geometric.nn import GCNConv

    spec, edges = NetworkSpec(**task.network), task.graph.edges
    arrays = task.features, np.concatenate([edges, edges[:, ::-1]]).T.copy(), task.graph.labels
    features, links, labels, train, validation = (
        torch.as_tensor(array, device=device()) for array in (*arrays, task.train, task.validation)
    )
    first = GCNConv(features.shape[1], spec.hidden, cached=True)
    norm = torch.nn.BatchNorm1d(spec.hidden)
    last = GCNConv(spec.hidden, len(task.graph.classes), cached=True)
    model = torch.nn.ModuleList([first, norm, last]).to(device())
    optimiser = torch.optim.Adam(
        model.parameters(), lr=spec.learning_rate, weight_decay=spec.weight_decay
    )

    def forward(training: bool) -> torch.Tensor:
        model.train(training)
        with torch.set_grad_enabled(training):
            return last(norm(first(features, links)).relu(), links)

    best = math.inf
    for _ in range(spec.epochs):
        optimiser.zero_grad()
        cross_entropy(forward(True)[train], labels[train]).backward()
        optimiser.step()
        loss = cross_entropy(forward(False)[validation], labels[validation]).item()
        if loss < best:
            best, weights = loss, copy.deepcopy(model.state_dict())
    model.load_state_dict(weights)
    return forward(False)


def measure(library: str, name: str, width: int, epochs: int) -> list[float]:
    """Wall seconds, CPU seconds, peak MB, and accuracy on the unlabelled nodes."""
    run = with_pyg if library == "pyg" else with_straynode
    run(generated_task("cora", width, 2))  # Loads lazy imports and the device's kernels.
    task = generated_task(name, width, epochs)
    wall, cpu = time.perf_counter(), time.process_time()
    predicted = run(task).argmax(1).cpu().numpy()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    if torch.cuda.is_available():
        peak = torch.cuda.max_memory_allocated()
    else:
        unit = 1 if sys.platform == "darwin" else 1024
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    correct = np.delete(predicted == task.graph.labels, task.labelled)
    return [wall, cpu, peak / 1e6, 100 * correct.mean()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--graphs", nargs="+", choices=list(SIZES), default=list(SIZES))
    parser.add_argument("--epochs", type=int, default=200)
    parser.add_argument("--width", type=int, default=384, help="features per node")
    options = parser.parse_args()
    print(f"{device()}, {torch.get_num_threads()} threads, {options.epochs} epochs")
    print("graph\tlibrary\twall_s\tcpu_s\tpeak_mb\taccuracy")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in options.graphs:
            rows = []
            for library in ("pyg", "straynode"):
                job = pool.submit(measure, library, name, options.width, options.epochs)
                rows.append(job.result())
                print(name, library, *(f"{value:.2f}" for value in rows[-1]), sep="\t", flush=True)
            ratios = np.divide(*rows)[:3]
            print(name, "ratio", *(f"{value:.2f}" for value in ratios), sep="\t")


if __name__ == "__main__":
    main()
