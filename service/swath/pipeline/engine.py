"""The threads that carry frames: decoders, one for the network, and one that merges."""

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from swath.backends.base import Backend
from swath.errors import InputError, ModelError, SwathError
from swath.frames import Options
from swath.geometry.camera import Camera
from swath.geometry.ground import GROUND_FIELDS, locate
from swath.imaging.cut import cut_tile, is_featureless
from swath.imaging.decode import Image, Picture, named, open_image
from swath.merging.merge import merge
from swath.model import layout
from swath.model.candidates import Candidates, pick_candidates
from swath.model.card import Card
from swath.pipeline.batcher import Batcher
from swath.pipeline.budget import Budget
from swath.pipeline.job import CutTile, Job
from swath.planning.planner import plan_frame
from swath.pose import Pose
from swath.results import Detections, Result

DECODERS = min(os.cpu_count() or 1, 8)
MAX_FRAMES = 4 * DECODERS
"""Frames admitted at once. With the batcher's own bound, this bounds every queue."""
STREAM_WINDOW = DECODERS + 1
"""Frames of one stream in work at once: enough to keep every stage busy."""
_PIXELS_A_DECODER = 6_000_000
"""Frames decoded at full size are limited by the network, so fewer of them are held at once."""
_PART_SCORE = 0.25
"""Boxes down to this score enter the merge, where a weak part may complete a strong one."""


@dataclass
class Counters:
    frames_done: int = 0
    tiles_run: int = 0
    batches_run: int = 0
    shared_batches: int = 0
    """Batches that held tiles of more than one frame."""


class Engine:
    """Serves the Python API, the CLI and the server. Safe to call from any thread."""

    def __init__(self, card: Card, backend: Backend) -> None:
        self.card, self.backend, self.counters = card, backend, Counters()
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
    def tiles_queued(self) -> int:
        return len(self._batcher)

    def submit(self, image: Image, pose: Pose | None, options: Options) -> Future[Result]:
        """Admit a frame, waiting while `MAX_FRAMES` are in work. Cancelling it frees its work."""
        if not isinstance(pose, Pose | None):
            raise InputError(f"a pose is a swath.Pose, not {type(pose).__name__}")
        min_score = self.card.min_score if options.min_score is None else options.min_score
        with self._room:
            self._room.wait_for(lambda: len(self._jobs) < MAX_FRAMES)
            if self._closed:
                raise SwathError("the detector is closed")
            job = Job(image, pose or Pose(), min_score, options.gsd_m)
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
        job.image = b""  # a cancelled job may still stand in a queue
        with self._room:
            self._jobs.discard(job)
            self._room.notify_all()

    @staticmethod
    def _attempt(stage: Callable[[Job], None], job: Job) -> None:
        """Run a stage. Whatever goes wrong in it fails that frame alone."""
        try:
            if not job.future.done():
                stage(job)
        except Exception as error:
            job.settle(named(error, job.image) if isinstance(error, SwathError) else error)

    def _prepare(self, job: Job) -> None:
        with job.timing("decode"):
            picture = open_image(job.image)
        with job.timing("plan"):
            job.size = picture.width, picture.height
            job.plan = plan_frame(*job.size, job.pose, self.card, job.gsd_m)
        reduction = picture.reduction(max(tile.scale for tile in job.plan.tiles))
        with self._decoded_pixels.holding(picture.width * picture.height // reduction**2):
            self._cut(job, picture, reduction)

    def _cut(self, job: Job, picture: Picture, reduction: int) -> None:
        if job.future.done():
            return
        with job.timing("decode"):
            pixels = picture.decode(reduction)
        job.image = b""  # let it go as soon as the tiles are cut
        with self._batcher.producing():
            for index, tile in enumerate(job.plan.tiles):
                if job.future.done():
                    return
                with job.timing("cut"):
                    cut = cut_tile(pixels, reduction, tile)
                    skip = tile.sky and is_featureless(cut, tile)
                if skip:
                    self._record(job, index, None)
                else:
                    self._batcher.put(CutTile(job, index, cut))

    def _record(self, job: Job, index: int, candidates: Candidates | None) -> None:
        if job.record(index, candidates):
            self._merger.submit(self._attempt, self._finish, job)

    def _run_batches(self) -> None:
        while batch := self._batcher.take():
            try:
                self._infer(batch)
            except Exception as error:
                for tile in batch:
                    tile.job.settle(ModelError(f"{self.backend.description} failed: {error}"))
            del batch  # its pixels would otherwise be held while the queue is idle

    def _infer(self, batch: list[CutTile]) -> None:
        start = time.perf_counter()
        images = np.stack([t.pixels for t in batch]) if len(batch) > 1 else batch[0].pixels[None]
        maps = self.backend.run(images)
        cells = (side // layout.STRIDE for side in images.shape[1:3])
        expected = (len(batch), layout.FIRST_CLASS + len(self.card.classes), *cells)
        if maps.shape != expected:
            raise ModelError(f"the model gave {maps.shape} where its card implies {expected}")
        found = [
            pick_candidates(own, min(tile.job.min_score, _PART_SCORE))
            for tile, own in zip(batch, maps, strict=True)
        ]
        self.counters.batches_run += 1
        self.counters.tiles_run += len(batch)
        self.counters.shared_batches += len({tile.job for tile in batch}) > 1
        share_ms = (time.perf_counter() - start) * 1000 / len(batch)
        for tile, candidates in zip(batch, found, strict=True):
            tile.job.times_ms["infer"] += share_ms
            self._record(tile.job, tile.index, candidates)

    def _finish(self, job: Job) -> None:
        with job.timing("merge"):
            ran = {i: found for i, found in sorted(job.found.items()) if found is not None}
            plan = replace(job.plan, tiles=tuple(job.plan.tiles[i] for i in ran))
            merged = merge(list(ran.values()), plan.tiles, job.size)
            keep = merged.scores >= job.min_score
            boxes = merged.boxes[keep]
        with job.timing("locate"):
            camera = Camera.from_pose(*job.size, job.pose)
            if camera and plan.mode == "pose":
                ground = locate(boxes, camera, job.pose)
            else:
                ground = np.full((len(boxes), len(GROUND_FIELDS)), np.nan)
        detections = Detections(
            boxes.astype(np.float32),
            merged.scores[keep].astype(np.float32),
            merged.class_ids[keep].astype(np.int32),
            self.card.labels,
            ground,
        )
        total_ms = (time.perf_counter() - job.admitted) * 1000
        job.times_ms["wait"] = max(0.0, total_ms - sum(job.times_ms.values()))
        self.counters.frames_done += 1
        job.settle(
            Result(*job.size, job.pose, plan, detections, job.times_ms | {"total": total_ms})
        )
