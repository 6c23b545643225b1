"""Covers a frame with the strips of tiles that cost the network least.

Scale changes from row to row, so the frame is cut into strips, each at a scale of its
own. More strips follow the scale more closely, but every seam costs an overlap; dynamic
programming finds the cheapest set of seams. A strip too large for one input is cut into columns.
"""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from swath.geometry.boxes import Floats
from swath.model.card import InputContract
from swath.planning.demand import Demand
from swath.planning.packing import GUTTER_PX
from swath.planning.plan import ALIGNMENT_PX, Tile

MAX_TILE_PIXELS = 1_400_000
"""Bounds the network's working memory."""
_MAX_TILE_HEIGHT = 1536
_MIN_OVERLAP, _MAX_OVERLAP, _OVERLAP_MARGIN = 48, 256, 8
"""In the input's pixels. Objects larger than the overlap are joined from their parts."""
_TILE_COST_PIXELS = 40_000
"""The fixed cost of a tile, as the pixels that the network does in the same time."""
_SKY_COST = 0.5
"""A strip of sky is often skipped, so it pays to put a seam at the horizon."""
_SEAM_CHOICES = 72


def round_up(value: ArrayLike, multiple: int) -> Floats:
    rounded: Floats = np.ceil(np.asarray(value) / multiple - 1e-9) * multiple
    return rounded


def _overlap_px(object_px: Floats, scale: ArrayLike, side: float) -> Floats:
    """Return the overlap, in the frame's pixels, that shows an object whole to one tile."""
    inside = np.clip(object_px * np.asarray(scale) + _OVERLAP_MARGIN, _MIN_OVERLAP, _MAX_OVERLAP)
    inside = np.minimum(inside, side / 4)
    return round_up(inside / np.asarray(scale), 2 * ALIGNMENT_PX)


def _span(start: int, end: int, limit: int, scale: float, multiple: int) -> tuple[int, int, int]:
    """Return a span grown into what would be padding, and its size in the input."""
    size = int(round_up((end - start) * scale, multiple))
    room = max(end - start, int(size / scale))
    end = min(limit, max(end, (start + room) // ALIGNMENT_PX * ALIGNMENT_PX))
    start = max(0, min(start, int(round_up(end - room, ALIGNMENT_PX))))
    return start, end, size


def lay_tiles(width: int, height: int, demand: Demand, contract: InputContract) -> Iterator[Tile]:
    """Yield tiles that cover the frame, top to bottom. Each fits the network's input."""
    widest, tallest = contract.size or (math.inf, _MAX_TILE_HEIGHT)
    multiple = 1 if contract.size else contract.multiple
    step = int(round_up(min(height / _SEAM_CHOICES, tallest / 4), ALIGNMENT_PX))
    seams = np.append(np.arange(0, height, step), height)
    reach = (
        _overlap_px(demand.object_height_px(seams), demand.scale(0, seams, width, seams), tallest)
        / 2
    )
    tops, bottoms = (seams - reach).clip(min=0), (seams + reach).clip(max=height)

    # Entry [i, j] describes the strip from seam i down to seam j.
    upper, lower = seams[:, None], seams[None, :]
    scale = demand.scale(0, upper, width, lower)
    overlap = _overlap_px(demand.object_width_px(upper, lower), scale, widest)
    rows = round_up((bottoms[None, :] - tops[:, None]).clip(min=1) * scale, multiple)
    room = widest if contract.size else MAX_TILE_PIXELS // rows // multiple * multiple
    widest_px = np.maximum(room / scale, 2 * overlap)
    counts = np.ceil((width - overlap) / (widest_px - overlap - ALIGNMENT_PX)).clip(min=1)
    counts[width <= widest_px] = 1
    columns = round_up((width + (counts - 1) * overlap) / counts * scale, multiple)
    area = rows * columns
    if contract.size:  # a tile costs about the share of a sheet that it takes among its like
        fitting = (widest // (columns + GUTTER_PX)).clip(1) * (tallest // (rows + GUTTER_PX)).clip(
            1
        )
        area = (widest * tallest / fitting * 4 + area) / 5
    sky = demand.is_sky(upper) & demand.is_sky(lower)
    cost = counts * (area + _TILE_COST_PIXELS) * np.where(sky, _SKY_COST, 1)
    cost[(rows > tallest) & (lower - upper > step)] = np.inf

    for i, j in pairwise(_cheapest_path(cost)):
        count, shared = int(counts[i, j]), int(overlap[i, j])
        pitch = (width - shared) / count
        starts = [round(n * pitch / ALIGNMENT_PX) * ALIGNMENT_PX for n in range(count)]
        ends = [*(start + shared for start in starts[1:]), width]
        for left, right in zip(starts, ends, strict=True):
            # Under roll, a column on the near side needs less than its strip.
            own = float(min(demand.scale(left, seams[i], right, seams[j]), scale[i, j]))
            x0, x1, tile_width = _span(left, min(right, width), width, own, multiple)
            y0, y1, tile_height = _span(int(tops[i]), int(bottoms[j]), height, own, multiple)
            yield Tile((x0, y0, x1, y1), own, tile_width, tile_height, sky=bool(sky[i, j]))


def _cheapest_path(cost: Floats) -> list[int]:
    """Return the rising indices, from the first to the last, whose steps cost least in sum."""
    best = np.full(len(cost), math.inf)
    best[0] = 0
    before = [0] * len(cost)
    for j in range(1, len(cost)):
        totals = best[:j] + cost[:j, j]
        before[j] = int(totals.argmin())
        best[j] = totals[before[j]]
    path = [len(cost) - 1]
    while path[-1]:
        path.append(before[path[-1]])
    return path[::-1]
