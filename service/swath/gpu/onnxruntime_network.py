"""ONNX Runtime with its input and output bound to torch's memory."""

import numpy as np
import torch
from torch import Tensor

from swath.backends.onnxruntime import CPU_PROVIDER, open_session
from swath.errors import BackendError
from swath.gpu.device import Device, Step
from swath.model.file import Model

_CUDA = "CUDAExecutionProvider"


class BoundOnnxRuntimeNetwork:
    def __init__(self, model: Model, device: Device) -> None:
        self._device = device
        options = {"device_id": device.torch.index, "arena_extend_strategy": "kSameAsRequested"}
        self._session = open_session(
            model.graph, [*[(_CUDA, options)] * device.is_cuda, CPU_PROVIDER]
        )
        # A provider that fails to load leaves a session that works, on the CPU.
        if device.is_cuda and _CUDA not in self._session.get_providers():
            raise BackendError("its CUDA provider is not installed, or did not load")

    def bind(self, images: Tensor) -> Step:
        session, binding = self._session, self._session.io_binding()
        place = self._device.torch.type, self._device.torch.index or 0
        source, result = session.get_inputs()[0].name, session.get_outputs()[0].name
        binding.bind_input(source, *place, np.uint8, tuple(images.shape), images.data_ptr())
        binding.bind_output(result, *place)
        session.run_with_iobinding(binding)  # a first run tells the output's shape
        shape = binding.get_outputs()[0].shape()
        output = torch.empty(shape, dtype=torch.float32, device=images.device)
        binding.bind_output(result, *place, np.float32, shape, output.data_ptr())

        def step() -> Tensor:
            if self._device.is_cuda:  # the runtime has a stream of its own
                torch.cuda.current_stream().synchronize()
            session.run_with_iobinding(binding)
            binding.synchronize_outputs()
            return output

        return step
