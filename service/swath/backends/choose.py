"""Turns a backend's name into a loaded backend."""

from importlib import import_module
from importlib.metadata import distributions
from importlib.util import find_spec

from swath.backends.base import Backend
from swath.errors import BackendError, ModelError
from swath.model.file import Model

_FOR_A_GPU = 'pip install "onnxruntime-gpu[cuda,cudnn]"'
_INSTALL = {
    "openvino": "pip install openvino",
    "onnxruntime": f"pip install onnxruntime, or for an NVIDIA GPU {_FOR_A_GPU} (never both)",
}


def _load(name: str, model: Model) -> Backend:
    try:
        module = import_module(f"swath.backends.{name}")
    except ImportError as error:
        raise BackendError(f"the {name} backend cannot run ({error}); {_INSTALL[name]}") from error
    try:
        backend: Backend = module.load(model)
    except Exception as error:  # each runtime has error types of its own
        raise ModelError(f"{model.path}: {name} cannot load it: {error}") from error
    return backend


def load_backend(name: str, model: Model) -> Backend:
    """Load `model`. `auto` takes ONNX Runtime on a GPU, then OpenVINO, then ONNX Runtime."""
    if name in _INSTALL:
        return _load(name, model)
    if name in ("tensorrt", "torch"):
        raise BackendError(
            f"this version of swath has no {name} backend; "
            f"for an NVIDIA GPU, {_FOR_A_GPU} and use the onnxruntime backend"
        )
    if name != "auto":
        raise BackendError(f"unknown backend {name!r}; use auto, openvino or onnxruntime")
    if find_spec("onnxruntime") and not find_spec("openvino"):
        return _load("onnxruntime", model)
    if any(distributions(name="onnxruntime-gpu")):
        backend = _load("onnxruntime", model)
        if "CUDA" in backend.description:
            return backend
    return _load("openvino", model)
