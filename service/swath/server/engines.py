"""The engine in use, and those that a reload has replaced but that still have work."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from swath.pipeline.engine import Engine

Labels = tuple[str, ...]
_LOOK_EVERY_S = 0.1


class Engines:
    """A stream moves to a new model that has its classes. Otherwise it ends on its old one."""

    def __init__(self, engine: Engine) -> None:
        self.current = engine
        self._newest = {engine.card.labels: engine}
        self._streams = Counter[Labels]()

    def with_classes(self, labels: Labels) -> Engine:
        return self._newest[labels]

    @contextmanager
    def streaming(self) -> Iterator[Labels]:
        """Keep an engine with the present classes, for one stream."""
        self._streams[labels := self.current.card.labels] += 1
        try:
            yield labels
        finally:
            self._streams[labels] -= 1

    def _is_needed(self, engine: Engine) -> bool:
        labels = engine.card.labels
        is_kept = self._newest.get(labels) is engine and self._streams[labels] > 0
        return is_kept or engine.frames_in_flight > 0

    async def replace(self, engine: Engine) -> None:
        """Give new frames to `engine` at once. Return when the old one is done and closed."""
        old, self.current = self.current, engine
        engine.counters, self._newest[engine.card.labels] = old.counters, engine
        while self._is_needed(old):
            await asyncio.sleep(_LOOK_EVERY_S)
        self._newest = {labels: each for labels, each in self._newest.items() if each is not old}
        await asyncio.to_thread(old.close)
