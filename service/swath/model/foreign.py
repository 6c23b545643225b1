"""Recognises other projects' ONNX exports, and rewrites them to swath's input and output.

Afterwards the graph takes uint8 RGB and gives (batch, score + class + box, cells), so no later
stage knows where a model came from.
"""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import onnx
from pydantic import ValidationError

from swath.errors import ModelError
from swath.model.card import IOU_THRESHOLD, Card, InputContract, ObjectClass, Output, describe
from swath.model.surgery import Editor, dimensions

_IMAGENET = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)
_MMDEPLOY_NMS = ("NMSRotated", "TRTBatchedRotatedNMS")
_UPRIGHT_IOU = 0.7
"""The upright boxes of neighbours in a diagonal car park overlap a great deal."""
_UNKNOWN_CLASS = {"length_m": 12.0, "width_m": 2.6, "height_m": 3.4}
"""These files give no sizes, so the overlap of tiles is sized for a bus."""


@dataclass(frozen=True)
class Hints:
    """What a file does not say about itself, given to `swath export`."""

    names: tuple[str, ...] = ()
    bgr: bool | None = None


class _Layout(NamedTuple):
    output: Output
    parts: list[str]
    names: tuple[str, ...]
    size: tuple[int, int] | None = None
    batch: int | None = None
    max_boxes: int | None = None


class _Unknown(Exception):
    """The graph fits no known layout."""


def _literal(metadata: Mapping[str, str], key: str, kind: type) -> Any:
    """Ultralytics writes Python's `str()` of each value, and any key may be missing."""
    try:
        value = ast.literal_eval(metadata.get(key, "None"))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError) as error:
        raise ModelError(f"its metadata entry {key!r} cannot be read") from error
    return value if isinstance(value, kind) else kind()


def _names(given: tuple[str, ...], count: int | None) -> tuple[str, ...]:
    if given and count and len(given) != count:
        raise ModelError(f"it has {count} classes, but {len(given)} names")
    if not given and not count:
        raise ModelError("it does not name its classes; convert it with `swath export --names`")
    return given or tuple(f"class {number}" for number in range(count or 0))


def _ultralytics(
    edit: Editor, output: onnx.ValueInfoProto, metadata: Mapping[str, str], hints: Hints
) -> _Layout:
    if len(shape := dimensions(output)) != 3 or metadata.get("task", "obb") not in (
        "obb",
        "detect",
    ):
        raise _Unknown
    listed = _literal(metadata, "names", dict)
    names = hints.names or tuple(str(listed.get(n, f"class {n}")) for n in range(len(listed)))
    head, arguments = metadata.get("head", ""), _literal(metadata, "args", dict)
    oriented = head.startswith("OBB") or metadata.get("task") == "obb"
    capped = _literal(metadata, "end2end", bool) or arguments.get("nms") or head == "RTDETRDecoder"
    if capped or shape[2] in (6, 7):
        if shape[2] not in (6, 7, None):
            raise _Unknown
        oriented = shape[2] == 7 if shape[2] else oriented
        kind: Output = "centred-normalised" if head == "RTDETRDecoder" else "upright"
        rows = edit.channels(edit.channels_first(output.name), [4, 5, 0, 1, 2, 3] + [6] * oriented)
        # Its cap was chosen for its own input size. With NMS inside, images beyond the batch that
        # it was exported with come back empty, even where the batch is dynamic.
        size = tuple(_literal(metadata, "imgsz", list)[::-1]) or (640, 640)
        batch = (_literal(metadata, "batch", int) or 1) if arguments.get("nms") else None
        cap = shape[1] or arguments.get("max_det") or 300
        return _Layout(
            "oriented" if oriented else kind, [rows], _names(names, None), size, batch, cap
        )

    if names and shape[1] in (len(names) + 4, len(names) + 5):
        oriented = shape[1] == len(names) + 5
    elif not (head or "task" in metadata) or (shape[1] or 9) <= 4 + oriented:
        raise _Unknown
    names = _names(names, shape[1] - 4 - oriented if shape[1] else None)
    raw, end = edit.floats(output.name), 4 + len(names)
    parts = edit.best_class(edit.channels(raw, range(4, end)))
    parts.append(edit.channels(raw, [0, 1, 2, 3] + [end] * oriented))
    return _Layout("oriented" if oriented else "centred", parts, names)


