"""The parity gate: an export must find the boxes that its source finds."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from swath.backends.base import Backend
from swath.errors import ModelError
from swath.geometry.overlap import rotated_iou
from swath.imaging.decode import Pixels, open_image
from swath.merging.nms import rotated_nms
from swath.model.candidates import Candidates, Maps, decode_cells, least_value


class Tolerance(NamedTuple):
    iou: float
    score: float
    share: float
    """Of all boxes, how many must be within the other two."""


TOLERANCES = {
    "fp32": Tolerance(0.98, 0.01, 1.0),
    "fp16": Tolerance(0.9, 0.03, 0.99),
    "int8": Tolerance(0.7, 0.15, 0.95),
}
_FLOOR_SCORE = 0.005
_MOST_CANDIDATES = 3000
_LEAST_BOXES = 20


def _candidates(backend: Backend[Any], tile: Pixels) -> Candidates:
    pixels = backend.decode(open_image(tile), 1, print)
    (cells,) = backend.infer([pixels], least_value(backend.card, _FLOOR_SCORE))
    found = decode_cells(cells, backend.card, tile.shape[1], tile.shape[0])
    return found.where(np.argsort(-found.scores).argsort() < _MOST_CANDIDATES)


def _matched(
    ours: Candidates, theirs: Candidates, min_score: float, limit: Tolerance
) -> list[bool]:
    """For each object of ours, whether they have the same box, class and score."""
    ours = ours.where(ours.scores >= min_score)
    kept, _ = rotated_nms(ours.boxes, ours.scores, 0.4)
    same = rotated_iou(ours.boxes[kept], theirs.boxes) >= limit.iou
    same &= np.abs(ours.scores[kept, None] - theirs.scores) <= limit.score
    same &= ours.class_ids[kept, None] == theirs.class_ids
    return [bool(row.any()) for row in same]


def check_parity(
    source: Backend[Any], export: Backend[Any], tiles: Sequence[Pixels], precision: str
) -> str:
    """Compare box by box, both ways. Return what was found, or raise if they disagree."""
    pairs = [(_candidates(source, tile), _candidates(export, tile)) for tile in tiles]
    scores = np.sort(np.concatenate([ours.scores for ours, _ in pairs]))
    if not len(scores):
        raise ModelError("the model finds nothing in the sample tiles; give --images that it does")
    # Where the samples hold few objects, weaker boxes stand in, so that there is always a check.
    min_score = min(source.card.min_score, scores[-_LEAST_BOXES:][0])
    limit, matches = TOLERANCES[precision], []
    for ours, theirs in pairs:
        matches += _matched(ours, theirs, min_score, limit) + _matched(
            theirs, ours, min_score, limit
        )
    verdict = (
        f"{sum(matches)} of {len(matches)} boxes on {len(tiles)} tiles agree "
        f"(IoU {limit.iou}, score within {limit.score})"
    )
    if sum(matches) < limit.share * len(matches):
        raise ModelError(
            f"nothing written: only {verdict}, and {precision} needs {limit.share:.0%}"
        )
    return verdict


def check_probabilities(source: Maps, export: Maps) -> str:
    """Compare a classifier's outputs. Return what was found, or raise if they disagree."""
    gap = float(np.abs(source - export).max())
    verdict = f"probabilities on {len(source)} crops differ by at most {gap:.1g}"
    if not gap <= TOLERANCES["fp32"].score:
        raise ModelError(f"nothing written: {verdict}")
    return verdict
