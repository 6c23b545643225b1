"""Annotated images and video."""

from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Any

from swath.imaging.draw import save_picture
from swath.outputs.base import Record
from swath.sources.files import PICTURE_ENDING

_TICKS_A_SECOND = 30_000
_PHOTO_S = 0.5


class Names:
    """Gives each file of a run a name that is neither an input's nor another's of the run."""

    def __init__(self, is_input: Callable[[Path], bool]) -> None:
        self._is_input, self._copies = is_input, Counter[str]()

    def new(self, folder: Path, stem: str, ending: str) -> Path:
        while True:
            self._copies[stem.casefold()] += 1
            copy = self._copies[stem.casefold()]
            numbered = f"{stem}-{copy}" if copy > 1 else stem
            is_taken = copy > 1 and self._copies[numbered.casefold()]
            if not is_taken and not self._is_input(path := folder / f"{numbered}{ending}"):
                self._copies[numbered.casefold()] += copy > 1
                return path


class Pictures:
    """Into a folder, by each frame's name; or under one name, numbered from the second on."""

    def __init__(self, path: Path, is_input: Callable[[Path], bool], *, is_folder: bool) -> None:
        self._path, self._is_folder, self._names = path, is_folder, Names(is_input)

    def add(self, record: Record) -> None:
        if record.answer.result:
            path = self._path
            parts = (
                (path, record.stem, PICTURE_ENDING)
                if self._is_folder
                else (path.parent, path.stem, path.suffix)
            )
            save_picture(self._names.new(*parts), record.annotated)

    def close(self) -> None:
        pass


class Film:
    """MPEG-4 at the frames' own times, in fragments, so that a file that is cut short plays."""

    def __init__(self, path: Path, rate: float) -> None:
        self._path, self._rate = path, Fraction(rate).limit_denominator(1001)
        self._container: Any = None
        self._zero_s: float | None = None
        self._ticks = -1

    def _open(self, height: int, width: int) -> None:
        import av

        options = {"movflags": "frag_every_frame+empty_moov"}
        options = {"cluster_time_limit": "1"} if self._path.suffix.lower() == ".mkv" else options
        self._container = av.open(
            f"file:{self._path}", "w", options=options | {"flush_packets": "1"}
        )
        encoder = self._container.add_stream("mpeg4", rate=self._rate).codec_context
        scale = min(1, 8190 / max(width, height))  # the codec's limit
        encoder.width, encoder.height = (
            max(2, round(side * scale) // 2 * 2) for side in (width, height)
        )
        encoder.time_base = Fraction(1, _TICKS_A_SECOND)
        encoder.qmin = encoder.qmax = 4

    def add(self, record: Record) -> None:
        import av

        if not record.answer.result:
            return
        if not self._container:
            self._open(*record.annotated.shape[:2])
        time_s = record.head.get("time_s", self._ticks / _TICKS_A_SECOND + _PHOTO_S)
        self._zero_s = time_s if self._zero_s is None else self._zero_s
        frame = av.VideoFrame.from_ndarray(record.annotated, format="rgb24")
        frame.pts = self._ticks = max(
            self._ticks + 1, round((time_s - self._zero_s) * _TICKS_A_SECOND)
        )
        frame.time_base = Fraction(1, _TICKS_A_SECOND)
        self._container.mux(self._container.streams.video[0].encode(frame))

    def close(self) -> None:
        if self._container:
            self._container.mux(self._container.streams.video[0].encode())
            self._container.close()
