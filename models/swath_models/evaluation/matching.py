"""Pairs detections with labels as PASCAL VOC and DOTA do, for a whole data set at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from swath.geometry.boxes import Floats
from swath.geometry.overlap import MAX_POINTS, area, clip, compiled, ratio
from swath.merging.index import Ints, envelopes_of

Mask = NDArray[np.bool_]


class Overlaps(NamedTuple):
    """Every pair of a detection and a label of one image that touch."""

    detection: Ints
    label: Ints
    iou: Floats
    inside: Floats
    """The share of the detection that the label covers."""


def _clockwise(quads: Floats) -> Floats:
    (ax, ay), (bx, by) = (quads[:, 2] - quads[:, 0]).T, (quads[:, 3] - quads[:, 1]).T
    return np.where((ax * by < ay * bx)[:, None, None], quads[:, ::-1], quads)


@compiled
def _touching(
    found: Floats, near: Floats, images: Ints, labels: Floats, reach: Floats, starts: Ints
) -> Floats:
    """`near` and `reach` are the envelopes; image i has the labels from `starts[i]`."""
    out, spare = np.zeros((MAX_POINTS, 2)), np.zeros((MAX_POINTS, 2))
    pairs = [0.0 for _ in range(0)]  # four values a pair; this spelling tells Numba the type
    for i in range(len(found)):
        left, top, right, bottom = near[i]
        for j in range(starts[images[i]], starts[images[i] + 1]):
            if (
                reach[j, 0] > right
                or reach[j, 2] < left
                or reach[j, 1] > bottom
                or reach[j, 3] < top
            ):
                continue
            # A label need not be convex, so it is the one that is clipped.
            shared, own = area(out, clip(labels[j], 4, found[i], out, spare)), area(found[i], 4)
            iou = ratio(shared, own, area(labels[j], 4))
            if iou > 0:
                pairs.extend([float(i), float(j), iou, shared / own])
    return np.array(pairs).reshape(-1, 4)


def overlaps(found: Floats, images: Ints, labels: Floats, starts: Ints) -> Overlaps:
    """Return the pairs, by detection and then by falling IoU."""
    found, labels = _clockwise(found), _clockwise(labels)
    pairs = _touching(found, envelopes_of(found), images, labels, envelopes_of(labels), starts)
    detection, label, iou, inside = pairs[np.lexsort((-pairs[:, 2], pairs[:, 0]))].T
    return Overlaps(detection.astype(np.int64), label.astype(np.int64), iou, inside)


def best_labels(pairs: Overlaps, count: int, eligible: Mask, least_iou: float) -> Ints:
    """Return for each of `count` detections the eligible label that it overlaps most, or -1."""
    usable = np.flatnonzero(eligible[pairs.label] & (pairs.iou > least_iou))
    detections, first = np.unique(pairs.detection[usable], return_index=True)
    best = np.full(count, -1)
    best[detections] = pairs.label[usable[first]]
    return best


def outcomes(best: Ints, difficult: Mask, excused: Mask) -> Floats:
    """Return 1 for each detection that finds an object, 0 for a false one, and NaN for neither.

    Detections come best first, and a second one on a label is false. One on a difficult label,
    or one that is `excused` and finds nothing, counts neither way.
    """
    result = np.zeros(len(best))
    result[np.unique(best, return_index=True)[1]] = 1
    result[best < 0] = np.where(excused[best < 0], np.nan, 0)
    result[np.append(difficult, False)[best]] = np.nan
    return result
