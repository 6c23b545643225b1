"""Builds an engine with TensorRT 10 or 11. Most of its calls return a failure, and do not raise."""

import logging
import time
from collections.abc import Sequence

import tensorrt as trt

from swath.errors import ModelError

LOGGER = trt.Logger(trt.Logger.WARNING)
_PROGRESS_EVERY_S = 5.0
_log = logging.getLogger(__name__)


class _Progress(trt.IProgressMonitor):  # type: ignore[misc, unused-ignore]
    def __init__(self) -> None:
        trt.IProgressMonitor.__init__(self)
        self._steps: dict[str, int] = {}
        self._reported = time.monotonic()

    def phase_start(self, phase_name: str, parent_phase: str, num_steps: int) -> None:
        self._steps[phase_name] = num_steps

    def step_complete(self, phase_name: str, step: int) -> bool:
        if time.monotonic() - self._reported > _PROGRESS_EVERY_S:
            self._reported = time.monotonic()
            _log.info("  %s: step %d of %d", phase_name, step + 1, self._steps.get(phase_name, 0))
        return True

    def phase_finish(self, phase_name: str) -> None:
        self._steps.pop(phase_name, None)


def build_plan(graph: bytes, shapes: Sequence[Sequence[int]]) -> bytes:
    """Return an engine with one profile for each input shape, in the graph's own precision."""
    _log.info("building a TensorRT engine for this GPU; it is kept for the next start")
    builder = trt.Builder(LOGGER)
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, LOGGER)
    if not parser.parse(graph):
        problems = (parser.get_error(n).desc() for n in range(parser.num_errors))
        raise ModelError(f"TensorRT cannot parse the model: {'; '.join(problems)}")
    config, progress = builder.create_builder_config(), _Progress()
    config.progress_monitor = progress
    for shape in shapes:
        profile, size = builder.create_optimization_profile(), trt.Dims(list(shape))
        profile.set_shape(network.get_input(0).name, size, size, size)
        config.add_optimization_profile(profile)
    plan = builder.build_serialized_network(network, config)
    if plan is None:
        raise ModelError("TensorRT could not build an engine; its log is above")
    return bytes(memoryview(plan))  # type: ignore[arg-type, unused-ignore]
