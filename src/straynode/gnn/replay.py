"""Repeats work on a GPU without Python, which takes longer to launch an epoch than it runs."""

from collections.abc import Callable, Iterator

import torch


def replays(work: Callable[[], torch.Tensor]) -> Iterator[torch.Tensor]:
    """The results of `work`, over and over, from a CUDA graph. Each overwrites the last.

    From its second call on, `work` must launch the same kernels and copy nothing from the host.
    """
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        result = work()
    torch.cuda.current_stream().wait_stream(stream)
    yield result
    with torch.cuda.graph(graph, stream=stream):
        result = work()
    while True:
        graph.replay()
        yield result
