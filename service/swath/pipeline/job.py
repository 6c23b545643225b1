"""One frame on its way through the pipeline."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from swath.imaging.decode import Image, Pixels
from swath.model.candidates import Candidates
from swath.planning.plan import Plan
from swath.pose import Pose
from swath.results import STAGES, Result


@dataclass(eq=False)
class Job:
    image: Image
    pose: Pose
    min_score: float
    gsd_m: float | None
    future: Future[Result] = field(default_factory=Future)
    """Never marked as running, so that a caller can cancel it at any stage."""
    admitted: float = field(default_factory=time.perf_counter)
    times_ms: dict[str, float] = field(default_factory=lambda: dict.fromkeys(STAGES, 0.0))
    size: tuple[int, int] = (0, 0)
    plan: Plan = field(default_factory=lambda: Plan(()))
    found: dict[int, Candidates | None] = field(default_factory=dict)
    """By the tile's place in the plan; `None` for a tile that was skipped."""
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.times_ms[stage] += (time.perf_counter() - start) * 1000

    def record(self, tile_index: int, candidates: Candidates | None) -> bool:
        """Keep what a tile found; return whether it was the last."""
        with self._lock:
            self.found[tile_index] = candidates
            return len(self.found) == len(self.plan.tiles)

    def settle(self, outcome: Result | Exception) -> None:
        """Give the caller the outcome, unless the job was cancelled or has already failed."""
        with suppress(InvalidStateError):
            if isinstance(outcome, Exception):
                self.future.set_exception(outcome)
            else:
                self.future.set_result(outcome)


@dataclass(eq=False)
class CutTile:
    """A tile that waits for the network."""

    job: Job
    index: int
    pixels: Pixels
    queued: float = field(default_factory=time.monotonic)

    @property
    def pixel_count(self) -> int:
        return self.pixels.size // 3
