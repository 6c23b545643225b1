"""The merge: suppress within each tile, link views across tiles, and settle the borders."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from swath.geometry.boxes import Floats, canonical, corners
from swath.merging.index import Ints, envelopes_of
from swath.merging.join import resolve
from swath.merging.link import link_views
from swath.merging.nms import rotated_nms
from swath.model.candidates import Candidates
from swath.model.card import IOU_THRESHOLD
from swath.planning.plan import Tile

_LEAST_AGREEMENT = 0.4
"""The IoU, where both tiles look, above which two views are of one object."""
_BORDER_PX = 3.0
"""A box this near a tile's inner border, in the tile's pixels, may have been cut by it."""


def _interiors(tiles: Sequence[Tile], size: tuple[int, int]) -> Floats:
    """Return each tile's rectangle less its inner borders. The frame's own edge cuts nothing."""
    rects = np.array([tile.rect for tile in tiles], dtype=np.float64)
    margins = np.array([[_BORDER_PX / tile.scale] for tile in tiles])
    inward = np.array([1, 1, -1, -1])
    inner: Floats = np.where(rects == (0, 0, *size), -inward * np.inf, rects + inward * margins)
    return inner


def _inside(envelopes: Floats, rects: Floats) -> NDArray[np.bool_]:
    left, top, right, bottom = (envelopes - rects).T
    inside: NDArray[np.bool_] = (left >= 0) & (top >= 0) & (right <= 0) & (bottom <= 0)
    return inside


def _strays(
    objects: Ints, cut: NDArray[np.bool_], envelopes: Floats, interiors: Floats
) -> NDArray[np.bool_]:
    """Mark slivers: the views of an object seen only cut, where another tile has a clear look."""
    only_cut = np.flatnonzero(np.bincount(objects, ~cut)[objects] == 0)
    names, members = np.unique(objects[only_cut], return_inverse=True)
    outward = np.array([-1, -1, 1, 1])
    extents = np.full((len(names), 4), -np.inf)
    np.maximum.at(extents, members, envelopes[only_cut] * outward)
    strays = np.zeros(len(objects), dtype=bool)
    for interior in interiors if len(names) else ():
        strays[only_cut] |= _inside(extents * outward, interior)[members]
    return strays


def merge(
    found: Sequence[Candidates],
    tiles: Sequence[Tile],
    size: tuple[int, int],
    *,
    threshold: float = IOU_THRESHOLD,
    per_class: bool = False,
) -> Candidates:
    """Merge what each tile found, in its own pixels, into boxes of the frame, best first.

    `size` is the frame's (width, height). An object that two classes claim gets the better one's
    box alone, unless `per_class` is set.
    """
    raw = Candidates.concatenate(found)
    tile_ids = np.repeat(np.arange(len(found)), [len(part.scores) for part in found])
    groups = raw.class_ids.astype(np.int64) * per_class
    scales = np.array([tile.scale for tile in tiles])
    rects = np.array([tile.rect for tile in tiles], dtype=np.float64).reshape(-1, 4)
    placed = np.concatenate(
        [np.empty((0, 5))] + [t.to_frame(part.boxes) for t, part in zip(tiles, found, strict=True)]
    )
    kept, boxes = rotated_nms(placed, raw.scores, threshold, groups * len(tiles) + tile_ids)
    wanted = boxes[:, 2:4].max(axis=1) >= np.array([t.min_length_px for t in tiles])[tile_ids[kept]]
    kept, boxes = kept[wanted], boxes[wanted]
    if not len(kept):
        return Candidates.concatenate([])

    tile_ids, scores = tile_ids[kept], raw.scores[kept]
    quads = corners(boxes)
    envelopes, interiors = envelopes_of(quads), _interiors(tiles, size)
    cut = ~_inside(envelopes, interiors[tile_ids])
    tile_quads = np.ascontiguousarray(rects[:, [0, 1, 2, 1, 2, 3, 0, 3]]).reshape(-1, 4, 2)
    objects = link_views(quads, envelopes, tile_ids, tile_quads, groups[kept], _LEAST_AGREEMENT)

    clear = interiors[[not tile.overview for tile in tiles]]
    order = np.argsort(objects, kind="stable")
    order = order[~_strays(objects, cut, envelopes, clear)[order]]
    if not len(order):
        return Candidates.concatenate([])
    starts = np.flatnonzero(np.diff(objects[order], prepend=-1, append=-1))
    weights = scores * scales[tile_ids] ** 2  # a finer tile places a box better
    speakers, boxes = resolve(order, starts, boxes, quads, tile_quads[tile_ids], weights, cut)
    best_first = np.argsort(speakers)
    speakers = kept[speakers[best_first]]
    return Candidates(canonical(boxes[best_first]), raw.scores[speakers], raw.class_ids[speakers])
