"""What goes into a stream and what comes out, and the options of a request."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypedDict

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


class Keywords(TypedDict, total=False):
    """`Options`, as the keyword arguments of a call."""

    min_score: float | None
    gsd_m: float | None
    classes: Sequence[str]


@dataclass(frozen=True)
class Options:
    """Overrides of the model's card."""

    min_score: float | None = None
    gsd_m: float | None = None
    classes: Sequence[str] = ()
    """Report only these. Large ones alone may be planned coarser."""

    def __post_init__(self) -> None:
        names = [self.classes] if isinstance(self.classes, str) else self.classes
        object.__setattr__(self, "classes", tuple(map(str, names)))
        if self.min_score is not None:
            checked_number("min_score", self.min_score, 0, 1)
        if self.gsd_m is not None:
            checked_number("gsd_m", self.gsd_m, 0.001, 100)
