"""A uniform grid over upright envelopes, which finds a box's neighbours in constant time."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from swath.geometry.boxes import Floats
from swath.geometry.overlap import compiled

Ints = NDArray[np.int64]


class Index(NamedTuple):
    envelopes: Floats
    """Left, top, right and bottom of each box."""
    spans: Ints
    """The first and last column and row of each box, in the same order."""
    columns: int
    starts: Ints
    """Cell `c` holds the boxes `members[starts[c]:starts[c + 1]]`, in ascending order."""
    members: Ints


@compiled
def envelopes_of(quads: Floats) -> Floats:
    """Return the (N, 4) left, top, right and bottom of (N, 4, 2) corners."""
    envelopes = np.empty((len(quads), 4))
    for i in range(len(quads)):
        for axis in range(2):
            a, b, c, d = quads[i, 0, axis], quads[i, 1, axis], quads[i, 2, axis], quads[i, 3, axis]
            envelopes[i, axis], envelopes[i, axis + 2] = min(a, b, c, d), max(a, b, c, d)
    return envelopes


@compiled
def build_index(envelopes: Floats) -> Index:
    """Index one envelope or more. Cells are sized so that both they and their entries are O(N)."""
    count = len(envelopes)
    left, top, right, bottom, squares = math.inf, math.inf, -math.inf, -math.inf, 0.0
    for i in range(count):
        left, top = min(left, envelopes[i, 0]), min(top, envelopes[i, 1])
        right, bottom = max(right, envelopes[i, 2]), max(bottom, envelopes[i, 3])
        squares += max(envelopes[i, 2] - envelopes[i, 0], envelopes[i, 3] - envelopes[i, 1]) ** 2
    width, height = right - left, bottom - top
    cell = max(1.5 * math.sqrt(max(squares, width * height) / count), (width + height) / count, 1.0)
    columns, rows = int(width / cell) + 1, int(height / cell) + 1

    spans = np.empty((count, 4), np.int64)
    starts = np.zeros(columns * rows + 1, np.int64)
    for i in range(count):
        for side in range(4):
            spans[i, side] = int((envelopes[i, side] - (top if side & 1 else left)) / cell)
        for row in range(spans[i, 1], spans[i, 3] + 1):
            for column in range(spans[i, 0], spans[i, 2] + 1):
                starts[row * columns + column] += 1
    for c in range(1, len(starts)):
        starts[c] += starts[c - 1]
    members = np.empty(starts[-1], np.int64)
    for i in range(count - 1, -1, -1):
        for row in range(spans[i, 1], spans[i, 3] + 1):
            for column in range(spans[i, 0], spans[i, 2] + 1):
                starts[row * columns + column] -= 1
                members[starts[row * columns + column]] = i
    return Index(envelopes, spans, columns, starts, members)


@compiled
def later_neighbours(index: Index, i: int, found: Ints) -> int:
    """Write to `found` each box after `i` whose envelope meets its own, once; return how many."""
    envelopes, spans, columns, starts, members = index
    count = 0
    for row in range(spans[i, 1], spans[i, 3] + 1):
        for column in range(spans[i, 0], spans[i, 2] + 1):
            cell = row * columns + column
            for at in range(starts[cell + 1] - 1, starts[cell] - 1, -1):
                j = members[at]
                if j <= i:
                    break
                found[count] = j
                # A pair that shares several cells is counted in the first of them.
                count += (
                    (envelopes[j, 0] < envelopes[i, 2])
                    & (envelopes[i, 0] < envelopes[j, 2])
                    & (envelopes[j, 1] < envelopes[i, 3])
                    & (envelopes[i, 1] < envelopes[j, 3])
                    & (column == max(spans[i, 0], spans[j, 0]))
                    & (row == max(spans[i, 1], spans[j, 1]))
                )
    return count
