"""From a network's output to candidate boxes.

Every output is (batch, channels, cells...), with the score first. A `dense` one is laid out as in
`swath.model.layout`. The others hold a probability, a class index, and then a box: `oriented` is
cx, cy, w, h and radians; `centred` is cx, cy, w, h, and `centred-normalised` the same as shares
of the input; `upright` is left, top, right, bottom; and `corners` is four x, y pairs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from swath.errors import ModelError
from swath.geometry.boxes import Floats, from_corners
from swath.model import layout
from swath.model.card import Card
from swath.planning.plan import Sheet

Maps = NDArray[np.float32]


class Candidates(NamedTuple):
    """Scored boxes, as parallel arrays."""

    boxes: Floats
    scores: Floats
    class_ids: NDArray[np.int64]

    def where(self, mask: NDArray[np.bool_] | np.bool_) -> "Candidates":
        return Candidates(self.boxes[mask], self.scores[mask], self.class_ids[mask])

    @classmethod
    def concatenate(cls, parts: Sequence["Candidates"]) -> "Candidates":
        return cls(
            np.concatenate([np.empty((0, 5)), *(part.boxes for part in parts)]),
            np.concatenate([np.empty(0), *(part.scores for part in parts)]),
            np.concatenate([np.empty(0, np.int64), *(part.class_ids for part in parts)]),
        )


class Cells(NamedTuple):
    """The cells of one input's output whose score is high enough, or NaN."""

    indices: NDArray[np.int64]
    values: Maps
    """(channels, cells)."""


def least_value(card: Card, min_score: float) -> float:
    """Return what the output's first channel holds at this score."""
    if card.output != "dense":
        return max(min_score, 1e-6)  # filler rows have a score of 0
    with np.errstate(divide="ignore"):
        return float(np.log(min_score) - np.log1p(-min_score))


def check_output(card: Card, input_shape: Sequence[int], shape: Sequence[int]) -> None:
    """Refuse an output that is not laid out as the card says."""
    if card.output == "dense":
        cells = (side // card.stride for side in input_shape[1:3])
        expected = (input_shape[0], layout.FIRST_CLASS + len(card.classes), *cells)
    else:
        expected = (input_shape[0], {"oriented": 7, "corners": 10}.get(card.output, 6), shape[-1])
    if tuple(shape) != expected:
        raise ModelError(f"the model gave {tuple(shape)} where its card implies {expected}")


def pick_cells(output: Maps, least: float) -> Cells:
    """Pick from the output for one input."""
    flat = output.reshape(len(output), -1)
    indices = np.flatnonzero(~(flat[0] < least))
    return Cells(indices, flat[:, indices])


def _dense(indices: NDArray[np.int64], cells: Floats, width: int, stride: int) -> Candidates:
    rows, columns = np.divmod(indices, width // stride)
    boxes = [
        (columns + 0.5 + cells[layout.DX]) * stride,
        (rows + 0.5 + cells[layout.DY]) * stride,
        np.exp(cells[layout.LOG_W]) * layout.UNIT_PX,
        np.exp(cells[layout.LOG_H]) * layout.UNIT_PX,
        np.degrees(np.arctan2(cells[layout.SIN_2A], cells[layout.COS_2A])) / 2,
    ]
    scores = (1 + np.tanh(cells[layout.SCORE] / 2)) / 2
    return Candidates(np.stack(boxes, axis=1), scores, cells[layout.FIRST_CLASS :].argmax(axis=0))


def decode_cells(cells: Cells, card: Card, width: int, height: int) -> Candidates:
    """Return the boxes in pixels of an input of that size, computed in float64."""
    values = cells.values.astype(np.float64)
    if np.isnan(values[0]).any():
        raise ModelError("the model's scores hold NaN")
    if card.output == "dense":
        return _dense(cells.indices, values, width, card.stride)
    geometry, level = values[2:].T, np.zeros(values.shape[1])
    if card.output == "corners":
        boxes = from_corners(geometry)
    elif card.output == "oriented":
        boxes = geometry * (1, 1, 1, 1, 180 / np.pi)
    elif card.output == "upright":
        low, high = geometry[:, :2], geometry[:, 2:]
        boxes = np.column_stack([(low + high) / 2, high - low, level])
    else:
        gain = (width, height) * 2 if card.output == "centred-normalised" else 1
        boxes = np.column_stack([geometry * gain, level])
    class_ids = values[1].astype(np.int64)
    if ((class_ids < 0) | (class_ids >= len(card.classes))).any():
        raise ModelError(f"the model gave a class beyond the {len(card.classes)} that it names")
    return Candidates(boxes, values[0], class_ids)


def by_tile(found: Candidates, sheet: Sheet) -> list[Candidates]:
    """Give each box on a sheet to the tile that holds its centre; drop those on the padding."""
    centres = found.boxes[:, :2]
    offsets = (centres - (tile.x, tile.y) for tile in sheet)
    return [
        found.where(((offset >= -1) & (offset <= np.add(tile.shown, 1))).all(axis=1))
        for tile, offset in zip(sheet, offsets, strict=True)
    ]
