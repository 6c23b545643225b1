"""The scale that a video's own cars imply, for a pose that is wrong or incomplete."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from swath.geometry.boxes import Floats, at_edge
from swath.geometry.camera import Camera
from swath.planning.planner import MIN_ALTITUDE_M, distrust
from swath.pose import Estimate, Pose
from swath.results import Result

_CARS = ("car", "small vehicle", "small-vehicle")
_LENGTH_M, _SIDE_M = 4.5, 0.3
"""A car, and what its height adds to its box in a level view."""
_USUAL_HFOV_DEG = 74.0
_PITCHES_DEG = np.array([-90.0, -82, -75, *range(-69, -8, 4)])
_LEAST_CARS, _MOST_CARS = 5, 150
_LEAST_SPREAD = 0.25
"""A pitch shows only in cars that lie across this share of the frame's height."""
_MOST_SCATTER = 0.22
_CONTRADICTS, _AGREES = math.log(1.5), math.log(1.25)
_FIT_EVERY_S, _POOL_S, _PERSIST_S, _HOLD_S, _GUARD_EVERY_S = 0.25, 0.75, 0.7, 4.0, 4.0
_GUARD_EVERY_FRAMES = 20


def _log_altitudes(boxes: Floats, camera: Camera) -> Floats:
    """Return the altitude at which each box would be a car, as its logarithm; NaN in the sky."""
    right, forward, down = camera.rays(boxes[:, 0], boxes[:, 1])
    down = np.where(down > 0, down, np.nan)
    dip = math.radians(-camera.pitch_deg)
    angle = np.radians(boxes[:, 4] + camera.roll_deg)
    across, upward = np.cos(angle), np.sin(angle)
    # How far a step along the box moves its point on the ground, at an altitude of one metre.
    sinking = upward * math.cos(dip) / down
    step = np.hypot(across - right * sinking, upward * math.sin(dip) + forward * sinking) / down
    pixels = _LENGTH_M / step + _SIDE_M * math.cos(dip) * np.abs(upward) * down
    return np.asarray(np.log(pixels / boxes[:, 2]))


def fit(boxes: Floats, size: tuple[int, int], pose: Pose) -> Estimate | None:
    """Fit the altitude, and the pitch if the pose has none, to the boxes of whole cars."""
    if len(boxes) < _LEAST_CARS:
        return None
    camera = Camera(
        *size, 1.0, pose.pitch_deg or 0, pose.roll_deg or 0, pose.hfov_deg or _USUAL_HFOV_DEG
    )
    rows = np.sort(boxes[:, 1])
    if not pose.pitch_deg and rows[-2] - rows[1] < _LEAST_SPREAD * size[1]:
        return None
    pitches = [pose.pitch_deg] if pose.pitch_deg else _PITCHES_DEG.tolist()
    logs = np.array([_log_altitudes(boxes, replace(camera, pitch_deg=p)) for p in pitches])
    logs = np.nan_to_num(logs, nan=-9.0)
    middles = np.median(logs, axis=1)
    scatter = np.minimum(np.abs(logs - middles[:, None]), 0.5).mean(axis=1) + (middles < 0)
    if scatter[best := int(scatter.argmin())] > _MOST_SCATTER:
        return None
    return Estimate(
        altitude_m=round(min(math.exp(middles[best]), 10_000), 1),
        pitch_deg=None if pose.pitch_deg else pitches[best],
        hfov_deg=None if pose.hfov_deg else _USUAL_HFOV_DEG,
        cars=len(boxes),
    )


class Scene:
    """Decides, for one stream, when to plan by the cars and when to check that on a full grid."""

    def __init__(self) -> None:
        self._estimate: Estimate | None = None
        self._cars: deque[tuple[float, dict[int, Floats]]] = deque(maxlen=64)
        self._fitted_s = self._confirmed_s = self._guarded_s = self._barred_s = -math.inf
        self._doubted_s: float | None = None
        self._unguarded = self._planned_count = 0

    def plan(self, time_s: float) -> tuple[Estimate | None, bool]:
        """Return the estimate for the next frame, and whether it is to get a full grid anyway."""
        self._unguarded += 1
        due = time_s - self._guarded_s > _GUARD_EVERY_S and self._unguarded > _GUARD_EVERY_FRAMES
        if due or not self._estimate:
            self._guarded_s, self._unguarded = time_s, 0
        return self._estimate, bool(due and self._estimate)

    def _pool(self, result: Result, time_s: float) -> Floats:
        """Return the newest box of each car of the last moment, so that none counts twice."""
        found = result.detections
        assert found.track_ids is not None
        is_car = np.isin(np.char.lower(found.class_names), _CARS)[found.class_ids]
        boxes = found.boxes.astype(np.float64)
        rows = np.flatnonzero(is_car & ~at_edge(boxes, (result.width, result.height)))
        rows = rows[:: len(rows) // _MOST_CARS + 1]
        self._cars.append(
            (time_s, dict(zip(found.track_ids[rows].tolist(), boxes[rows], strict=True)))
        )
        recent = {
            k: box
            for at_s, cars in self._cars
            if time_s - at_s <= _POOL_S
            for k, box in cars.items()
        }
        return np.array(list(recent.values())).reshape(-1, 5)

    def learn(self, result: Result, time_s: float) -> None:
        if result.estimate and result.plan.mode == "grid":
            if len(result.detections) > 1.2 * self._planned_count + 2:  # the fit was losing objects
                self._estimate, self._barred_s = None, time_s + _HOLD_S
        else:
            self._planned_count = len(result.detections)
        if 0 <= time_s - self._fitted_s < _FIT_EVERY_S or time_s < self._barred_s:
            return
        self._fitted_s, pose, size = time_s, result.pose, (result.width, result.height)
        if not (estimate := fit(self._pool(result, time_s), size, pose)):
            self._doubted_s = None
            if time_s - self._confirmed_s > _HOLD_S:
                self._estimate = None
            return
        self._confirmed_s = time_s
        trusted = not distrust(pose, Camera.from_pose(*size, pose))
        gap = (
            abs(math.log(estimate.altitude_m / pose.altitude_m))
            if trusted and pose.altitude_m
            else math.inf
        )
        if (
            gap < (_AGREES if self._estimate else _CONTRADICTS)
            or estimate.altitude_m < MIN_ALTITUDE_M
        ):
            self._estimate = self._doubted_s = None
            return
        self._doubted_s = time_s if self._doubted_s is None else self._doubted_s
        if self._estimate or time_s - self._doubted_s >= _PERSIST_S:
            self._estimate = estimate
