"""From the network's maps to candidate boxes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from swath.errors import ModelError
from swath.geometry.boxes import Floats
from swath.model import layout

Maps = NDArray[np.float32]


class Candidates(NamedTuple):
    """Scored boxes, as parallel arrays."""

    boxes: Floats
    scores: Floats
    class_ids: NDArray[np.int64]

    @classmethod
    def concatenate(cls, parts: Sequence["Candidates"]) -> "Candidates":
        return cls(
            np.concatenate([np.empty((0, 5)), *(part.boxes for part in parts)]),
            np.concatenate([np.empty(0), *(part.scores for part in parts)]),
            np.concatenate([np.empty(0, np.int64), *(part.class_ids for part in parts)]),
        )


def pick_candidates(maps: Maps, min_score: float) -> Candidates:
    """Decode, in float64, the cells of one tile's maps that reach `min_score`."""
    if np.isnan(maps[layout.SCORE].sum()):
        raise ModelError("the model's scores hold NaN")
    with np.errstate(divide="ignore"):
        least_logit = np.log(min_score) - np.log1p(-min_score)
    rows, columns = np.divmod(np.flatnonzero(maps[layout.SCORE] >= least_logit), maps.shape[2])
    cells = maps[:, rows, columns].astype(np.float64)
    boxes = np.stack(
        [
            (columns + 0.5 + cells[layout.DX]) * layout.STRIDE,
            (rows + 0.5 + cells[layout.DY]) * layout.STRIDE,
            np.exp(cells[layout.LOG_W]) * layout.UNIT_PX,
            np.exp(cells[layout.LOG_H]) * layout.UNIT_PX,
            np.degrees(np.arctan2(cells[layout.SIN_2A], cells[layout.COS_2A])) / 2,
        ],
        axis=1,
    )
    scores = (1 + np.tanh(cells[layout.SCORE] / 2)) / 2
    return Candidates(boxes, scores, cells[layout.FIRST_CLASS :].argmax(axis=0))
