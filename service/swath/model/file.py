"""A model file, read once. Another project's model is converted here, on entry."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from swath.errors import ModelError
from swath.model.card import CLASSIFIER_KEY, METADATA_KEY, Card, Provenance, parse_card
from swath.model.foreign import Hints, adopt

FLOAT_MODEL = Path(__file__).parent / "shipped" / "default.onnx"
DEFAULT_MODEL = FLOAT_MODEL.with_suffix(".int8.onnx")
"""The same network in int8, which is faster on a CPU. A GPU takes `FLOAT_MODEL` in its place."""
SHIPPED = {"default": DEFAULT_MODEL, "thermal": FLOAT_MODEL.with_name("thermal.onnx")}


@dataclass(frozen=True)
class Model:
    path: Path
    card: Card
    graph: bytes = field(repr=False)
    """The ONNX model, with the one input and the one output that the card describes."""

    def with_card(self, **changes: object) -> "Model":
        return replace(self, card=self.card.model_copy(update=changes))

    @property
    def is_quantised(self) -> bool:
        return b"DequantizeLinear" in self.graph

    def proto(self) -> onnx.ModelProto:
        return onnx.load_model_from_string(self.graph)

    def to_bytes(self) -> bytes:
        return with_metadata(self.proto(), METADATA_KEY, self.card)


def with_metadata(proto: onnx.ModelProto, key: str, card: Provenance) -> bytes:
    """Return the content of a file that holds the graph and the card."""
    metadata = {entry.key: entry.value for entry in proto.metadata_props}
    onnx.helper.set_model_props(proto, metadata | {key: card.model_dump_json()})
    content: bytes = proto.SerializeToString()
    return content


@contextmanager
def opened_onnx(path: Path) -> Iterator[tuple[onnx.ModelProto, dict[str, str]]]:
    """Yield a file's model and metadata. What goes wrong with it is reported under its name."""
    try:
        proto = onnx.load_model(path, format="protobuf")
        if not proto.graph.node:
            raise DecodeError
        yield proto, {entry.key: entry.value for entry in proto.metadata_props}
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from error
    except DecodeError as error:
        raise ModelError(f"{path}: not an ONNX model, or cut off") from error
    except (ModelError, onnx.checker.ValidationError) as error:
        raise ModelError(f"{path}: {error}") from error


def read_model(
    source: str | PathLike[str] | None = None, hints: Hints | None = None, *, in_float: bool = False
) -> Model:
    """Read a shipped model by its name, or an ONNX file. `in_float` passes over shipped int8."""
    path = Path("default" if source is None else source)
    path = SHIPPED.get(str(path), path)
    path = FLOAT_MODEL if in_float and path == DEFAULT_MODEL else path
    with opened_onnx(path) as (proto, metadata):
        if METADATA_KEY in metadata:
            card = parse_card(metadata[METADATA_KEY], Card)
        elif CLASSIFIER_KEY in metadata:
            raise ModelError("it is a classifier, which goes beside a detector with --classifier")
        else:
            card = adopt(proto, path.stem, metadata, hints or Hints())
    return Model(path, card, proto.SerializeToString())
