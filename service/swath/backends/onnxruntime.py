"""ONNX Runtime on a CPU."""

from typing import Any

import onnxruntime

from swath.imaging.decode import Pixels
from swath.model.candidates import Maps
from swath.model.file import Model

CPU_PROVIDER = "CPUExecutionProvider"


def open_session(graph: bytes, providers: list[Any]) -> Any:
    options = onnxruntime.SessionOptions()
    # Shapes follow the pose, so a memory plan for each would pile up unused.
    options.enable_mem_pattern = False
    # A spinning thread would take a core from decoding.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(graph, options, providers)
    session.disable_fallback()
    return session


class OnnxRuntimeNetwork:
    description = "onnxruntime (CPU)"

    def __init__(self, model: Model) -> None:
        self._session = open_session(model.graph, [CPU_PROVIDER])
        self._input = self._session.get_inputs()[0].name

    def run(self, batch: Pixels) -> Maps:
        maps: Maps = self._session.run(None, {self._input: batch})[0]
        return maps
