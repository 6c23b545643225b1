"""Makes one box from the views of one object."""

import math

import numpy as np
from numpy.typing import NDArray

from swath.geometry.boxes import Floats
from swath.geometry.overlap import MAX_POINTS, add_to_mean, area, clip, compiled
from swath.merging.index import Ints

_MAX_UNSEEN_SHARE = 0.25
"""A view is a part, although it touches no border, if others show this much more past its tile."""


@compiled
def _enclose(points: Floats, angle_deg: float, best: Floats) -> None:
    """Replace the box `best` if the one round `points` at this angle is smaller."""
    cos, sin = math.cos(math.radians(angle_deg)), math.sin(math.radians(angle_deg))
    start, end, low, high = math.inf, -math.inf, math.inf, -math.inf
    for i in range(len(points)):
        along = points[i, 0] * cos + points[i, 1] * sin
        across = points[i, 1] * cos - points[i, 0] * sin
        start, end = min(start, along), max(end, along)
        low, high = min(low, across), max(high, across)
    if (end - start) * (high - low) < best[2] * best[3]:
        along, across = (start + end) / 2, (low + high) / 2
        best[0], best[1] = along * cos - across * sin, along * sin + across * cos
        best[2], best[3], best[4] = end - start, high - low, angle_deg


@compiled
def _is_whole(view: int, views: Ints, quads: Floats, windows: Floats, scratch: Floats) -> bool:
    shown, spare = scratch[0], scratch[1]
    for other in views:
        count = clip(quads[other], 4, windows[other], shown, spare)
        unseen = area(shown, count)
        unseen -= area(shown, clip(shown, count, windows[view], shown, spare))
        if unseen > _MAX_UNSEEN_SHARE * area(quads[view], 4):
            return False
    return True


@compiled
def _join(views: Ints, boxes: Floats, quads: Floats, windows: Floats, joined: Floats) -> int:
    """Write to `joined` the smallest box round the parts, and return the largest part.

    The box of a small corner says little about the object's outline. So where tiles overlap, only
    the largest part counts.
    """
    largest = views[0]
    for view in views:
        if boxes[view, 2] * boxes[view, 3] > boxes[largest, 2] * boxes[largest, 3]:
            largest = view
    left, top = windows[largest, 0, 0], windows[largest, 0, 1]
    right, bottom = windows[largest, 2, 0], windows[largest, 2, 1]
    points = np.empty((len(views) * MAX_POINTS, 2))
    shown, spare = np.zeros((MAX_POINTS, 2)), np.zeros((MAX_POINTS, 2))
    count = 0
    for view in views:
        for i in range(clip(quads[view], 4, windows[view], shown, spare)):
            x, y = shown[i, 0], shown[i, 1]
            if view == largest or max(left - x, x - right, top - y, y - bottom) > 1e-6:
                points[count, 0], points[count, 1] = x, y
                count += 1
    joined[2] = joined[3] = math.inf
    for view in views:
        _enclose(points[:count], boxes[view, 4], joined)
        # The line through two parts gives a long object's angle better than either part does.
        dx, dy = boxes[view, 0] - boxes[largest, 0], boxes[view, 1] - boxes[largest, 1]
        _enclose(points[:count], math.degrees(math.atan2(dy, dx)), joined)
    return int(largest)


@compiled
def resolve(
    order: Ints,
    starts: Ints,
    boxes: Floats,
    quads: Floats,
    windows: Floats,
    weights: Floats,
    cut: NDArray[np.bool_],
) -> tuple[Ints, Floats]:
    """Return the view that speaks for each object, and the object's box.

    Object `n` has the views `order[starts[n]:starts[n + 1]]`, and `windows` holds the corners of
    each view's tile. Whole views are averaged and cut ones ignored; with no whole view, the parts
    are joined.
    """
    speakers, result = np.empty(len(starts) - 1, np.int64), np.empty((len(starts) - 1, 5))
    totals, scratch = np.zeros((len(speakers), 6)), np.zeros((2, MAX_POINTS, 2))
    for n in range(len(speakers)):
        views = order[starts[n] : starts[n + 1]]
        speaker = -1
        for view in views:
            if len(views) == 1 or (
                not cut[view] and _is_whole(view, views, quads, windows, scratch)
            ):
                speaker = view if speaker < 0 else speaker
                add_to_mean(totals[n], boxes[view], boxes[speaker, 4], weights[view] + 1e-12)
        if speaker < 0:
            speaker = _join(views, boxes, quads, windows, result[n])
        else:
            for k in range(5):
                result[n, k] = totals[n, k] / totals[n, 5]
        speakers[n] = speaker
    return speakers, result
