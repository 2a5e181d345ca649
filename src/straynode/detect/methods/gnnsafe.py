"""GNNSAFE (Wu et al., 2023): the energy, averaged over each node's neighbourhood."""

from straynode.detect.energies import propagated_energy
from straynode.detect.task import Scores, Task
from straynode.files import Arrays


def score(state: Arrays, task: Task, *, steps: int = 2, keep: float = 0.5) -> Scores:
    """From E = -logsumexp(z), `steps` times: E <- keep * E + (1 - keep) * the neighbours' mean."""
    return propagated_energy(state, task, steps, keep)
