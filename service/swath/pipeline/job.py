"""One frame on its way through the pipeline."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from swath.geometry.boxes import Floats
from swath.geometry.camera import Camera
from swath.imaging.decode import Image, Picture, Pixels
from swath.model.candidates import Candidates
from swath.planning.plan import Plan, Sheet, Tile
from swath.planning.planner import distrust
from swath.pose import Estimate, Pose
from swath.results import STAGES, Result


class Hints(NamedTuple):
    """What a stream asks for one of its frames."""

    estimate: Estimate | None = None
    guard: bool = False
    """Use a full grid, to check the estimate."""
    is_tracked: bool = False
    """Add what the tracker needs to its result."""
    leniency: float = 1.0
    """A factor on the thresholds, for boxes that may continue a track."""


def ground_camera(size: tuple[int, int], pose: Pose, estimate: Estimate | None) -> Camera | None:
    """Return the camera to measure the ground with, if there is one to trust."""
    if estimate and not estimate.hfov_deg:
        pose = estimate.over(pose)
    camera = Camera.from_pose(*size, pose)
    return None if distrust(pose, camera) else camera


@dataclass(eq=False)
class Job:
    image: Image
    pose: Pose
    thresholds: Floats
    """The least score of each class."""
    gsd_m: float | None
    hints: Hints = field(default_factory=Hints)
    ignore_tags: bool = False
    future: Future[Result] = field(default_factory=Future)
    """Never marked as running, so that a caller can cancel it at any stage."""
    admitted: float = field(default_factory=time.perf_counter)
    times_ms: dict[str, float] = field(default_factory=lambda: dict.fromkeys(STAGES, 0.0))
    picture: Picture | None = None
    """Kept only for a classifier, which crops from it."""
    thumbnail: Pixels | None = None
    size: tuple[int, int] = (0, 0)
    plan: Plan = field(default_factory=lambda: Plan(()))
    found: dict[int, list[tuple[Tile, Candidates]]] = field(default_factory=dict)
    """By the sheet's place in the plan, for each of its tiles that was not skipped."""
    warnings: list[str] = field(default_factory=list)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.times_ms[stage] += (time.perf_counter() - start) * 1000

    def record(self, index: int, found: list[tuple[Tile, Candidates]]) -> bool:
        """Keep what a sheet found; return whether it was the last."""
        with self._lock:
            self.found[index] = found
            return len(self.found) == len(self.plan.sheets)

    def settle(self, outcome: Result | Exception) -> None:
        """Give the caller the outcome, unless the job was cancelled or has already failed."""
        with suppress(InvalidStateError):
            if isinstance(outcome, Exception):
                self.future.set_exception(outcome)
            else:
                self.future.set_result(outcome)


@dataclass(eq=False)
class CutSheet:
    """An input that waits for the network."""

    job: Job
    index: int
    tiles: Sheet
    pixels: Any
    """Wherever the backend keeps them."""
    queued: float = field(default_factory=time.monotonic)

    @property
    def pixel_count(self) -> int:
        return self.tiles[0].pixels
