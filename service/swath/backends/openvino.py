"""OpenVINO on a CPU, in bf16 where the CPU has it."""

from collections.abc import Callable

import openvino

from swath.imaging.decode import Pixels
from swath.model.candidates import Maps
from swath.model.file import Model


def compile_for_cpu(graph: bytes, *, exact: bool) -> tuple[Callable[[Pixels], Maps], str]:
    """Return a function that runs an ONNX graph, and the precision that it computes in."""
    core = openvino.Core()
    options = {
        "PERFORMANCE_HINT": "LATENCY",
        "ENABLE_CPU_PINNING": False,  # decoding shares the cores
        # Kernels are generated for each input shape, about 3 MB a shape. This keeps about 18.
        "CPU_RUNTIME_CACHE_CAPACITY": "720",
    }
    if exact:
        options["INFERENCE_PRECISION_HINT"] = "f32"
    compiled = core.compile_model(core.read_model(graph), "CPU", options)
    request = compiled.create_infer_request()

    def run(batch: Pixels) -> Maps:
        maps: Maps = request.infer([batch], share_inputs=True, share_outputs=True)[0]
        return maps

    return run, compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name()


class OpenVinoNetwork:
    def __init__(self, model: Model, *, exact: bool = False) -> None:
        # Other projects decode boxes inside the graph, where bf16 would round them to 4 pixels.
        exact = exact or model.card.output != "dense"
        self._run, precision = compile_for_cpu(model.graph, exact=exact)
        self.description = f"openvino (CPU, {'int8' if model.is_quantised else precision})"

    def run(self, batch: Pixels) -> Maps:
        return self._run(batch)
