"""What a detector reported for one image, whether just now or in a file."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from swath.geometry.boxes import Floats
from swath.results import Detections


class Found(NamedTuple):
    quads: Floats
    """(N, 4, 2)."""
    names: NDArray[np.str_]
    scores: Floats

    @classmethod
    def of(cls, detections: Detections) -> "Found":
        return cls(detections.corners, detections.labels, detections.scores.astype(np.float64))

    @classmethod
    def joined(cls, parts: list["Found"]) -> "Found":
        return cls(*map(np.concatenate, zip(NOTHING, *parts, strict=True)))

    def where(self, rows: NDArray[np.bool_] | NDArray[np.int64]) -> "Found":
        return Found(self.quads[rows], self.names[rows], self.scores[rows])


NOTHING = Found(np.empty((0, 4, 2)), np.empty(0, np.str_), np.empty(0))


def upright_quads(quads: Floats, margin: float = 0) -> Floats:
    """Return each quadrilateral's upright envelope, clockwise from the top left."""
    extent = np.hstack([quads.min(axis=1) - margin, quads.max(axis=1) + margin])
    return np.ascontiguousarray(extent[:, [0, 1, 2, 1, 2, 3, 0, 3]]).reshape(-1, 4, 2)
