"""Finds the views, from different tiles, that show one object.

Two tiles can only be compared where both look. So two views are of one object when they agree
inside the region that their tiles share. That one rule matches two whole views, a fragment with
its whole, and two parts of a long object, and leaves a car on a ferry apart from the ferry.
"""

import numpy as np

from swath.geometry.boxes import Floats
from swath.geometry.overlap import MAX_POINTS, area, clip, compiled, ratio
from swath.merging.index import Ints, build_index, later_neighbours


@compiled
def _agreements(
    quads: Floats, envelopes: Floats, tile_ids: Ints, tile_quads: Floats, groups: Ints, least: float
) -> Floats:
    """Return a row (agreement, view, view) for each pair that agrees by more than `least`."""
    index = build_index(envelopes)
    found = np.empty(len(quads) + 1, np.int64)
    first, second = np.zeros((MAX_POINTS, 2)), np.zeros((MAX_POINTS, 2))
    spare = np.zeros((MAX_POINTS, 2))
    pairs = []
    for i in range(len(quads)):
        for at in range(later_neighbours(index, i, found)):
            j = found[at]
            if tile_ids[i] == tile_ids[j] or groups[i] != groups[j]:
                continue
            here, there = tile_quads[tile_ids[i]], tile_quads[tile_ids[j]]
            points = clip(second, clip(quads[j], 4, here, second, spare), there, second, spare)
            second_area = area(second, points)
            points = clip(first, clip(quads[i], 4, here, first, spare), there, first, spare)
            first_area = area(first, points)
            shared = area(first, clip(first, points, quads[j], first, spare))
            agreement = ratio(shared, first_area, second_area)
            if agreement > least:
                pairs.append((agreement, float(i), float(j)))
    rows = np.empty((len(pairs), 3))
    for at in range(len(pairs)):
        rows[at, 0], rows[at, 1], rows[at, 2] = pairs[at]
    return rows


@compiled
def _unite(pairs: Ints, tile_ids: Ints) -> Ints:
    """Unite the pairs in order, but never two views of one tile: that tile saw two objects."""
    objects = np.arange(len(tile_ids))
    ring = np.arange(len(tile_ids))  # each view points to the next of its object, in a circle
    claimed = np.full(tile_ids.max() + 1, -1)
    for at in range(len(pairs)):
        i, j = pairs[at, 0], pairs[at, 1]
        view = i
        while claimed[tile_ids[view]] != at:
            claimed[tile_ids[view]] = at
            view = ring[view]
        view = ring[j]
        while view != j and claimed[tile_ids[view]] != at:
            view = ring[view]
        if claimed[tile_ids[view]] == at:
            continue
        while objects[view] != objects[i]:
            objects[view] = objects[i]
            view = ring[view]
        ring[i], ring[j] = ring[j], ring[i]
    return objects


def link_views(
    quads: Floats, envelopes: Floats, tile_ids: Ints, tile_quads: Floats, groups: Ints, least: float
) -> Ints:
    """Return a number for each view that it shares with the other views of its object."""
    pairs = _agreements(quads, envelopes, tile_ids, tile_quads, groups, least)
    best_first = pairs[np.argsort(-pairs[:, 0]), 1:]
    return _unite(np.ascontiguousarray(best_first, dtype=np.int64), tile_ids)
