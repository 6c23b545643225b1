"""Poses over time, from which each frame takes its own."""

import threading
from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from functools import reduce

from swath.geometry.attitude import wrapped
from swath.pose import Pose
from swath.telemetry.readings import Reading, pose_of, usable

STALE_S = 2.0
"""A value that is farther from a frame than this counts as absent."""
_CIRCULAR = ("yaw_deg", "roll_deg", "lon")
_FLIP_DEG = 20
"""Near nadir, yaw and roll can jump together while the camera hardly moves."""


class Timeline:
    """Each field has its own times, since a source may send them apart. Safe across threads.

    >>> timeline = Timeline([(0, {"yaw_deg": 170}), (1, {"yaw_deg": -170})])
    >>> timeline.at(0.75).yaw_deg, timeline.at(9).yaw_deg
    (-175.0, None)
    """

    def __init__(self, readings: Iterable[tuple[float, Reading]] = ()) -> None:
        self._series = defaultdict[str, tuple["array[float]", "array[float]"]](
            lambda: (array("d"), array("d"))
        )
        self._lock = threading.Lock()
        self.offset_s = 0.0
        """Its own time at a video's start."""
        for time_s, reading in readings:
            self.add(time_s, reading)

    def __bool__(self) -> bool:
        return bool(self._series)

    def add(self, time_s: float, reading: Reading) -> None:
        with self._lock:
            for name, value in usable(reading).items():
                times, values = self._series[name]
                times.insert(place := bisect_right(times, time_s), time_s)
                values.insert(place, value)

    def forget(self, before_s: float) -> None:
        with self._lock:
            for times, values in self._series.values():
                old = min(bisect_right(times, before_s), len(times) - 1)
                del times[:old], values[:old]

    def _around(self, name: str, time_s: float) -> tuple[float, float, float] | None:
        """Return the value before, the step to the one after, and how far along the time is."""
        times, values = self._series[name]
        after = bisect_right(times, time_s)
        near = [
            i
            for i in (after - 1, after)
            if 0 <= i < len(times) and abs(times[i] - time_s) <= STALE_S
        ]
        if len(near) < 2:
            return (values[near[0]], 0.0, 0.0) if near else None
        step = values[after] - values[after - 1]
        share = (time_s - times[after - 1]) / (times[after] - times[after - 1])
        return values[after - 1], wrapped(step) if name in _CIRCULAR else step, share

    def at(self, time_s: float) -> Pose:
        with self._lock:
            spans = {n: s for n in self._series if (s := self._around(n, time_s + self.offset_s))}
        flips = "roll_deg" in spans and abs(spans["roll_deg"][1]) > _FLIP_DEG
        reading = {}
        for name, (value, step, share) in spans.items():
            value += step * (round(share) if flips and name.endswith("_deg") else share)
            reading[name] = round(wrapped(value) if name in _CIRCULAR else value, 8)
        return pose_of(reading)


def pose_at(timelines: Iterable[Timeline], time_s: float) -> Pose:
    """Take each field from the first timeline that has it."""
    return reduce(Pose.over, (each.at(time_s) for each in timelines if each), Pose())
