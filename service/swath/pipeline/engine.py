"""The threads that carry frames: decoders, one for the network, and one that merges."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from swath.backends.base import Backend
from swath.cores import DECODERS
from swath.errors import InputError, ModelError, SwathError
from swath.frames import Options
from swath.geometry.ground import footprint, locate, unlocated
from swath.imaging.decode import Image, Picture, named, open_image
from swath.merging.merge import merge
from swath.model.candidates import Candidates, by_tile, decode_cells, least_value
from swath.pipeline.batcher import Batcher
from swath.pipeline.budget import Budget
from swath.pipeline.job import CutSheet, Hints, Job, ground_camera
from swath.planning.plan import Plan, Tile
from swath.planning.planner import plan_frame
from swath.pose import Pose
from swath.results import Detections, Result
from swath.tracking import motion

if TYPE_CHECKING:
    from swath.classifying.classifier import Classifier

MAX_FRAMES = 4 * DECODERS
"""Frames admitted at once. With the batcher's own bound, this bounds every queue."""
STREAM_WINDOW = DECODERS + 1
"""Frames of one stream in work at once: enough to keep every stage busy."""
_PIXELS_A_DECODER = 6_000_000
"""Frames decoded at full size are limited by the network, so fewer of them are held at once."""
_PART_SCORE = 0.25
"""Boxes down to this score enter the merge, where a weak part may complete a strong one."""

_log = logging.getLogger(__name__)


@dataclass
class Counters:
    frames_done: int = 0
    sheets_run: int = 0
    batches_run: int = 0
    shared_batches: int = 0
    """Batches that held tiles of more than one frame."""


