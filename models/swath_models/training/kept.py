"""Decoded images, kept in memory while there is room."""

from collections.abc import Callable
from pathlib import Path

from swath.imaging.decode import Pixels

_ROOM_BYTES = 3 * 2**30


class Kept:
    """Images are drawn at random, so keeping the first to come does as well as any rule."""

    def __init__(self, load: Callable[[Path], list[Pixels]]) -> None:
        self._load, self._room_bytes = load, _ROOM_BYTES
        self._kept: dict[Path, list[Pixels]] = {}

    def __getitem__(self, path: Path) -> list[Pixels]:
        if (arrays := self._kept.get(path)) is None:
            arrays = self._load(path)
            if self._room_bytes > 0:
                self._kept[path] = arrays
                self._room_bytes -= sum(array.nbytes for array in arrays)
        return arrays
