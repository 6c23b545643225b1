"""Tiles and plans."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from swath.geometry.boxes import Floats, as_boxes

Rect = tuple[int, int, int, int]

ALIGNMENT_PX = 8
"""Tiles start on multiples of this, so they also start on whole pixels of a reduced decode."""


@dataclass(frozen=True)
class Tile:
    """A rectangle of the frame, resampled, at the top left of one input of the network."""

    rect: Rect
    """Left, top, right and bottom, in the frame's pixels."""
    scale: float
    """Input pixels for each pixel of the frame; at most 1."""
    width: int
    height: int
    """The input's size, with its padding."""
    sky: bool = False
    """Above the horizon: skipped if its pixels hold no contrast."""
    min_length_px: float = 0.0
    """Set on an overview, which reports only objects at least this long in the frame."""

    @property
    def overview(self) -> bool:
        return self.min_length_px > 0

    @property
    def pixels(self) -> int:
        return self.width * self.height

    def to_frame(self, boxes: ArrayLike) -> Floats:
        """Move boxes from the input's pixels to the frame's."""
        gain = np.array([*[1 / self.scale] * 4, 1.0])
        moved: Floats = as_boxes(boxes) * gain + np.array([*self.rect[:2], 0.0, 0.0, 0.0])
        return moved


@dataclass(frozen=True)
class Plan:
    """The tiles of one frame."""

    tiles: tuple[Tile, ...]
    reason: str | None = None
    """Why the pose was not used. Only a grid has one."""

    @property
    def mode(self) -> Literal["pose", "grid"]:
        return "grid" if self.reason else "pose"

    @property
    def pixels(self) -> int:
        """Pixels that go through the network, with overlap and padding."""
        return sum(tile.pixels for tile in self.tiles)

    def to_dict(self) -> dict[str, Any]:
        summary = {"mode": self.mode, "tiles": len(self.tiles), "pixels": self.pixels}
        return summary | ({"reason": self.reason} if self.reason else {})
