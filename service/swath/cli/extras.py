"""Says which extra a command needs, where that is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager

from swath.errors import SwathError


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        package = error.name if error.name == "onnxruntime" else f'".[{extra}]" in a clone of swath'
        raise SwathError(f"this needs {error.name}; run pip install {package}") from error
