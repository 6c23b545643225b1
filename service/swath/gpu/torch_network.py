"""Runs swath's own ONNX networks on PyTorch, for machines that have nothing else."""

from collections.abc import Callable
from typing import Any

import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor
from torch.nn import functional

from swath.errors import ModelError
from swath.gpu.device import Device, Step
from swath.model.file import Model

_TYPES = {TensorProto.FLOAT: torch.float32, TensorProto.FLOAT16: torch.float16}


def _conv(x: Tensor, weight: Tensor, bias: Tensor | None = None, **given: Any) -> Tensor:
    pads = given.get("pads", [0] * 4)
    if pads[:2] != pads[2:] or given.get("auto_pad", b"NOTSET") != b"NOTSET":
        raise ModelError("the torch backend runs only convolutions with symmetric padding")
    options = given.get("strides", 1), pads[:2], given.get("dilations", 1), given.get("group", 1)
    return functional.conv2d(x, weight, bias, *options)


def _resize(x: Tensor, _: None, scales: Tensor, **given: Any) -> Tensor:
    mode = "nearest" if given.get("mode", b"nearest") == b"nearest" else "bilinear"
    resized: Tensor = functional.interpolate(x, scale_factor=scales.tolist()[2:], mode=mode)
    return resized


def _max_pool(x: Tensor, **given: Any) -> Tensor:
    pooled: Tensor = functional.max_pool2d(
        x, given["kernel_shape"], given["strides"], given["pads"][:2]
    )
    return pooled


def _slice(x: Tensor, start: Tensor, stop: Tensor, axis: Tensor, _step: object = None) -> Tensor:
    return x.narrow(int(axis), int(start), min(int(stop), x.shape[int(axis)]) - int(start))


_OPERATORS: dict[str, Callable[..., Tensor]] = {
    "Add": torch.add,
    "Cast": lambda x, to, **_: x.to(_TYPES[to]),
    "Concat": lambda *parts, axis: torch.cat(parts, axis),
    "Conv": _conv,
    "Max": torch.maximum,
    "MaxPool": _max_pool,
    "Mul": torch.mul,
    "Relu": torch.relu,
    "Resize": _resize,
    "Slice": _slice,
    "Sub": torch.sub,
    "Transpose": lambda x, perm: x.permute(perm),
}


class TorchNetwork:
    def __init__(self, model: Model, device: Device) -> None:
        graph, self._device = model.proto().graph, device
        if unknown := sorted({node.op_type for node in graph.node} - set(_OPERATORS)):
            raise ModelError(
                f"{model.path}: the torch backend runs swath's own float models, and lacks "
                f"{', '.join(unknown)}; use tensorrt or onnxruntime"
            )
        self._input, self._output = graph.input[0].name, graph.output[0].name
        self._weights: dict[str, Tensor | None] = {"": None}
        # Reading from the device is not allowed while a CUDA graph is captured.
        settings = {i for n in graph.node if n.op_type in ("Resize", "Slice") for i in n.input[1:]}
        for tensor in graph.initializer:
            value = torch.tensor(numpy_helper.to_array(tensor))
            layout = torch.channels_last if value.ndim == 4 else torch.contiguous_format
            self._weights[tensor.name] = value.to(
                "cpu" if tensor.name in settings else device.torch, memory_format=layout
            )
        last_use, self._nodes = {}, []
        for number, node in enumerate(graph.node):
            given = {a.name: helper.get_attribute_value(a) for a in node.attribute}
            self._nodes.append((_OPERATORS[node.op_type], list(node.input), node.output[0], given))
            last_use.update(dict.fromkeys(node.input, number))
        self._last_use = last_use

    def run(self, images: Tensor) -> Tensor:
        values = self._weights | {self._input: images}
        for number, (operator, inputs, output, given) in enumerate(self._nodes):
            values[output] = operator(*(values[name] for name in inputs), **given)
            for name in inputs:
                if self._last_use[name] == number:
                    values[name] = None
        result = values[self._output]
        assert result is not None
        return result

    def bind(self, images: Tensor) -> Step:
        with torch.backends.cudnn.flags(enabled=True, benchmark=True):
            return self._device.capture(lambda: self.run(images))
