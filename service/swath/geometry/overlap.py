"""Exact overlap of oriented boxes, by clipping convex polygons. Compiled, in float64."""

import math

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from swath.geometry.boxes import Floats, as_boxes, corners

compiled = njit(cache=True, nogil=True, error_model="numpy")

MAX_POINTS = 64
"""Room for a polygon. Each clipping edge adds one point; rounding can add a few more."""
_NEGLIGIBLE_AREA = 1e-9


@compiled
def area(polygon: Floats, count: int) -> float:
    """Return the area of the first `count` points, which run clockwise on screen."""
    total = 0.0
    x, y = polygon[0, 0], polygon[0, 1]  # measuring from a corner keeps the precision at 4K
    for i in range(1, count - 1):
        total += (polygon[i, 0] - x) * (polygon[i + 1, 1] - y)
        total -= (polygon[i + 1, 0] - x) * (polygon[i, 1] - y)
    return total / 2


@compiled
def clip(polygon: Floats, count: int, quad: Floats, out: Floats, spare: Floats) -> int:
    """Write the part of a convex polygon that is inside `quad` to `out`; return its point count.

    `out` may be `polygon` itself. `spare` is scratch space of `MAX_POINTS` points.
    """
    for i in range(count):
        out[i, 0], out[i, 1] = polygon[i, 0], polygon[i, 1]
    for edge in range(4):
        if count == 0:
            return 0
        x, y = quad[edge, 0], quad[edge, 1]
        dx, dy = quad[(edge + 1) & 3, 0] - x, quad[(edge + 1) & 3, 1] - y
        last_x, last_y = out[count - 1, 0], out[count - 1, 1]
        last_side = dx * (last_y - y) - dy * (last_x - x)
        kept = 0
        for i in range(min(count, MAX_POINTS // 2)):
            next_x, next_y = out[i, 0], out[i, 1]
            side = dx * (next_y - y) - dy * (next_x - x)
            if side * last_side < 0:
                share = last_side / (last_side - side)
                spare[kept, 0] = last_x + share * (next_x - last_x)
                spare[kept, 1] = last_y + share * (next_y - last_y)
                kept += 1
            if side >= 0:
                spare[kept, 0], spare[kept, 1] = next_x, next_y
                kept += 1
            last_x, last_y, last_side = next_x, next_y, side
        count = kept
        for i in range(count):
            out[i, 0], out[i, 1] = spare[i, 0], spare[i, 1]
    return count


@compiled
def ratio(shared: float, first: float, second: float) -> float:
    """Return the IoU of two areas that have `shared` in common."""
    if not (first > _NEGLIGIBLE_AREA and second > _NEGLIGIBLE_AREA):
        return 0.0
    shared = max(0.0, min(shared, first, second))
    return shared / (first + second - shared)


@compiled
def quad_iou(first: Floats, second: Floats, out: Floats, spare: Floats) -> float:
    """Return the IoU of two boxes, given as corners."""
    shared = area(out, clip(first, 4, second, out, spare))
    return ratio(shared, area(first, 4), area(second, 4))


@compiled
def _iou_matrix(first: Floats, second: Floats) -> Floats:
    result = np.zeros((len(first), len(second)))
    out, spare = np.zeros((MAX_POINTS, 2)), np.zeros((MAX_POINTS, 2))
    for i in range(len(first)):
        for j in range(len(second)):
            result[i, j] = quad_iou(first[i], second[j], out, spare)
    return result


def rotated_iou(first: ArrayLike, second: ArrayLike) -> Floats:
    """Return the (N, M) exact IoUs of two sets of boxes. An empty or NaN box overlaps nothing.

    >>> round(float(rotated_iou([0, 0, 20, 20, 0], [0, 0, 20, 20, 45])[0, 0]), 4)
    0.7071
    """
    return _iou_matrix(corners(as_boxes(first)), corners(as_boxes(second)))


@compiled
def add_to_mean(total: Floats, box: Floats, reference_deg: float, weight: float) -> None:
    """Add a box to a weighted sum (the 5 values, then the weight), turned to a reference angle.

    (w, h, a) and (h, w, a + 90) are one rectangle, so the nearer spelling is the one averaged.
    """
    quarters = math.floor((box[4] - reference_deg) / 90 + 0.5)
    swap = quarters & 1
    total[0] += weight * box[0]
    total[1] += weight * box[1]
    total[2] += weight * box[2 + swap]
    total[3] += weight * box[3 - swap]
    total[4] += weight * (box[4] - 90 * quarters)
    total[5] += weight
