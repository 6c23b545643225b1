"""A model file, read once."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from swath.errors import ModelError
from swath.model.card import Card, read_card

DEFAULT_MODEL = Path(__file__).parent / "swath-vehicles.onnx"


@dataclass(frozen=True)
class Model:
    path: Path
    card: Card
    graph: bytes = field(repr=False)
    """The ONNX file's content."""


def read_model(path: str | PathLike[str] | None = None) -> Model:
    """Read an ONNX file with a swath card; by default the shipped one."""
    path = Path(DEFAULT_MODEL if path is None else path)
    try:
        graph = path.read_bytes()
        metadata = onnx.load_model_from_string(graph).metadata_props
        return Model(path, read_card({entry.key: entry.value for entry in metadata}), graph)
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from error
    except DecodeError as error:
        raise ModelError(f"{path}: not an ONNX model, or cut off") from error
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from error
