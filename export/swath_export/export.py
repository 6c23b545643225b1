"""`swath export`: convert, check against the source, and only then write."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from swath.backends.base import Backend
from swath.backends.host import HostBackend
from swath.backends.openvino import OpenVinoNetwork
from swath.errors import InputError
from swath.model.file import Model, read_model
from swath.model.foreign import Hints
from swath.model.surgery import is_float32, to_half
from swath_export.parity import TOLERANCES, check_parity
from swath_export.quantise import quantise
from swath_export.samples import sample_tiles

if TYPE_CHECKING:
    from swath_models.recipe import Recipe

_CALIBRATION_TILES, _PARITY_TILES = 96, 24


@dataclass(frozen=True)
class Request:
    source: Path
    """A checkpoint or an ONNX file."""
    out: Path
    """An `.onnx` or an `.engine` file."""
    precision: str = "fp32"
    images: tuple[str, ...] = ()
    data: Path | None = None
    device: str = "cpu"
    gsd_m: float | None = None
    hints: Hints = field(default_factory=Hints)

    def __post_init__(self) -> None:
        if self.out.suffix not in (".onnx", ".engine"):
            raise InputError(f"{self.out}: --out ends in .onnx or .engine")
        if self.out.resolve() == self.source.resolve():
            raise InputError(f"{self.out}: that is the source; name another file with --out")
        if self.precision not in TOLERANCES:
            raise InputError(
                f"--precision is one of {', '.join(TOLERANCES)}, not {self.precision!r}"
            )
        if self.precision == "int8" and not self.images:
            raise InputError("int8 is calibrated on your own images; give them with --images")
        if self.data and (self.source.suffix == ".onnx" or self.out.suffix == ".engine"):
            raise InputError("--data needs a checkpoint's recipe, and an ONNX file to score")


def _exactly(model: Model) -> Backend[Any]:
    return HostBackend(OpenVinoNetwork(model, exact=True), model.card)


def _read_source(request: Request) -> tuple[Model, Backend[Any], "Recipe | None"]:
    if request.source.suffix == ".onnx":
        model = read_model(request.source, request.hints)
        return model, _exactly(model), None
    from swath_export.from_checkpoint import TrainedNetwork

    network = TrainedNetwork(request.source)
    model = network.to_model()
    return model, HostBackend(network, model.card), network.recipe


def _in_precision(model: Model, request: Request) -> Model:
    if request.precision == "fp32":
        return model
    proto = model.proto()
    if model.card.output != "dense" or not is_float32(proto):
        raise InputError(
            f"{request.precision} is made from swath's own float32 models; "
            "export another project's model in that precision with its own tools"
        )
    model = model.with_card(accuracy={})  # it was measured in another precision
    if request.precision == "int8":
        tiles = sample_tiles(request.images, model.card, _CALIBRATION_TILES, seed=0)
        return quantise(
            model, tiles, for_gpu=request.device != "cpu" or request.out.suffix == ".engine"
        )
    to_half(proto)
    return replace(model, graph=proto.SerializeToString())


def _engine(model: Model, device: str) -> tuple[Backend[Any], bytes]:
    from swath.backends.choose import load_backend

    backend: Any = load_backend("tensorrt", model, None if device == "cpu" else device)
    return backend, bytes(memoryview(backend.network.engine.serialize()))


def export(request: Request, say: Callable[[str], None]) -> Model:
    """Write `request.out` atomically, and return the model that it holds."""
    model, source, recipe = _read_source(request)
    model = _in_precision(model, request)
    model = model.with_card(target_gsd_m=request.gsd_m or model.card.target_gsd_m)
    precision = request.precision
    if request.out.suffix == ".engine":
        result, content = _engine(model, request.device)
        precision = "int8" if model.is_quantised else "fp16"
    else:
        result, content = _exactly(model), model.to_bytes()
    tiles = sample_tiles(request.images, result.card, _PARITY_TILES, seed=1)
    say(f"parity: {check_parity(source, result, tiles, precision)}")

    request.out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=request.out.parent) as folder:
        draft = Path(folder, request.out.name)
        draft.write_bytes(content)
        if request.data and recipe:
            from swath_models.scoring import score_sources

            say("scoring the validation split")
            model = model.with_card(accuracy=score_sources(draft, request.data, recipe))
            draft.write_bytes(model.to_bytes())
        draft.replace(request.out)
    return model
