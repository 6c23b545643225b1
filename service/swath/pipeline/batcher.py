"""A bounded queue that hands out sheets of one shape together, whichever frames they are from."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from swath.pipeline.job import CutSheet

MAX_WAIT_S = 0.002
_MIN_CAPACITY_PIXELS = 2_500_000


class Batcher:
    """The oldest sheet always goes next. It waits for company only while more sheets are coming."""

    def __init__(self, batch_pixels: int, max_wait_s: float = MAX_WAIT_S) -> None:
        self._batch_pixels = batch_pixels
        self._capacity_pixels = max(_MIN_CAPACITY_PIXELS, 2 * batch_pixels)
        self._max_wait_s = max_wait_s
        self._sheets: list[CutSheet] = []
        self._producers = 0
        self._closed = False
        self._changed = threading.Condition()

    def __len__(self) -> int:
        return len(self._sheets)

    @contextmanager
    def producing(self) -> Iterator[None]:
        """Announce that sheets are about to be put."""
        with self._changed:
            self._producers += 1
        try:
            yield
        finally:
            with self._changed:
                self._producers -= 1
                self._changed.notify_all()

    def put(self, sheet: CutSheet) -> None:
        """Add a sheet, waiting while the queue is full."""
        with self._changed:
            self._changed.wait_for(
                lambda: sum(s.pixel_count for s in self._sheets) < self._capacity_pixels
            )
            self._sheets.append(sheet)
            self._changed.notify_all()

    def take(self) -> list[CutSheet]:
        """Return the next batch, without sheets of cancelled frames; an empty one once closed."""
        with self._changed:
            while not self._closed:
                self._sheets = [sheet for sheet in self._sheets if not sheet.job.future.done()]
                self._changed.notify_all()
                if not self._sheets:
                    self._changed.wait()
                    continue
                first = self._sheets[0]
                room = max(1, self._batch_pixels // first.pixel_count)
                batch = [s for s in self._sheets if s.pixels.shape == first.pixels.shape][:room]
                wait_s = first.queued + self._max_wait_s - time.monotonic()
                if len(batch) == room or not self._producers or wait_s <= 0:
                    self._sheets = [sheet for sheet in self._sheets if sheet not in batch]
                    return batch
                self._changed.wait(wait_s)
            return []

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
