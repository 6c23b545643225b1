"""`swath export`: convert, check against the source, and only then write."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from swath.backends.base import Backend
from swath.backends.host import HostBackend
from swath.backends.openvino import OpenVinoNetwork, compile_for_cpu
from swath.errors import InputError
from swath.model.card import CLASSIFIER_KEY, Provenance
from swath.model.file import Model, read_model, with_metadata
from swath.model.foreign import Hints
from swath.model.surgery import is_float32, to_half
from swath_export.parity import TOLERANCES, check_parity, check_probabilities
from swath_export.quantise import quantise
from swath_export.samples import sample_tiles

if TYPE_CHECKING:
    from swath_export.from_checkpoint import TrainedClassifier
    from swath_models.recipe import Recipe

_CALIBRATION_TILES, _PARITY_TILES = 96, 24

Say = Callable[[str], None]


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
        tiles = sample_tiles(request.images, model.card.input.size, _CALIBRATION_TILES, seed=0)
        return quantise(
            model, tiles, for_gpu=request.device != "cpu" or request.out.suffix == ".engine"
        )
    to_half(proto)
    return replace(model, graph=proto.SerializeToString())


def _engine(model: Model, device: str) -> tuple[Backend[Any], bytes]:
    from swath.backends.choose import load_backend

    backend: Any = load_backend("tensorrt", model, None if device == "cpu" else device)
    return backend, bytes(memoryview(backend.network.engine.serialize()))


@contextmanager
def _draft(out: Path, content: bytes) -> Iterator[Path]:
    """Yield a file of this content, which becomes `out` if nothing goes wrong."""
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as folder:
        (draft := Path(folder, out.name)).write_bytes(content)
        yield draft
        draft.replace(out)


def _export_detector(
    request: Request, model: Model, source: Backend[Any], recipe: "Recipe | None", say: Say
) -> Provenance:
    model = _in_precision(model, request)
    model = replace(model, card=model.card.at_gsd(request.gsd_m))
    precision = request.precision
    if request.out.suffix == ".engine":
        result, content = _engine(model, request.device)
        precision = "int8" if model.is_quantised else "fp16"
    else:
        result, content = _exactly(model), model.to_bytes()
    tiles = sample_tiles(request.images, result.card.input.size, _PARITY_TILES, seed=1)
    say(f"parity: {check_parity(source, result, tiles, precision)}")
    with _draft(request.out, content) as draft:
        if request.data and recipe:
            from swath_export.measured import measured_detector

            say("scoring the validation split")
            model = replace(model, card=measured_detector(draft, request.data, recipe))
            draft.write_bytes(model.to_bytes())
    return model.card


def _export_classifier(request: Request, trained: "TrainedClassifier", say: Say) -> Provenance:
    if request.precision != "fp32" or request.out.suffix != ".onnx":
        raise InputError("a classifier is exported to ONNX in fp32")
    proto, card = trained.to_proto(), trained.card
    crops = np.stack(sample_tiles(request.images, (card.side, card.side), _PARITY_TILES, seed=1))
    run, _ = compile_for_cpu(proto.SerializeToString(), exact=True)
    say(f"parity: {check_probabilities(trained.run(crops), run(crops))}")
    with _draft(request.out, with_metadata(proto, CLASSIFIER_KEY, card)) as draft:
        if request.data:
            from swath_export.measured import measured_classifier

            card = measured_classifier(draft, request.data, trained.recipe)
            draft.write_bytes(with_metadata(proto, CLASSIFIER_KEY, card))
    return card


def export(request: Request, say: Say) -> Provenance:
    """Write `request.out` atomically, and return the card that it holds."""
    if request.source.suffix == ".onnx":
        model = read_model(request.source, request.hints)
        return _export_detector(request, model, _exactly(model), None, say)
    from swath_export.from_checkpoint import TrainedDetector, read_trained

    trained = read_trained(request.source)
    if not isinstance(trained, TrainedDetector):
        return _export_classifier(request, trained, say)
    model = trained.to_model()
    return _export_detector(request, model, HostBackend(trained, model.card), trained.recipe, say)
