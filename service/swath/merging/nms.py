"""Greedy rotated NMS on exact IoU, which averages each box with those that it suppresses."""

import numpy as np
from numpy.typing import ArrayLike

from swath.geometry.boxes import Floats, as_boxes, corners
from swath.geometry.overlap import MAX_POINTS, add_to_mean, compiled, quad_iou
from swath.merging.index import Ints, build_index, envelopes_of, later_neighbours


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
            if quad_iou(quads[i], quads[j], out, spare) > threshold:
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
    rows = rows.take(order, axis=0)
    ids = np.zeros_like(order) if groups is None else np.asarray(groups, dtype=np.int64)[order]
    kept, totals = _suppress(rows, corners(rows), ranks[order], ids, float(threshold))
    return order[kept], totals[:, :5] / totals[:, 5:]
