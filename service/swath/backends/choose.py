"""Turns the names of a backend and a device into a loaded backend."""

import ctypes
import logging
import re
import sys
from importlib import import_module
from importlib.metadata import distributions
from importlib.util import find_spec
from typing import Any

from swath.backends.base import Backend
from swath.backends.host import HostBackend
from swath.errors import BackendError, ModelError, SwathError
from swath.model.file import Model

_INSTALL = {
    "tensorrt": 'in a clone of swath, pip install ".[tensorrt]"',
    "onnxruntime": 'pip install onnxruntime, or for a GPU pip install ".[gpu]" in a clone of swath',
    "torch": "pip install torch torchvision",
    "openvino": "pip install openvino",
}
"""Every backend, the fastest on a GPU first."""
_HOST_NETWORKS = {"openvino": "OpenVinoNetwork", "onnxruntime": "OnnxRuntimeNetwork"}

_log = logging.getLogger(__name__)


def gpu_present() -> bool:
    """Ask NVIDIA's driver, which is far quicker than importing torch."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return bool(driver.cuInit(0) == 0)


def _has_gpu_build(name: str) -> bool:
    if name == "onnxruntime":
        return any(distributions(name="onnxruntime-gpu"))
    return name != "openvino" and find_spec(name) is not None


def _load(name: str, model: Model, device: str) -> Backend[Any]:
    try:
        if device == "cpu" and name in _HOST_NETWORKS:
            network = getattr(import_module(f"swath.backends.{name}"), _HOST_NETWORKS[name])
            return HostBackend(network(model), model.card)
        from swath.gpu.load import load_on_device

        return load_on_device(name, model, device)
    except (ImportError, BackendError) as error:
        raise BackendError(
            f"the {name} backend cannot run on {device}: {error}; to install it: {_INSTALL[name]}"
        ) from error
    except SwathError:
        raise
    except Exception as error:  # each runtime has error types of its own
        raise ModelError(f"{model.path}: {name} cannot load it: {error}") from error


def _fastest(model: Model, device: str | None) -> Backend[Any]:
    if device != "cpu" and (device or gpu_present()):
        problems = []
        for name in filter(_has_gpu_build, _INSTALL):
            try:
                return _load(name, model, device or "cuda")
            except (BackendError, ModelError) as error:
                problems.append(str(error))
                _log.warning("%s", error)
        if device:
            raise BackendError(
                f"no backend can run on {device}: " + ("; ".join(problems) or _INSTALL["torch"])
            )
        _log.warning("using the CPU although there is a GPU; for it: %s", _INSTALL["tensorrt"])
    only_onnxruntime = find_spec("onnxruntime") and not find_spec("openvino")
    return _load("onnxruntime" if only_onnxruntime else "openvino", model, "cpu")


def load_backend(name: str, model: Model, device: str | None = None) -> Backend[Any]:
    """Load `model`. A GPU asked for, by device or by backend, is never swapped for a CPU."""
    if name != "auto" and name not in _INSTALL:
        raise BackendError(f"unknown backend {name!r}; use auto, {', '.join(_INSTALL)}")
    if device is not None and not re.fullmatch(r"cpu|cuda|(cuda:)?\d{1,2}", device):
        raise BackendError(f"unknown device {device!r}; use cpu, cuda, or a number as in cuda:1")
    device = f"cuda:{device}" if device and device.isdecimal() else device
    if name == "auto":
        return _fastest(model, device)
    if device is None:
        on_gpu = name not in _HOST_NETWORKS or (_has_gpu_build(name) and gpu_present())
        device = "cuda" if on_gpu else "cpu"
    if name == ("tensorrt" if device == "cpu" else "openvino"):
        raise BackendError(f"the {name} backend does not run on {device}")
    return _load(name, model, device)
