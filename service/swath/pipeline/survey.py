"""What one stream remembers from frame to frame: its scale, its tracks and its counts."""

import math
import time
from concurrent.futures import Future
from dataclasses import replace

import numpy as np

from swath.frames import Options
from swath.geometry.boxes import Floats
from swath.geometry.ground import SPEED
from swath.imaging.decode import Image
from swath.pipeline.engine import Engine
from swath.pipeline.job import Hints, ground_camera
from swath.planning.scene import Scene
from swath.pose import Pose
from swath.results import Result
from swath.tracking import motion
from swath.tracking.sightings import Sightings
from swath.tracking.tracker import Tracker

_STEP_S = 0.05
_LONGEST_STEP_S = 3600.0
"""No track lasts so long, and a far larger step would overflow."""
_LENIENCY = 0.6
"""A counted object is followed down to this share of the card's threshold."""


def _speeds(result: Result, velocities: Floats) -> Floats:
    """Return `ground` with each speed filled in."""
    found, size = result.detections, (result.width, result.height)
    ground = found.ground.copy()
    if camera := ground_camera(size, result.pose, result.estimate):
        centres = found.boxes[:, :2].astype(np.float64)
        now, soon = (
            np.array(camera.to_ground(*at.T)) for at in (centres, centres + velocities * _STEP_S)
        )
        ground[:, SPEED] = np.where(
            np.isnan(ground[:, 0]), np.nan, np.hypot(*(soon - now)) / _STEP_S
        )
    return ground


class Survey:
    """Frames with a time are a video; those without are photos. `follow` takes results in order."""

    def __init__(self, engine: Engine) -> None:
        self.engine, classes = engine, len(engine.card.classes)
        """It may be replaced by one with the same classes."""
        self._scene, self._tracker, self._sightings = Scene(), Tracker(classes), Sightings(classes)
        self._last: tuple[Result, float] | None = None
        self._can_plan = False

    def submit(
        self, image: Image, pose: Pose | None, options: Options, time_s: float | None
    ) -> Future[Result]:
        self._can_plan = bool(options.gsd_m or self.engine.card.target_gsd_m)
        hints = Hints()
        if time_s is not None and math.isfinite(time_s):
            leniency = _LENIENCY if options.min_score is None else 1
            hints = Hints(*self._scene.plan(time_s), is_tracked=True, leniency=leniency)
        return self.engine.submit(image, pose, options, hints)

    def _track(self, result: Result, time_s: float) -> Result:
        size, moved, step_s = (result.width, result.height), None, 0.0
        if self._last:
            before, before_s = self._last
            step_s = min(abs(time_s - before_s), _LONGEST_STEP_S)
            if before.thumbnail is not None and result.thumbnail is not None:
                moved = motion.from_pictures(before.thumbnail, result.thumbnail, size)
            if moved is None and not result.estimate:
                moved = motion.from_poses(before.pose, result.pose, size)
        self._last = result, time_s
        found = result.detections
        ids, velocities = self._tracker.update(found, step_s, moved, size, result.is_weak)
        found = replace(found, track_ids=ids, ground=_speeds(result, velocities))[ids > 0]
        result = replace(result, detections=found, thumbnail=None, is_weak=None)
        if self._can_plan:
            self._scene.learn(result, time_s)
        return result

    def follow(self, result: Result, time_s: float | None) -> Result:
        """Add ids, speeds and the counts so far."""
        start = time.perf_counter()
        if time_s is None or not math.isfinite(time_s):
            ids = self._sightings.update(result.detections)
            result = replace(result, detections=replace(result.detections, track_ids=ids))
        else:
            result = self._track(result, time_s)
        totals = (self._tracker.counts + self._sightings.counts).tolist()
        counts = {name: n for name, n in zip(self.engine.card.labels, totals, strict=True) if n}
        spent_ms, times_ms = (time.perf_counter() - start) * 1000, result.times_ms
        times_ms = times_ms | {stage: times_ms[stage] + spent_ms for stage in ("track", "total")}
        return replace(result, counts=counts, times_ms=times_ms)
