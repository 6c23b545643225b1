"""Runs a TensorRT engine on torch's memory and streams."""

from collections.abc import Sequence

import tensorrt as trt
import torch
from torch import Tensor

from swath.errors import BackendError, ModelError
from swath.gpu.device import Device, Step
from swath.gpu.engine_cache import cached, engine_path
from swath.gpu.tensorrt_build import LOGGER, build_plan
from swath.model.file import Model


def _check(succeeded: bool, action: str) -> None:
    if not succeeded:
        raise ModelError(f"TensorRT could not {action}; its log is above")


class TensorRtNetwork:
    def __init__(self, model: Model, device: Device, shapes: Sequence[tuple[int, ...]]) -> None:
        if int(trt.__version__.split(".")[0]) < 10:
            raise BackendError(f"TensorRT {trt.__version__} is older than 10")
        self._device, self._shapes = device, list(shapes)
        graph = model.proto().graph
        self._input: str = graph.input[0].name
        self._output: str = graph.output[0].name
        self._capturable = not any(
            n.op_type in ("NonMaxSuppression", "NonZero") for n in graph.node
        )
        path = engine_path(model.graph, trt.__version__, device.name, shapes)
        with device.working():
            self._runtime = trt.Runtime(LOGGER)
            engine = cached(path, lambda: build_plan(model.graph, shapes), self._load)
        if engine is None:
            raise ModelError("TensorRT could not load the engine that it built; its log is above")
        self.engine: trt.ICudaEngine = engine

    def _load(self, plan: bytes) -> "trt.ICudaEngine | None":
        return self._runtime.deserialize_cuda_engine(plan)

    def bind(self, images: Tensor) -> Step:
        """A CUDA graph freezes a context's shape and addresses, so each buffer has its own."""
        context = self.engine.create_execution_context(
            trt.ExecutionContextAllocationStrategy.ON_PROFILE_CHANGE
        )
        _check(context is not None, "create a context")
        profile, stream = self._shapes.index(tuple(images.shape)), torch.cuda.current_stream()
        _check(context.set_optimization_profile_async(profile, stream.cuda_stream), "set a profile")
        _check(context.set_input_shape(self._input, trt.Dims(list(images.shape))), "set a shape")
        dims = context.get_tensor_shape(self._output)
        shape = [dims[axis] for axis in range(len(dims))]
        _check(min(shape) > 0, "size the output; export the model without NMS")
        output = torch.empty(shape, dtype=torch.float32, device=images.device)
        for name, tensor in ((self._input, images), (self._output, output)):
            _check(context.set_tensor_address(name, tensor.data_ptr()), f"bind {name}")

        def step() -> Tensor:
            _check(context.execute_async_v3(torch.cuda.current_stream().cuda_stream), "run")
            return output

        # NMS gives shapes that depend on the data, which a CUDA graph cannot hold.
        return self._device.capture(step) if self._capturable else step
