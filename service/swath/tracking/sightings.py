"""Knows an object again in another photo, by its place on the ground."""

import numpy as np

from swath.geometry.boxes import Floats
from swath.geometry.ground import POSITION, metres_from
from swath.results import Detections
from swath.tracking.pairing import Ints, cheapest, near_pairs

_DRIFT_M = 4.0
"""How far the positions of two photos may disagree as a whole, which a GPS without RTK reaches."""
_SAME_M = 1.5
"""And those of one object, after that is taken out. Parked cars stand farther apart."""
_MOST_SHIFTS = 200


def _drift(shifts: Floats) -> Floats:
    """Return the shift that most pairs agree on; of equals, the smallest."""
    shifts = shifts[np.argsort(np.hypot(*shifts.T), kind="stable")]
    tried = shifts[:: -(-len(shifts) // _MOST_SHIFTS)]
    agreeing = np.hypot(*(tried[:, None] - shifts).transpose(2, 0, 1)) < _SAME_M / 2
    # In a full row of cars, a shift by one bay fits nearly as well as the true one.
    best = np.argmax(agreeing.sum(axis=1) * (1 - 0.08 * np.hypot(*tried.T)))
    return np.asarray(shifts[agreeing[best]].mean(axis=0))


class Sightings:
    def __init__(self, classes: int) -> None:
        self._positions, self._lengths = np.empty((0, 2)), np.empty(0)
        self.counts = np.zeros(classes, np.int64)

    def _known(self, positions: Floats, lengths: Floats) -> tuple[Ints, Ints]:
        """Return which of the objects were seen before, and as which."""
        origin = positions[0]
        here = metres_from(origin, positions)
        reach_deg = (np.abs(here[:, 1]).max() + 2 * _DRIFT_M) / 110_000
        near = np.flatnonzero(np.abs(self._positions[:, 0] - origin[0]) < reach_deg)
        earlier = metres_from(origin, self._positions[near])
        ours, theirs, _ = near_pairs(here, _DRIFT_M, earlier)
        alike = np.abs(np.log(lengths[ours] / self._lengths[near[theirs]])) < 0.8
        ours, theirs = ours[alike], theirs[alike]
        shifts = earlier[theirs] - here[ours]
        gaps = np.hypot(*(shifts - _drift(shifts)).T) if len(shifts) else np.empty(0)
        same = gaps < np.maximum(_SAME_M, lengths[ours] / 4)
        ours, theirs = cheapest(ours[same], theirs[same], gaps[same])
        return ours, near[theirs]

    def update(self, found: Detections) -> Ints:
        """Return each box's id; 0 for one with no position, which always counts as new."""
        ids = np.zeros(len(found), np.int64)
        is_new = np.ones(len(found), bool)
        placed = np.flatnonzero(np.isfinite(found.ground[:, POSITION]).all(axis=1))
        if len(placed):
            positions = found.ground[placed, POSITION]
            lengths = np.nan_to_num(found.ground[placed, 0]).clip(min=0.1)
            ours, theirs = self._known(positions, lengths)
            ids[placed[ours]], is_new[placed[ours]] = theirs + 1, False
            self._positions[theirs] = positions[ours]  # the next photo is most like this one
            new = is_new[placed]
            ids[placed[new]] = len(self._lengths) + 1 + np.arange(new.sum())
            self._positions = np.concatenate([self._positions, positions[new]])
            self._lengths = np.concatenate([self._lengths, lengths[new]])
        self.counts += np.bincount(found.class_ids[is_new], minlength=len(self.counts))
        return ids
