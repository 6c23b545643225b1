"""A bounded queue that hands out tiles of one shape together, whichever frames they are from."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from swath.pipeline.job import CutTile

MAX_WAIT_S = 0.002
_MIN_CAPACITY_PIXELS = 2_500_000


class Batcher:
    """The oldest tile always goes next. It waits for company only while more tiles are coming."""

    def __init__(self, batch_pixels: int, max_wait_s: float = MAX_WAIT_S) -> None:
        self._batch_pixels = batch_pixels
        self._capacity_pixels = max(_MIN_CAPACITY_PIXELS, 2 * batch_pixels)
        self._max_wait_s = max_wait_s
        self._tiles: list[CutTile] = []
        self._producers = 0
        self._closed = False
        self._changed = threading.Condition()

    def __len__(self) -> int:
        return len(self._tiles)

    @contextmanager
    def producing(self) -> Iterator[None]:
        """Announce that tiles are about to be put."""
        with self._changed:
            self._producers += 1
        try:
            yield
        finally:
            with self._changed:
                self._producers -= 1
                self._changed.notify_all()

    def put(self, tile: CutTile) -> None:
        """Add a tile, waiting while the queue is full."""
        with self._changed:
            self._changed.wait_for(
                lambda: sum(t.pixel_count for t in self._tiles) < self._capacity_pixels
            )
            self._tiles.append(tile)
            self._changed.notify_all()

    def take(self) -> list[CutTile]:
        """Return the next batch, without tiles of cancelled frames; an empty one once closed."""
        with self._changed:
            while not self._closed:
                self._tiles = [tile for tile in self._tiles if not tile.job.future.done()]
                self._changed.notify_all()
                if not self._tiles:
                    self._changed.wait()
                    continue
                first = self._tiles[0]
                room = max(1, self._batch_pixels // first.pixel_count)
                batch = [t for t in self._tiles if t.pixels.shape == first.pixels.shape][:room]
                wait_s = first.queued + self._max_wait_s - time.monotonic()
                if len(batch) == room or not self._producers or wait_s <= 0:
                    self._tiles = [tile for tile in self._tiles if tile not in batch]
                    return batch
                self._changed.wait(wait_s)
            return []

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
