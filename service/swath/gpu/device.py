"""The few things that differ between a CUDA device and torch's CPU device."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from swath.errors import BackendError
from swath.imaging.decode import Pixels

Step = Callable[[], Tensor]
"""Runs a network on the input buffer that it was bound to, on the current stream."""


class Device:
    def __init__(self, name: str) -> None:
        self.torch = torch.device(name)
        self.is_cuda = self.torch.type == "cuda"
        self.name, self.shares_memory = "CPU", True
        self._local = threading.local()
        if self.is_cuda:
            index, count = self.torch.index or 0, torch.cuda.device_count()
            if index >= count:
                built = "" if torch.version.cuda else ", and was built without CUDA"
                raise BackendError(f"torch {torch.__version__} sees {count} GPUs{built}")
            self.torch = torch.device("cuda", index)
            properties = torch.cuda.get_device_properties(index)
            self.name = f"{properties.name} sm_{properties.major}{properties.minor}"
            self.shares_memory = bool(properties.is_integrated)  # as on a Jetson

    @contextmanager
    def working(self) -> Iterator[None]:
        """Queue work on this thread's own stream, and wait for it on leaving.

        Stages overlap because they are on different threads. Since each waits for its own work, a
        tensor is complete when it passes to the next, and idle when it is freed.
        """
        with torch.inference_mode():
            if not self.is_cuda:
                yield
                return
            if not hasattr(self._local, "stream"):
                self._local.stream = torch.cuda.Stream(self.torch)
            with torch.cuda.device(self.torch), torch.cuda.stream(self._local.stream):
                try:
                    yield
                finally:
                    self._local.stream.synchronize()

    def upload(self, pixels: Pixels) -> Tensor:
        """Copy through pinned memory, which torch pools."""
        staged = torch.empty(pixels.shape, dtype=torch.uint8, pin_memory=self.is_cuda)
        staged.numpy()[...] = pixels
        return staged.to(self.torch, non_blocking=True)

    def capture(self, step: Step) -> Step:
        """Return the step as a CUDA graph, which one call launches."""
        if not self.is_cuda:
            return step
        for _ in range(2):  # lets the runtime choose its kernels and allocate
            step()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=self._local.stream, capture_error_mode="thread_local"):
            output = step()

        def replay(keep_alive: Step = step) -> Tensor:
            graph.replay()
            return output

        return replay
