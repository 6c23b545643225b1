"""Pairs two sets of points."""

import numpy as np
from numpy.typing import NDArray

from swath.geometry.boxes import Floats

Ints = NDArray[np.int64]


def near_pairs(centres: Floats, radii: Floats | float, points: Floats) -> tuple[Ints, Ints, Floats]:
    """Return the index of a centre, that of a point within its radius, and their distance."""
    order, radii = np.argsort(points[:, 0]), np.broadcast_to(radii, len(centres))
    first, last = np.searchsorted(points[order, 0], [centres[:, 0] - radii, centres[:, 0] + radii])
    ours = np.repeat(np.arange(len(centres)), last - first)
    theirs = order[np.arange(len(ours)) + np.repeat(last - (last - first).cumsum(), last - first)]
    distances = np.hypot(*(centres[ours] - points[theirs]).T)
    near = distances <= radii[ours]
    return ours[near], theirs[near], distances[near]


def cheapest(ours: Ints, theirs: Ints, costs: Floats) -> tuple[Ints, Ints]:
    """Keep pairs from the cheapest on, so that each side is in one at most."""
    partners, taken, order = dict[int, int](), set[int](), np.argsort(costs, kind="stable")
    for one, other in zip(ours[order].tolist(), theirs[order].tolist(), strict=True):
        if one not in partners and other not in taken:
            partners[one] = other
            taken.add(other)
    return np.fromiter(partners, np.int64), np.fromiter(partners.values(), np.int64)
