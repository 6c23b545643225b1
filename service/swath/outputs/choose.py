"""Chooses each output by its extension, and keeps it off the inputs."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from swath.errors import InputError
from swath.imaging.draw import PICTURE_SUFFIXES
from swath.outputs.base import Output
from swath.outputs.labels import Labels
from swath.outputs.maps import GEOJSON, KML, Map
from swath.outputs.pictures import Film, Pictures
from swath.outputs.tables import Csv, JsonLines

_TEXTS = (".jsonl", ".csv", ".geojson", ".kml")
_FILMS, _DATA_SETS = (".mp4", ".mov", ".mkv"), (".dota", ".yolo")
_SUFFIXES = (*_TEXTS, *PICTURE_SUFFIXES, *_FILMS, *_DATA_SETS)


def _identity(path: str | Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = Path(path).stat()
        return status.st_dev, status.st_ino
    return None


class Destinations:
    """Checks every path before any is opened."""

    def __init__(self, paths: Sequence[Path], inputs: Iterable[str | Path]) -> None:
        self._inputs = {_identity(name) for name in inputs} - {None} if paths else set()
        self._kinds = {path: self._kind(path) for path in dict.fromkeys(map(Path.resolve, paths))}
        self.need_pixels = any(kind not in _TEXTS for kind in self._kinds.values())

    def _is_input(self, path: Path) -> bool:
        return _identity(path) in self._inputs

    def _kind(self, path: Path) -> str:
        suffix = path.suffix.lower()
        if suffix in _DATA_SETS:
            if path.exists() and any(path.iterdir()):
                raise InputError(f"{path} is not empty, and its labels may have been corrected")
            return suffix
        if path.is_dir() or not (suffix[1:2].isalpha() or path.exists()):
            return ""
        if self._is_input(path):
            raise InputError(f"{path}: that is an input, which is never overwritten")
        if suffix not in _SUFFIXES:
            raise InputError(f"{path}: --out is a folder, or ends in one of {' '.join(_SUFFIXES)}")
        return suffix

    def open(self, classes: Sequence[str], rate: float) -> Iterable[Output]:
        for path, kind in self._kinds.items():
            (path.parent if kind else path).mkdir(parents=True, exist_ok=True)
            match kind:
                case ".jsonl":
                    yield JsonLines(path)
                case ".csv":
                    yield Csv(path)
                case ".geojson" | ".kml":
                    yield Map(path, KML if kind == ".kml" else GEOJSON)
                case _ if kind in _DATA_SETS:
                    yield Labels(path, classes, is_yolo=kind == ".yolo")
                case _ if kind in _FILMS:
                    yield Film(path, rate)
                case _:
                    yield Pictures(path, self._is_input, is_folder=not kind)
