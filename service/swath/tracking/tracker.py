"""Follows boxes through a video, with a Kalman filter for each, in the newest frame's pixels.

The camera's motion is taken out first, so a velocity is the object's own. Noise and gates are in
lengths of the object, which makes them hold at any altitude and with no pose.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from swath.geometry.boxes import Floats, at_edge
from swath.results import Detections
from swath.tracking.pairing import Ints, cheapest, near_pairs

KEPT_S = 8.0
"""The longest that an unseen track lasts: that of a standing object. A moving one lasts a third."""
_TENTATIVE_S = 0.5
_NOISE, _EDGE_NOISE = 0.05, 0.25
"""A box's centre. One that the frame's edge cuts is not its object's."""
_FIRST_SPEED, _STANDING_SPEED = 3.0, 0.25
_STEP_S = 0.01

Mask = NDArray[np.bool_]


def _moved(points: Floats, motion: Floats) -> Floats:
    projected = points @ motion[:2, :2].T + motion[:2, 2]
    depths = points @ motion[2, :2] + motion[2, 2]
    return np.asarray(projected / np.where(np.abs(depths) > 1e-9, depths, 1e-9)[:, None])


class Tracker:
    def __init__(self, classes: int) -> None:
        self._fields = np.dtype(
            [
                *[(name, float, 2) for name in ("centre", "velocity")],
                # The covariance of place and velocity, which is the same along both axes.
                *[(name, float) for name in ("pp", "pv", "vv", "length", "unseen_s")],
                *[(name, np.int64) for name in ("id", "hits", "misses")],
                ("counted", bool),
                ("votes", float, classes),
            ]
        )
        self._tracks: NDArray[Any] = np.zeros(0, self._fields)
        self._ended, self._next_id = np.zeros(classes, np.int64), 1

    def _tally(self, tracks: NDArray[Any]) -> Ints:
        classes = tracks["votes"][tracks["counted"]].argmax(axis=1)
        return np.bincount(classes, minlength=len(self._ended))

    @property
    def counts(self) -> Ints:
        """How many objects of each class were seen often enough to be real."""
        return self._ended + self._tally(self._tracks)

    def _keep(self, rows: Mask) -> None:
        self._ended += self._tally(self._tracks[~rows])
        self._tracks = self._tracks[rows]

    def _predict(self, step_s: float, motion: Floats | None, size: tuple[int, int]) -> None:
        t = self._tracks
        speed = np.hypot(*t["velocity"].T) / t["length"]
        standing = (speed < _STANDING_SPEED) & (t["hits"] > 2)
        t["velocity"][standing & (t["misses"] > 0)] = 0
        t["centre"] += t["velocity"] * step_s
        if motion is not None:
            ahead = _moved(t["centre"] + t["velocity"] * _STEP_S, motion)
            t["centre"] = _moved(t["centre"], motion)
            t["velocity"] = (ahead - t["centre"]) / _STEP_S
        push = (0.15 + 0.2 * speed + (motion is None)) ** 2 * step_s
        t["pp"] += (2 * t["pv"] + (t["vv"] + push / 3) * step_s) * step_s
        t["pv"] += (t["vv"] + push / 2) * step_s
        t["vv"] += push
        life_s = np.where(t["counted"], np.where(standing, KEPT_S, KEPT_S / 3), _TENTATIVE_S)
        in_view = (
            np.abs(t["centre"] - np.divide(size, 2)) < np.divide(size, 2) + t["length"][:, None]
        )
        alive = in_view.all(axis=1) & (t["unseen_s"] <= life_s) & (step_s < KEPT_S)
        t["unseen_s"] += step_s
        t["misses"] += 1
        self._keep(alive)

    def _match(
        self, boxes: Floats, class_ids: Ints, noise: Floats, weak: Mask
    ) -> tuple[Ints, Ints]:
        t = self._tracks
        speed = np.hypot(*t["velocity"].T) / t["length"]
        widest = np.where(t["hits"] == 1, 4, 0.55 + (0.05 + 0.5 * speed) * t["unseen_s"])
        gates = np.clip(3.5 * np.sqrt(t["pp"] + _NOISE**2), 0.5, widest) * t["length"]
        ours, theirs, distances = near_pairs(t["centre"], gates, boxes[:, :2])
        lengths, votes = t["length"][ours], t["votes"][ours]
        spread = t["pp"][ours] + noise[theirs] ** 2 + _NOISE**2
        growth = np.abs(np.log(boxes[theirs, 2] / lengths))
        other_class = votes[np.arange(len(ours)), class_ids[theirs]] < votes.max(axis=1) / 4
        costs = (
            (distances / lengths) ** 2 / spread + 2 * np.log(spread) + 6 * growth + 2 * other_class
        )
        alike = growth < np.where((noise[theirs] > _NOISE) | (t["hits"][ours] < 3), 1.3, 0.8)
        alike &= t["counted"][ours] | ~weak[theirs]
        return cheapest(ours[alike], theirs[alike], (costs + 4 * weak[theirs])[alike])

    def _correct(self, rows: Ints, boxes: Floats, noise: Floats) -> None:
        t = self._tracks[rows]
        spread, error = t["pp"] + noise**2, boxes[:, :2] - t["centre"]
        place_gain, speed_gain = t["pp"] / spread, t["pv"] / spread
        t["centre"] += place_gain[:, None] * error
        t["velocity"] += speed_gain[:, None] * error
        t["vv"] -= speed_gain * t["pv"]
        t["pp"], t["pv"] = t["pp"] * (1 - place_gain), t["pv"] * (1 - place_gain)
        whole = np.where(noise > _NOISE, np.maximum(boxes[:, 2], t["length"]), boxes[:, 2])
        t["length"] += 0.5 * (whole - t["length"])
        self._tracks[rows] = t

    def _start(self, boxes: Floats, noise: Floats, drifting: bool) -> None:
        new, known = np.zeros(len(boxes), self._fields), self._tracks["hits"] > 2
        new["centre"], new["length"] = boxes[:, :2], boxes[:, 2]
        new["pp"], new["vv"] = noise**2, _FIRST_SPEED**2
        new["id"] = self._next_id + np.arange(len(new))
        if drifting and known.any():  # the camera's motion is then part of every velocity
            new["velocity"] = np.median(self._tracks["velocity"][known], axis=0)
        self._next_id += len(new)
        self._tracks = np.concatenate([self._tracks, new])

    def update(
        self,
        found: Detections,
        step_s: float,
        motion: Floats | None,
        size: tuple[int, int],
        weak: Mask | None = None,
    ) -> tuple[Ints, Floats]:
        """Return each box's id, and its velocity in pixels a second: NaN until that is known.

        A `weak` box may only continue a counted track, and otherwise gets the id 0.
        """
        hits_to_count = 3 if step_s < 0.3 else 2 if step_s < 1 else 1
        self._tracks["counted"] |= self._tracks["hits"] >= hits_to_count
        self._predict(step_s, motion, size)
        boxes, class_ids = found.boxes.astype(np.float64), found.class_ids.astype(np.int64)
        boxes[:, 2] = boxes[:, 2].clip(min=4)
        noise = np.where(at_edge(boxes, size), _EDGE_NOISE, _NOISE)
        weak = np.zeros(len(boxes), bool) if weak is None else weak
        ours, theirs = self._match(boxes, class_ids, noise, weak)
        self._correct(ours, boxes[theirs], noise[theirs])
        new = np.setdiff1d(np.flatnonzero(~weak), theirs)
        rows, kept = (
            np.append(ours, len(self._tracks) + np.arange(len(new))),
            np.append(theirs, new),
        )
        self._start(boxes[new], noise[new], motion is None)

        t, is_whole = self._tracks, noise[kept] == _NOISE
        t["hits"][rows] += 1
        t["unseen_s"][rows] = t["misses"][rows] = 0
        t["votes"][rows, class_ids[kept]] += found.scores[kept] * np.where(is_whole, 1, 0.2)
        t["counted"] |= t["hits"] >= hits_to_count
        settled = (t["hits"][rows] > 2) & is_whole & (t["vv"][rows] < 0.5**2) & (motion is not None)
        ids, velocities = np.zeros(len(boxes), np.int64), np.full((len(boxes), 2), np.nan)
        ids[kept], velocities[kept[settled]] = t["id"][rows], t["velocity"][rows[settled]]
        return ids, velocities
