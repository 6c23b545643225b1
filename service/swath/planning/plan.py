"""Tiles and plans."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from swath.geometry.boxes import Floats, as_boxes

Rect = tuple[int, int, int, int]

ALIGNMENT_PX = 8
"""Tiles start on multiples of this, so they also start on whole pixels of a reduced decode."""


@dataclass(frozen=True)
class Tile:
    """A rectangle of the frame, resampled and placed on a sheet: one input of the network."""

    rect: Rect
    """Left, top, right and bottom, in the frame's pixels."""
    scale: float
    """Input pixels for each pixel of the frame; at most 1."""
    width: int
    height: int
    """The sheet's size, with its padding."""
    sky: bool = False
    """Above the horizon: skipped if its pixels hold no contrast."""
    min_length_px: float = 0.0
    """Set on an overview, which reports only objects at least this long in the frame."""
    sheet: int = 0
    x: int = 0
    y: int = 0
    """Its sheet's number in the plan, and its top left there. Only fixed-size sheets are shared."""

    @property
    def shown(self) -> tuple[int, int]:
        """The width and height that it takes on its sheet."""
        left, top, right, bottom = self.rect
        width, height = round((right - left) * self.scale), round((bottom - top) * self.scale)
        return max(width, 1), max(height, 1)

    @property
    def overview(self) -> bool:
        return self.min_length_px > 0

    @property
    def pixels(self) -> int:
        return self.width * self.height

    def to_frame(self, boxes: ArrayLike) -> Floats:
        """Move boxes from the sheet's pixels to the frame's."""
        gain = np.array([*[1 / self.scale] * 4, 1.0])
        left, top = self.rect[0] - self.x / self.scale, self.rect[1] - self.y / self.scale
        moved: Floats = as_boxes(boxes) * gain + np.array([left, top, 0.0, 0.0, 0.0])
        return moved


Sheet = tuple[Tile, ...]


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
        return sum(sheet[0].pixels for sheet in self.sheets)

    @cached_property
    def sheets(self) -> tuple[Sheet, ...]:
        """The tiles of each input of the network."""
        by_sheet = groupby(sorted(self.tiles, key=attrgetter("sheet")), attrgetter("sheet"))
        return tuple(tuple(tiles) for _, tiles in by_sheet)

    def to_dict(self) -> dict[str, Any]:
        summary = {"mode": self.mode, "tiles": len(self.tiles), "pixels": self.pixels}
        return summary | ({"reason": self.reason} if self.reason else {})
