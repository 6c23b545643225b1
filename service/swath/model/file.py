"""A model file, read once. Another project's model is converted here, on entry.

Importing `onnx` can take longer than all the rest of a start, so swath's own files do without it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from swath.errors import ModelError
from swath.model.card import CLASSIFIER_KEY, METADATA_KEY, Card, Provenance, parse_card

if TYPE_CHECKING:
    import onnx

    from swath.model.foreign import Hints

_GRAPH, _METADATA = 7, 14
"""Fields of ONNX's `ModelProto`."""
_EXTERNAL = b"\n\x08location"
"""How a tensor names a file that holds its weights."""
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

    def proto(self) -> "onnx.ModelProto":
        import onnx

        return onnx.load_model_from_string(self.graph)

    def to_bytes(self) -> bytes:
        return with_metadata(self.proto(), METADATA_KEY, self.card)


def with_metadata(proto: "onnx.ModelProto", key: str, card: Provenance) -> bytes:
    """Return the content of a file that holds the graph and the card."""
    import onnx

    metadata = {entry.key: entry.value for entry in proto.metadata_props}
    onnx.helper.set_model_props(proto, metadata | {key: card.model_dump_json()})
    content: bytes = proto.SerializeToString()
    return content


def _fields(message: bytes, number: int) -> list[bytes]:
    fields: Any = UnknownFieldSet(Empty.FromString(message))
    return [f.data for f in fields if f.field_number == number and isinstance(f.data, bytes)]


@contextmanager
def opened_onnx(path: Path) -> Iterator[tuple[bytes, dict[str, str]]]:
    """Yield a file's content and metadata. What goes wrong with it is reported under its name."""
    try:
        content = path.read_bytes()
        if not _fields(content, _GRAPH):
            raise DecodeError
        entries = (
            [b"".join(_fields(e, n)).decode() for n in (1, 2)] for e in _fields(content, _METADATA)
        )
        yield content, dict(entries)
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from error
    except (DecodeError, UnicodeError) as error:
        raise ModelError(f"{path}: not an ONNX model, or cut off") from error
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from error


def _whole(content: bytes, path: Path) -> "onnx.ModelProto":
    """Parse a model, with the weights that it keeps in files beside it."""
    import onnx

    proto = onnx.load_model_from_string(content)
    try:
        onnx.load_external_data_for_model(proto, str(path.parent))
    except onnx.checker.ValidationError as error:
        raise ModelError(str(error)) from error
    return proto


def read_model(
    source: str | PathLike[str] | None = None,
    hints: "Hints | None" = None,
    *,
    in_float: bool = False,
) -> Model:
    """Read a shipped model by its name, or an ONNX file. `in_float` passes over shipped int8."""
    path = Path("default" if source is None else source)
    path = SHIPPED.get(str(path), path)
    path = FLOAT_MODEL if in_float and path == DEFAULT_MODEL else path
    with opened_onnx(path) as (content, metadata):
        if CLASSIFIER_KEY in metadata:
            raise ModelError("it is a classifier, which goes beside a detector with --classifier")
        if METADATA_KEY in metadata:
            graph = _whole(content, path).SerializeToString() if _EXTERNAL in content else content
            return Model(path, parse_card(metadata[METADATA_KEY], Card), graph)
        from swath.model.foreign import Hints, adopt

        card = adopt(proto := _whole(content, path), path.stem, metadata, hints or Hints())
    return Model(path, card, proto.SerializeToString())
