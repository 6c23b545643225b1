"""What goes into a stream and what comes out, and the options of a request."""

from dataclasses import dataclass, field

from swath.errors import SwathError
from swath.imaging.decode import Image
from swath.pose import Pose, checked_number
from swath.results import Result


@dataclass(frozen=True, eq=False)
class Frame:
    """One image of a stream."""

    image: Image = field(repr=False)
    pose: Pose | None = None
    id: str | int | None = None
    """The caller's own name or number for it."""
    capture_time_s: float | None = None


@dataclass(frozen=True, eq=False)
class Answer:
    """The one answer to a frame: a result, an error, or neither if a live stream dropped it."""

    frame: Frame
    result: Result | None = None
    error: SwathError | None = None

    @property
    def dropped(self) -> bool:
        return self.result is None and self.error is None


@dataclass(frozen=True)
class Options:
    """Overrides of the model's card."""

    min_score: float | None = None
    gsd_m: float | None = None

    def __post_init__(self) -> None:
        if self.min_score is not None:
            checked_number("min_score", self.min_score, 0, 1)
        if self.gsd_m is not None:
            checked_number("gsd_m", self.gsd_m, 0.001, 100)
