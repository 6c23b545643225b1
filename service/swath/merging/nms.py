"""Greedy rotated NMS on exact IoU, which averages each box with those that it suppresses."""

import numpy as np
from numpy.typing import ArrayLike

from swath.geometry.boxes import Floats, as_boxes, corners
from swath.geometry.overlap import MAX_POINTS, add_to_mean, compiled, quad_iou, ratio
from swath.merging.index import Ints, build_index, envelopes_of, later_neighbours


@compiled
def _shared_length(half: float, offset: float, other_half: float) -> float:
    return max(0.0, min(half, offset + other_half) - max(-half, offset - other_half))


@compiled
def _iou_bounds(boxes: Floats, quads: Floats, i: int, j: int) -> tuple[float, float]:
    """Bound an IoU by two rectangles along the axes of box i, inside box j and round it."""
    w, h, other_w, other_h = boxes[i, 2], boxes[i, 3], boxes[j, 2], boxes[j, 3]
    x, y = (quads[i, 1, 0] - quads[i, 0, 0]) / w, (quads[i, 1, 1] - quads[i, 0, 1]) / w
    other_x, other_y = quads[j, 1, 0] - quads[j, 0, 0], quads[j, 1, 1] - quads[j, 0, 1]
    cos, sin = abs(x * other_x + y * other_y) / other_w, abs(x * other_y - y * other_x) / other_w
    dx, dy = boxes[j, 0] - boxes[i, 0], boxes[j, 1] - boxes[i, 1]
    along, across = dx * x + dy * y, dy * x - dx * y
    least = _shared_length(w / 2, along, (other_w - other_h * sin) / 2)
    least *= _shared_length(h / 2, across, (other_h - other_w * sin) / 2)
    most = _shared_length(w / 2, along, (other_w * cos + other_h * sin) / 2)
    most *= _shared_length(h / 2, across, (other_h * cos + other_w * sin) / 2)
    return ratio(least, w * h, other_w * other_h), ratio(most, w * h, other_w * other_h)


@compiled
def _suppress(
    boxes: Floats, quads: Floats, scores: Floats, groups: Ints, threshold: float
) -> tuple[Ints, Floats]:
    index = build_index(envelopes_of(quads))
    suppressed = np.zeros(len(boxes), np.bool_)
    found, kept = np.empty(len(boxes) + 1, np.int64), np.empty(len(boxes), np.int64)
    totals = np.zeros((len(boxes), 6))
    out, spare = np.zeros((MAX_POINTS, 2)), np.zeros((MAX_POINTS, 2))
    count = 0
    for i in range(len(boxes)):
        if suppressed[i]:
            continue
        add_to_mean(totals[count], boxes[i], boxes[i, 4], scores[i] ** 2 + 1e-12)
        for at in range(later_neighbours(index, i, found)):
            j = found[at]
            if suppressed[j] or groups[j] != groups[i]:
                continue
            least, most = _iou_bounds(boxes, quads, i, j)  # which settle most pairs
            if least > threshold or (
                most > threshold and quad_iou(quads[i], quads[j], out, spare) > threshold
            ):
                suppressed[j] = True
                add_to_mean(totals[count], boxes[j], boxes[i, 4], scores[j] ** 2)
        kept[count] = i
        count += 1
    return kept[:count], totals[:count]


def rotated_nms(
    boxes: ArrayLike, scores: ArrayLike, threshold: float, groups: ArrayLike | None = None
) -> tuple[Ints, Floats]:
    """Return the indices of the boxes kept, best first, and their averaged boxes.

    A box is suppressed by a better one of its own group with an IoU above `threshold`. Rows that
    are not finite or have no area are dropped. There is no cap on the number kept.
    """
    rows, ranks = as_boxes(boxes), np.asarray(scores, dtype=np.float64)
    valid = np.flatnonzero(
        np.isfinite(rows @ np.ones(5) + ranks) & (rows[:, 2] > 0) & (rows[:, 3] > 0)
    )
    if not len(valid):
        return valid, rows[valid]
    order = valid[np.argsort(-ranks[valid])]
    ids = np.zeros_like(order) if groups is None else np.asarray(groups, dtype=np.int64)[order]
    # One group after another, so that a mosaic's boxes are read a tile at a time, from the cache.
    places = np.argsort(ids.astype(np.uint16), kind="stable")
    order, ids = order[places], ids[places]
    rows = rows.take(order, axis=0)
    kept, totals = _suppress(rows, corners(rows), ranks[order], ids, float(threshold))
    best_first = np.argsort(places[kept])
    totals = totals.take(best_first, axis=0)
    return order[kept[best_first]], totals[:, :5] / totals[:, 5:]
