"""A model file, read once. Another project's model is converted here, on entry."""

from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from swath.errors import ModelError
from swath.model.card import METADATA_KEY, Card, parse_card
from swath.model.foreign import Hints, adopt

FLOAT_MODEL = Path(__file__).parent / "swath-vehicles.onnx"
DEFAULT_MODEL = FLOAT_MODEL.with_suffix(".int8.onnx")
"""The same network in int8, which is faster on a CPU. A GPU takes `FLOAT_MODEL` in its place."""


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
        """Return the content of a file that holds the graph and the card."""
        proto = self.proto()
        metadata = {entry.key: entry.value for entry in proto.metadata_props}
        onnx.helper.set_model_props(proto, metadata | {METADATA_KEY: self.card.model_dump_json()})
        content: bytes = proto.SerializeToString()
        return content


def read_model(path: str | PathLike[str] | None = None, hints: Hints | None = None) -> Model:
    """Read an ONNX file; by default the shipped one."""
    path = Path(DEFAULT_MODEL if path is None else path)
    try:
        proto = onnx.load_model(path, format="protobuf")
        if not proto.graph.node:
            raise DecodeError
        metadata = {entry.key: entry.value for entry in proto.metadata_props}
        if METADATA_KEY in metadata:
            card = parse_card(metadata[METADATA_KEY])
        else:
            card = adopt(proto, path.stem, metadata, hints or Hints())
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from error
    except DecodeError as error:
        raise ModelError(f"{path}: not an ONNX model, or cut off") from error
    except (ModelError, onnx.checker.ValidationError) as error:
        raise ModelError(f"{path}: {error}") from error
    return Model(path, card, proto.SerializeToString())
