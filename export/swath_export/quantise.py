"""int8 as Q/DQ nodes, calibrated on sample tiles."""

import logging
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import swath.backends  # noqa: F401  (turns ONNX Runtime's telemetry off)
from swath.imaging.decode import Pixels
from swath.model.file import Model


def quantise(model: Model, tiles: Sequence[Pixels], *, for_gpu: bool) -> Model:
    """Quantise the convolutions, all but the head. TensorRT takes only symmetric activations."""
    from onnxruntime import quantization

    proto = model.proto()
    name = proto.graph.input[0].name
    feeds = ({name: np.stack([tile] * (model.card.input.batch or 1))} for tile in tiles)
    head = [node.name for node in proto.graph.node if node.op_type == "Conv"][-1]
    types = quantization.QuantType
    logging.disable(logging.WARNING)  # it advises steps that do not apply here
    try:
        with tempfile.TemporaryDirectory() as folder:
            quantization.quantize_static(
                proto,
                out := Path(folder, "int8.onnx"),
                SimpleNamespace(get_next=lambda: next(feeds, None)),
                op_types_to_quantize=["Conv", "Relu", "Add", "Resize"],
                nodes_to_exclude=[head],
                per_channel=True,
                reduce_range=not for_gpu,  # 8-bit weights overflow on x86 CPUs without VNNI
                activation_type=types.QInt8 if for_gpu else types.QUInt8,
                weight_type=types.QInt8,
                extra_options={
                    "ActivationSymmetric": for_gpu,
                    "QuantizeBias": not for_gpu,
                    "CalibMovingAverage": True,
                },
            )
            return replace(model, graph=out.read_bytes())
    finally:
        logging.disable(logging.NOTSET)
