"""Edits of ONNX graphs. They use only operators that read the same in every opset from 11."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

INPUT_NAME, OUTPUT_NAME = "swath_images", "swath_rows"


def dimensions(value: onnx.ValueInfoProto) -> list[int | None]:
    """Return a declared shape, with `None` for each dynamic dimension."""
    return [
        dim.dim_value if dim.dim_value > 0 else None for dim in value.type.tensor_type.shape.dim
    ]


def _inputs_of(node: onnx.NodeProto) -> Iterator[str]:
    yield from node.input
    for attribute in node.attribute:
        for inner in attribute.g.node:  # the bodies of If and Loop read the outer graph's values
            yield from _inputs_of(inner)


def _replace(field: Any, items: Sequence[Any]) -> None:
    kept = list(items)
    del field[:]
    field.extend(kept)


class Editor:
    """Adds nodes round a graph. Each method returns the name of the value that it made."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self._model, self._graph, self._numbers = model, model.graph, count()
        self._added: list[onnx.NodeProto] = []
        self._before: list[onnx.NodeProto] = []

    def _name(self) -> str:
        return f"swath_{next(self._numbers)}"

    def constant(self, values: ArrayLike, dtype: type[np.generic], name: str = "") -> str:
        tensor = numpy_helper.from_array(np.asarray(values, dtype), name or self._name())
        self._graph.initializer.append(tensor)
        return str(tensor.name)

    def node(self, operator: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or self._name()
        self._added.append(helper.make_node(operator, inputs, [output], self._name(), **attributes))
        return output

    def floats(self, value: str) -> str:
        return self.node("Cast", value, to=TensorProto.FLOAT)

    def channels_first(self, rows: str) -> str:
        return self.node("Transpose", self.floats(rows), perm=[0, 2, 1])

    def channels(self, value: str, indices: Sequence[int]) -> str:
        return self.node("Gather", value, self.constant(indices, np.int64), axis=1)

    def best_class(self, scores: str) -> list[str]:
        """Return the top score and its class, for each cell of (batch, classes, cells)."""
        top, index = self._name(), self._name()
        inputs = [scores, self.constant([1], np.int64)]
        self._added.append(helper.make_node("TopK", inputs, [top, index], self._name(), axis=1))
        return [top, self.floats(index)]

    def feed(
        self, image: onnx.ValueInfoProto, mean: ArrayLike, std: ArrayLike, order: Sequence[int]
    ) -> None:
        """Compute the graph's own input from uint8 RGB. `mean` and `std` are in RGB order."""
        pixels = self.node("Transpose", self.floats(INPUT_NAME), perm=[0, 3, 1, 2])
        for operator, values in (("Sub", mean), ("Div", std)):
            pixels = self.node(
                operator, pixels, self.constant(np.reshape(values, (-1, 1, 1)), np.float32)
            )
        if list(order) != [0, 1, 2]:
            pixels = self.channels(pixels, order)
        self.node("Cast", pixels, output=image.name, to=image.type.tensor_type.elem_type)
        self._before, self._added = self._added, []
        batch, _, height, width = dimensions(image)
        shape = [batch or "batch", height or "height", width or "width", 3]
        _replace(
            self._graph.input, [helper.make_tensor_value_info(INPUT_NAME, TensorProto.UINT8, shape)]
        )

    def _guarded_nodes(self) -> Iterator[onnx.NodeProto]:
        """Yield the graph's nodes, with a no-op between each Slice and a GatherElements of it.

        OpenVINO 2026.5 optimises such a Slice away and then refuses the shapes. NMS-free heads
        have one.
        """
        sliced = {node.output[0] for node in self._graph.node if node.op_type == "Slice"}
        for node in self._graph.node:
            if node.op_type == "GatherElements" and node.input[0] in sliced:
                yield helper.make_node("Max", [node.input[0]] * 2, [name := self._name()], name)
                node.input[0] = name
            yield node

    def finish(self, parts: Sequence[str]) -> None:
        """Make `parts`, joined, the one output, and drop whatever it does not need."""
        self.node("Concat", *parts, output=OUTPUT_NAME, axis=1)
        needed, nodes = {OUTPUT_NAME}, []
        for node in reversed([*self._before, *self._guarded_nodes(), *self._added]):
            if needed.intersection(node.output):
                needed.update(_inputs_of(node))
                nodes.append(node)
        graph, domains = self._graph, {node.domain for node in nodes} | {""}
        _replace(graph.node, nodes[::-1])
        _replace(graph.initializer, [t for t in graph.initializer if t.name in needed])
        _replace(
            self._model.opset_import, [o for o in self._model.opset_import if o.domain in domains]
        )
        rows = helper.make_tensor_value_info(OUTPUT_NAME, TensorProto.FLOAT, [None] * 3)
        _replace(graph.output, [rows])
        graph.ClearField("value_info")
        self._model.ir_version = max(self._model.ir_version, 4)


def is_float32(model: onnx.ModelProto) -> bool:
    """Return whether the graph is neither quantised nor already in 16 bits."""
    types = {tensor.data_type for tensor in model.graph.initializer}
    return not types & {TensorProto.FLOAT16, TensorProto.INT8, TensorProto.UINT8}


def to_half(model: onnx.ModelProto) -> None:
    """Make one of swath's own networks compute in float16. Its output stays float32."""
    graph = model.graph
    scales = {name for node in graph.node if node.op_type == "Resize" for name in node.input[1:]}
    for tensor in graph.initializer:
        if tensor.data_type == TensorProto.FLOAT and tensor.name not in scales:
            halved = numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(numpy_helper.from_array(halved, tensor.name))
    output = graph.output[0].name
    for node in graph.node:
        if node.op_type == "Cast":
            next(a for a in node.attribute if a.name == "to").i = TensorProto.FLOAT16
        if node.output[0] == output:
            node.output[0] = f"{output}_half"
    graph.node.append(helper.make_node("Cast", [f"{output}_half"], [output], to=TensorProto.FLOAT))
    graph.ClearField("value_info")
