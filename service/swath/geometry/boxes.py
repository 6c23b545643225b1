"""The oriented box, defined once.

A box is a row `(cx, cy, w, h, angle_deg)` in pixels of the frame as displayed. The origin is
the top-left corner of the top-left pixel, x runs right and y runs down. `w` is the long side,
and the angle turns it clockwise on screen from the x axis, in [-90, 90)::

    o-----> x        angle 0: ====      angle 45: \\\\      angle -90: ||
    |                                              \\\\                ||
    v y
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def as_boxes(boxes: ArrayLike) -> Floats:
    """Return `boxes` as a contiguous (N, 5) float64 array; 16 bits cannot hold an area."""
    return np.ascontiguousarray(boxes, dtype=np.float64).reshape(-1, 5)


def canonical(boxes: ArrayLike) -> Floats:
    """Rewrite clockwise boxes of any angle range so that `w` is the long side.

    >>> canonical([50, 50, 10, 30, 0]).tolist()
    [[50.0, 50.0, 30.0, 10.0, -90.0]]
    """
    cx, cy, w, h, angle = as_boxes(boxes).T
    angle = (angle + np.where(h > w, 180.0, 90.0)) % 180.0 - 90.0
    # The remainder of a tiny negative number, or a later cast to float32, would round up to 90.
    angle = np.where(angle > 89.9999, -90.0, angle)
    return np.stack([cx, cy, np.maximum(w, h), np.minimum(w, h), angle], axis=1)


def corners(boxes: ArrayLike) -> Floats:
    """Return the (N, 4, 2) corners of each box, clockwise on screen."""
    rows = as_boxes(boxes)
    angle = np.radians(rows[:, 4])
    cos, sin = np.cos(angle), np.sin(angle)
    w, h, points = rows[:, 2] / 2, rows[:, 3] / 2, np.empty((len(rows), 4, 2))
    for axis, (along, across) in enumerate([(cos * w, -sin * h), (sin * w, cos * h)]):
        for corner, diagonal in ((2, along + across), (1, along - across)):
            points[:, corner, axis] = rows[:, axis] + diagonal
            points[:, corner - 2, axis] = rows[:, axis] - diagonal
    return points


def from_corners(points: ArrayLike) -> Floats:
    """Fit a box to each (4, 2) quadrilateral by averaging its opposite sides."""
    quads = np.asarray(points, dtype=np.float64).reshape(-1, 4, 2)
    first = (quads[:, 1] - quads[:, 0] + quads[:, 2] - quads[:, 3]) / 2
    second = (quads[:, 3] - quads[:, 0] + quads[:, 2] - quads[:, 1]) / 2
    first_is_long = np.hypot(*first.T) >= np.hypot(*second.T)
    along = np.where(first_is_long[:, None], first, second)
    length = np.hypot(*along.T)
    area = np.abs(first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0])
    angle = np.degrees(np.arctan2(along[:, 1], along[:, 0]))
    width = area / np.maximum(length, 1e-12)
    return canonical(np.column_stack([quads.mean(axis=1), length, width, angle]))


def at_edge(boxes: Floats, size: tuple[int, int]) -> NDArray[np.bool_]:
    """Mark the boxes that come near a frame's edge, and so may show only part of an object."""
    angle = np.radians(boxes[:, 4])
    axis = np.abs(np.column_stack([np.cos(angle), np.sin(angle)]))
    reach = (axis * boxes[:, 2:3] + axis[:, ::-1] * boxes[:, 3:4]) / 2 + 0.04 * boxes[:, 2:3]
    return np.asarray(((boxes[:, :2] < reach) | (boxes[:, :2] + reach > size)).any(axis=1))
