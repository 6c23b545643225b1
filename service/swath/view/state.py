"""What the page shows. Taking a frame costs little; the work is done when a browser asks."""

import base64
import threading
import time
from collections import deque
from typing import Any

import cv2
import numpy as np
import simplejpeg

from swath.errors import InputError
from swath.geometry.ground import POSITION
from swath.outputs.base import Record

_PICTURE_SIDE = 1600
_TRAIL_EVERY_S, _TRAIL_FRAMES, _RATE_FRAMES = 0.4, 150, 30


def _picture(record: Record) -> str | None:
    try:
        pixels: Any = record.pixels
    except InputError:
        return None
    while max(pixels.shape) > 1.25 * _PICTURE_SIDE and min(pixels.shape[:2]) > 1:
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return base64.b64encode(
        simplejpeg.encode_jpeg(np.ascontiguousarray(pixels), 80, "RGB", "420")
    ).decode()


class State:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._latest: Record | None = None
        self._times: deque[float] = deque(maxlen=_RATE_FRAMES)
        self._trail: deque[tuple[Any, ...]] = deque(maxlen=_TRAIL_FRAMES)
        self._trail_s = -np.inf
        self._frames = self._errors = self.dropped = 0

    def add(self, record: Record) -> None:
        if not (result := record.answer.result):
            self._errors += 1
            return
        found, time_s = result.detections, record.head.get("time_s")
        with self._changed:
            self._latest, self._frames = record, self._frames + 1
            self._times.append(time.monotonic())
            if result.footprint is not None and (
                time_s is None or time_s - self._trail_s >= _TRAIL_EVERY_S
            ):
                self._trail.append((found.track_ids, found.class_ids, found.ground[:, POSITION]))
                self._trail_s = time_s or 0
            self._changed.notify_all()

    def after(self, frames: int, wait_s: float) -> dict[str, Any]:
        """Wait until there are more than `frames` results, and describe the newest."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._frames > frames, wait_s):
                return {"frames": self._frames}
            record, frames, times, trail = (
                self._latest,
                self._frames,
                list(self._times),
                list(self._trail),
            )
        assert record
        result = record.answer.result
        assert result
        found = result.detections
        paths: dict[int, dict[str, Any]] = {}
        for ids, classes, places in (
            *trail,
            (found.track_ids, found.class_ids, found.ground[:, POSITION]),
        ):
            known = np.isfinite(places).all(axis=1)
            for number, kind, place in zip(
                *(c[known].tolist() for c in (ids, classes, places.round(7))), strict=True
            ):
                paths.setdefault(number, {"class": kind, "points": []})["points"].append(place)
        return {
            "frames": frames,
            "line": record.line,
            "picture": _picture(record),
            "classes": found.class_names,
            "corners": found.corners.round(1).tolist(),
            "tiles": [[*tile.rect, tile.scale] for tile in result.plan.tiles if not tile.overview],
            "paths": list(paths.values()),
            "rate": (len(times) - 1) / (times[-1] - times[0]) if times[-1] > times[0] else None,
            "delay_ms": record.head.get("delay_ms", result.times_ms["total"]),
            "dropped": self.dropped,
            "errors": self._errors,
        }