class Engine:
    """Serves the Python API, the CLI and the server. Safe to call from any thread."""

    def __init__(
        self,
        backend: Backend[Any],
        classifier: "Classifier | None" = None,
        gsd_m: float | None = None,
    ) -> None:
        self.card, self.backend, self.counters = backend.card.at_gsd(gsd_m), backend, Counters()
        self._classifier = classifier
        self._jobs: set[Job] = set()
        self._room = threading.Condition()
        self._closed = False
        self._batcher = Batcher(backend.batch_pixels)
        self._decoded_pixels = Budget(DECODERS * _PIXELS_A_DECODER)
        self._decoders = ThreadPoolExecutor(DECODERS, "swath-decode")
        self._merger = ThreadPoolExecutor(1, "swath-merge")
        self._network = threading.Thread(target=self._run_batches, name="swath-infer", daemon=True)
        self._network.start()

    @property
    def frames_in_flight(self) -> int:
        return len(self._jobs)

    @property
    def sheets_queued(self) -> int:
        return len(self._batcher)

    def submit(
        self, image: Image, pose: Pose | None, options: Options, hints: Hints | None = None
    ) -> Future[Result]:
        """Admit a frame, waiting while `MAX_FRAMES` are in work. Cancelling it frees its work."""
        if not isinstance(pose, Pose | None):
            raise InputError(f"a pose is a swath.Pose, not {type(pose).__name__}")
        hints = hints or Hints()
        thresholds = np.array(self.card.thresholds(options.classes, options.min_score), float)
        thresholds *= hints.leniency
        gsd_m = options.gsd_m or self.card.gsd_for(options.classes)
        with self._room:
            self._room.wait_for(lambda: len(self._jobs) < MAX_FRAMES)
            if self._closed:
                raise SwathError("the detector is closed")
            job = Job(image, pose or Pose(), thresholds, gsd_m, hints, options.ignore_tags)
            self._jobs.add(job)
            job.future.add_done_callback(lambda _: self._release(job))
            self._decoders.submit(self._attempt, self._prepare, job)
        return job.future

    def close(self) -> None:
        """Cancel what is in work and stop the threads."""
        with self._room:
            self._closed = True
            jobs = list(self._jobs)
        for job in jobs:
            job.future.cancel()
        self._decoders.shutdown()
        self._batcher.close()
        self._network.join()
        self._merger.shutdown()

    def _release(self, job: Job) -> None:
        job.image, job.picture = b"", None  # a cancelled job may still stand in a queue
        with self._room:
            self._jobs.discard(job)
            self._room.notify_all()

    @staticmethod
    def _attempt(stage: Callable[[Job], None], job: Job) -> None:
        """Run a stage. Whatever goes wrong in it fails that frame alone."""
        try:
            if not job.future.done():
                stage(job)
        except SwathError as error:
            job.settle(named(error, job.image))
        except Exception as error:
            _log.exception("a frame failed")
            job.settle(named(SwathError(f"{type(error).__name__}: {error}"), job.image))

    def _prepare(self, job: Job) -> None:
        with job.timing("decode"):
            picture = open_image(job.image)
        with job.timing("plan"):
            job.size = picture.width, picture.height
            job.pose = job.pose if job.ignore_tags else job.pose.over(picture.pose)
            job.plan = self._plan(job)
        job.warnings += picture.warnings
        reduction = self.backend.reduction(picture, max(tile.scale for tile in job.plan.tiles))
        with self._decoded_pixels.holding(picture.width * picture.height // reduction**2):
            if not job.future.done():
                self._cut(job, picture, reduction)

    def _plan(self, job: Job) -> Plan:
        if job.hints.guard:
            grid = plan_frame(*job.size, Pose(), self.card, job.gsd_m)
            return replace(grid, reason="this frame checks the estimate")
        pose = job.hints.estimate.over(job.pose) if job.hints.estimate else job.pose
        return plan_frame(*job.size, pose, self.card, job.gsd_m)

    def _cut(self, job: Job, picture: Picture, reduction: int) -> None:
        with job.timing("decode"):
            frame = self.backend.decode(picture, reduction, job.warnings.append)
        if job.hints.is_tracked:
            with job.timing("track"):
                step = max(1, max(job.size) // reduction // motion.SAMPLED_SIDE)
                job.thumbnail = motion.thumbnail(self.backend.sample(frame, step))
        job.image = b""  # let it go as soon as the tiles are cut
        job.picture = picture if self._classifier else None
        sheets = self.backend.cut(frame, reduction, job.plan.sheets)
        with self._batcher.producing():
            for index in range(len(job.plan.sheets)):
                if job.future.done():
                    return
                with job.timing("cut"):
                    pixels, tiles = next(sheets)
                if tiles:
                    self._batcher.put(CutSheet(job, index, tiles, pixels))
                else:
                    self._record(job, index, [])

    def _record(self, job: Job, index: int, found: list[tuple[Tile, Candidates]]) -> None:
        if job.record(index, found):
            self._merger.submit(self._attempt, self._finish, job)

    def _run_batches(self) -> None:
        while batch := self._batcher.take():
            try:
                self._infer(batch)
            except Exception as error:
                for sheet in batch:
                    sheet.job.settle(ModelError(f"{self.backend.description} failed: {error}"))
            del batch  # its pixels would otherwise be held while the queue is idle

    def _infer(self, batch: list[CutSheet]) -> None:
        start = time.perf_counter()
        floors = [min(sheet.job.thresholds.min(), _PART_SCORE) for sheet in batch]
        picked = self.backend.infer([s.pixels for s in batch], least_value(self.card, min(floors)))
        self.counters.batches_run += 1
        self.counters.sheets_run += len(batch)
        self.counters.shared_batches += len({sheet.job for sheet in batch}) > 1
        share_ms = (time.perf_counter() - start) * 1000 / len(batch)
        for sheet, cells, floor in zip(batch, picked, floors, strict=True):
            job, tiles = sheet.job, sheet.tiles
            found = decode_cells(cells, self.card, tiles[0].width, tiles[0].height)
            if (cap := self.card.max_boxes) and (found.scores >= job.thresholds.min()).sum() >= cap:
                job.warnings.append(f"a tile reached the model's cap of {cap} boxes; some are lost")
            job.times_ms["infer"] += share_ms
            own = by_tile(found.where(found.scores >= floor), tiles)
            self._record(job, sheet.index, list(zip(tiles, own, strict=True)))

    def _finish(self, job: Job) -> None:
        with job.timing("merge"):
            ran = [pair for index in sorted(job.found) for pair in job.found[index]]
            plan = replace(job.plan, tiles=tuple(tile for tile, _ in ran))
            found = [candidates for _, candidates in ran]
            merged = merge(found, plan.tiles, job.size, threshold=self.card.iou_threshold)
            strong = merged.scores >= job.thresholds[merged.class_ids]
            boxes, scores, class_ids = merged.where(strong)
        with job.timing("locate"):
            camera = ground_camera(job.size, job.pose, job.hints.estimate)
            ground = locate(boxes, camera, job.pose) if camera else unlocated(len(boxes))
            outline = footprint(camera, job.pose) if camera else None
        detections = Detections(
            boxes.astype(np.float32),
            scores.astype(np.float32),
            class_ids.astype(np.int32),
            self.card.labels,
            ground,
        )
        if self._classifier and (picture := job.picture):
            with job.timing("classify"):
                types = self._classifier.classify(detections, picture.decode)
                detections = replace(detections, types=types)
        total_ms = (time.perf_counter() - job.admitted) * 1000
        job.times_ms["wait"] = max(0.0, total_ms - sum(job.times_ms.values()))
        self.counters.frames_done += 1
        job.times_ms["total"] = total_ms
        warnings = tuple(dict.fromkeys(job.warnings))
        result = Result(*job.size, job.pose, plan, detections, job.times_ms, warnings, outline)
        if job.hints.is_tracked:
            is_weak = scores * job.hints.leniency < job.thresholds[class_ids]
            result = replace(result, thumbnail=job.thumbnail, is_weak=is_weak)
        job.settle(replace(result, estimate=job.hints.estimate))