def _mmdeploy(edit: Editor, nms: onnx.NodeProto, hints: Hints) -> _Layout:
    """Stock runtimes lack its NMS operator, so the graph is cut at that node's inputs."""
    boxes, scores = nms.input[:2]
    if nms.op_type == "TRTBatchedRotatedNMS":
        boxes = edit.node("Reshape", boxes, edit.constant([0, -1, 5], np.int64))
        scores = edit.channels_first(scores)
    parts = [*edit.best_class(edit.floats(scores)), edit.channels_first(boxes)]
    return _Layout("oriented", parts, _names(hints.names, None), (1024, 1024), batch=1)


def _ppyoloe_r(edit: Editor, outputs: list[onnx.ValueInfoProto], hints: Hints) -> _Layout:
    if len(outputs) != 2 or dimensions(outputs[0])[2:] != [8] or len(dimensions(outputs[1])) != 3:
        raise _Unknown
    edit.constant([[1, 1]], np.float32, "scale_factor")
    parts = [*edit.best_class(edit.floats(outputs[1].name)), edit.channels_first(outputs[0].name)]
    return _Layout("corners", parts, _names(hints.names, dimensions(outputs[1])[1]), batch=1)


def _rewrite(model: onnx.ModelProto, name: str, metadata: Mapping[str, str], hints: Hints) -> Card:
    graph, edit = model.graph, Editor(model)
    weights = {tensor.name for tensor in graph.initializer}
    inputs = {value.name: value for value in graph.input if value.name not in weights}
    images = [value for value in inputs.values() if len(dimensions(value)) == 4]
    if len(images) != 1 or dimensions(images[0])[1] != 3:
        raise _Unknown
    batch, _, height, width = dimensions(images[0])
    order = [2, 1, 0] if hints.bgr else [0, 1, 2]
    nms = next((node for node in graph.node if node.op_type in _MMDEPLOY_NMS), None)
    if nms and hints.bgr is None:
        raise ModelError(
            "an mmdeploy export states neither its classes nor its channel order; convert it with "
            "`swath export --names ... --channels rgb` (bgr for RTMDet)"
        )
    if "scale_factor" in inputs and len(inputs) == 2:
        edit.feed(images[0], *_IMAGENET, order)
        layout = _ppyoloe_r(edit, list(graph.output), hints)
    elif nms and len(inputs) == 1:
        edit.feed(images[0], *_IMAGENET, order)
        layout = _mmdeploy(edit, nms, hints)
    elif len(inputs) == len(graph.output) == 1:
        edit.feed(images[0], 0, 255, order)
        layout = _ultralytics(edit, graph.output[0], metadata, hints)
    else:
        raise _Unknown
    edit.finish(layout.parts)
    if custom := sorted({node.op_type for node in graph.node if node.domain == "mmdeploy"}):
        raise ModelError(f"it needs mmdeploy's {', '.join(custom)}; use a one-stage detector")
    contract = InputContract(
        multiple=max(32, _literal(metadata, "stride", int)),
        size=(width, height) if width and height else layout.size,
        batch=batch or layout.batch,
    )
    return Card(
        name=name,
        classes=tuple(ObjectClass(name=label, **_UNKNOWN_CLASS) for label in layout.names),
        target_gsd_m=None,
        min_score=0.25,
        input=contract,
        output=layout.output,
        max_boxes=layout.max_boxes,
        iou_threshold=IOU_THRESHOLD if layout.output in ("oriented", "corners") else _UPRIGHT_IOU,
    )


def adopt(model: onnx.ModelProto, name: str, metadata: Mapping[str, str], hints: Hints) -> Card:
    """Rewrite a model that has no card, in place, and return a card for it."""
    inputs, outputs = (
        ", ".join(f"{value.name} {dimensions(value)}".replace("None", "?") for value in values[:6])
        for values in (model.graph.input, model.graph.output)
    )
    try:
        return _rewrite(model, name, metadata, hints)
    except _Unknown:
        raise ModelError(
            "it has no swath card, and is no detector of Ultralytics, mmdeploy or PP-YOLOE-R that "
            f"swath knows; its inputs are {inputs}, and its outputs {outputs}"
        ) from None
    except ValidationError as error:
        raise ModelError(f"swath cannot use it: {describe(error)}") from error
