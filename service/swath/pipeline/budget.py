"""A semaphore whose holders take different amounts."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Budget:
    """First come, first served. Holders that want more than the total go one at a time, beside
    the others: a mosaic takes seconds, and must not stop every other stream.
    """

    def __init__(self, total: int) -> None:
        self._total, self._taken = total, 0
        self._turn, self._oversize = threading.Lock(), threading.Lock()
        self._changed = threading.Condition()

    @contextmanager
    def holding(self, amount: int) -> Iterator[None]:
        if amount > self._total:
            with self._oversize:
                yield
            return
        with self._turn, self._changed:
            self._changed.wait_for(lambda: self._taken + amount <= self._total)
            self._taken += amount
        try:
            yield
        finally:
            with self._changed:
                self._taken -= amount
                self._changed.notify_all()
