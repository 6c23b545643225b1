"""What every output is given, and what it provides."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from swath.frames import Answer
from swath.imaging.decode import Pixels, read_pixels
from swath.imaging.draw import draw_detections


@dataclass(frozen=True, eq=False)
class Record:
    """An answer and where it came from. What several outputs need is made once."""

    answer: Answer
    head: dict[str, Any]
    """`source`; in a video also `frame` and `time_s`."""

    @property
    def stem(self) -> str:
        """A name for its files."""
        stem = Path(self.head["source"]).stem.replace(":", "-")
        return f"{stem}-{self.head['frame']:06}" if "frame" in self.head else stem

    @cached_property
    def line(self) -> dict[str, Any]:
        """Its line of the JSON format."""
        result = self.answer.result
        return self.head | (result.to_dict() if result else {"error": str(self.answer.error)})

    @cached_property
    def pixels(self) -> Pixels:
        return read_pixels(self.answer.frame.still)

    @cached_property
    def annotated(self) -> Pixels:
        assert self.answer.result
        draw_detections(pixels := self.pixels.copy(), self.answer.result.detections)
        return pixels


class Output(Protocol):
    def add(self, record: Record) -> None:
        """Take a frame that has a result or an error."""

    def close(self) -> None: ...
