"""ONNX Runtime, on CUDA where its GPU build finds a GPU, otherwise on the CPU."""

import onnxruntime

from swath.backends.base import CPU_BATCH_PIXELS
from swath.imaging.decode import Pixels
from swath.model.candidates import Maps
from swath.model.file import Model

_CUDA = "CUDAExecutionProvider"
_CUDA_BATCH_PIXELS = 12_000_000


def has_cuda() -> bool:
    """Return whether this is the GPU build, which does not prove that a GPU is there."""
    return _CUDA in onnxruntime.get_available_providers()


class OnnxRuntimeBackend:
    def __init__(self, model: Model) -> None:
        options = onnxruntime.SessionOptions()
        # Shapes follow the pose, so a memory plan for each would pile up unused.
        options.enable_mem_pattern = False
        # A spinning thread would take a core from decoding.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        providers: list[str | tuple[str, dict[str, str]]] = ["CPUExecutionProvider"]
        if has_cuda():
            onnxruntime.preload_dlls()
            providers.insert(0, (_CUDA, {"cudnn_conv_algo_search": "HEURISTIC"}))
        self._session = onnxruntime.InferenceSession(model.graph, options, providers)
        self._session.disable_fallback()
        self._input = self._session.get_inputs()[0].name
        on_gpu = _CUDA in self._session.get_providers()  # one that fails to load is left out
        self.description = f"onnxruntime ({'CUDA' if on_gpu else 'CPU'})"
        self.batch_pixels = _CUDA_BATCH_PIXELS if on_gpu else CPU_BATCH_PIXELS

    def run(self, batch: Pixels) -> Maps:
        maps: Maps = self._session.run(None, {self._input: batch})[0]
        return maps


load = OnnxRuntimeBackend
