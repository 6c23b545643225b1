"""OpenVINO on a CPU, in bf16 where the CPU has it."""

import openvino

from swath.imaging.decode import Pixels
from swath.model.candidates import Maps
from swath.model.file import Model


class OpenVinoNetwork:
    def __init__(self, model: Model, *, exact: bool = False) -> None:
        core = openvino.Core()
        options = {
            "PERFORMANCE_HINT": "LATENCY",
            "ENABLE_CPU_PINNING": False,  # decoding shares the cores
            # Kernels are generated for each input shape, about 3 MB a shape. This keeps about 18.
            "CPU_RUNTIME_CACHE_CAPACITY": "720",
        }
        # Other projects decode boxes inside the graph, where bf16 would round them to 4 pixels.
        if exact or model.card.output != "dense":
            options["INFERENCE_PRECISION_HINT"] = "f32"
        compiled = core.compile_model(core.read_model(model.graph), "CPU", options)
        precision = compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name()
        self.description = f"openvino (CPU, {'int8' if model.is_quantised else precision})"
        self._request = compiled.create_infer_request()

    def run(self, batch: Pixels) -> Maps:
        maps: Maps = self._request.infer([batch], share_inputs=True, share_outputs=True)[0]
        return maps
