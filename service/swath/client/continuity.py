"""Carries ids and counts over to a new call, whose server numbers and counts from the start."""

from collections import Counter
from dataclasses import replace

import numpy as np

from swath.errors import ServerError
from swath.results import Result
from swath.tracking.pairing import cheapest, near_pairs
from swath.tracking.sightings import Sightings

_SAME_WITHIN = 0.25
"""Of a box's length. Another replica may run another precision, or plan without an estimate."""


class Continuity:
    def __init__(self) -> None:
        self._classes: tuple[str, ...] = ()
        self._photos: Sightings | None = None
        """The server's own memory of photos, kept here too. A video ends it."""
        self._has_restarted = False
        self._highest_id = self._id_offset = 0
        self._ids: dict[int, int] = {}
        """From the id that was reported to the present server's."""
        self._counts, self._count_offsets = Counter[str](), Counter[str]()

    def restart(self) -> None:
        self._has_restarted, self._ids = True, {}
        self._id_offset, self._count_offsets = self._highest_id, self._counts.copy()

    def join(self, reported: Result, again: Result) -> None:
        """Learn the new server's ids and counts, from a frame that it was shown again."""
        old, new = reported.detections, again.detections
        assert old.track_ids is not None
        assert new.track_ids is not None
        boxes, others = old.boxes.astype(np.float64), new.boxes.astype(np.float64)
        pairs = near_pairs(boxes[:, :2], boxes[:, 2] * _SAME_WITHIN, others[:, :2])
        ours, theirs = cheapest(*pairs)
        joined = dict(
            zip(old.track_ids[ours].tolist(), new.track_ids[theirs].tolist(), strict=True)
        )
        taken = set(joined.values())
        self._ids = {k: v for k, v in self._ids.items() if v not in taken} | joined
        self._count_offsets = Counter(reported.counts)
        self._count_offsets.subtract(again.counts)

    def follow(self, result: Result, *, is_video: bool) -> Result:
        found, counts = result.detections, Counter(result.counts)
        if not self._classes:
            self._classes, self._photos = found.class_names, Sightings(len(found.class_names))
        if found.class_names != self._classes:
            raise ServerError("the server came back with a model that has other classes")
        ids, self._photos = found.track_ids, None if is_video else self._photos
        assert ids is not None
        if self._photos:
            ids = self._photos.update(found)
            counts = Counter(dict(zip(self._classes, self._photos.counts.tolist(), strict=True)))
        elif self._has_restarted:
            known = {new: old for old, new in self._ids.items()}
            ids = np.array(
                [known.get(n, n and n + self._id_offset) for n in ids.tolist()], np.int64
            )
            counts.update(self._count_offsets)
        self._counts, self._highest_id = counts, max(self._highest_id, int(ids.max(initial=0)))
        totals = {name: counts[name] for name in self._classes if counts[name] > 0}
        return replace(result, detections=replace(found, track_ids=ids), counts=totals)
