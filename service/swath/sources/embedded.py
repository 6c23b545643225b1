"""Telemetry inside a video: DJI's subtitle track, or KLV."""

from typing import Any

from swath.telemetry.klv import Klv
from swath.telemetry.readings import Reading
from swath.telemetry.srt import read_entry

_SUBTITLES = {"mov_text": 2, "srt": 0, "subrip": 0, "text": 0}
"""Each codec, and the bytes before its text."""


class Embedded:
    def __init__(self, container: Any, size: tuple[int, int]) -> None:
        self._size, self._klv = size, Klv()
        names = {stream: getattr(stream, "name", None) for stream in container.streams}
        self._subtitles = {s.index: _SUBTITLES[n] for s, n in names.items() if n in _SUBTITLES}
        self.streams = [s for s, name in names.items() if name in ("klv", *_SUBTITLES)]

    def readings(self, packet: Any) -> list[Reading]:
        if (start := self._subtitles.get(packet.stream.index)) is not None:
            return [read_entry(bytes(packet)[start:].decode(errors="replace"), self._size)]
        return list(self._klv.readings(bytes(packet)))
