"""Which frames of a video are wanted: a time range and a rate limit."""

import math
from dataclasses import dataclass, field

from swath.errors import InputError
from swath.pose import checked_number

_ROUNDING_S = 0.002


@dataclass
class Selection:
    fps: float | None = None
    start_s: float = 0.0
    end_s: float = math.inf
    _due: float = field(default=0.0, init=False)

    def __post_init__(self) -> None:
        if self.fps is not None:
            checked_number("fps", self.fps, 0.001, 1000)
        if not checked_number("start_s", self.start_s, 0, 1e9) < self.end_s:
            raise InputError(f"the end, {self.end_s} s, must come after the start")

    def wants(self, time_s: float) -> bool:
        """Ask for each frame, in the order in which they are shown."""
        if (self.start_s and time_s < self.start_s - _ROUNDING_S) or self.is_past(time_s):
            return False
        if not self.fps:
            return True
        slot = math.floor((time_s - self.start_s + _ROUNDING_S) * self.fps)
        is_due, self._due = slot >= self._due, max(self._due, slot + 1)
        return is_due

    def is_past(self, time_s: float) -> bool:
        return time_s >= self.end_s - _ROUNDING_S
