"""The one type behind every label format."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from swath.geometry.boxes import Floats, corners
from swath.pose import Pose

IGNORED = "ignored"
"""The name of a region that is neither an object nor background, in any format."""
_IGNORED_NAMES = {IGNORED, "ignore", "ignored-region", "dontcare"}


class Label(NamedTuple):
    name: str
    quad: Sequence[float]
    """Four corners as x, y, x, y, ..., in pixels."""
    difficult: bool = False


@dataclass(frozen=True, eq=False)
class Labels:
    """The objects of one image, under the class names that its file uses."""

    quads: Floats
    """(N, 4, 2)."""
    names: list[str]
    difficult: NDArray[np.bool_]
    oriented: bool
    """False where each box is only the upright envelope of its object."""
    gsd_m: float | None = None
    altitude_m: float | None = None

    @classmethod
    def of(cls, rows: Iterable[Label], *, oriented: bool) -> "Labels":
        rows = list(rows)
        return cls(
            np.array([row.quad for row in rows], dtype=np.float64).reshape(-1, 4, 2),
            [IGNORED if row.name.casefold() in _IGNORED_NAMES else row.name for row in rows],
            np.array([row.difficult for row in rows], dtype=bool),
            oriented,
        )


@dataclass(frozen=True, eq=False)
class LabelledImage:
    path: Path
    """For labels whose image is not there, a path that does not exist."""
    labels: Labels | None
    """`None` where no label file covers the image."""
    folder: str = "."
    """The data set's top-level folder that holds it."""
    split: str | None = None
    pose: Pose = field(default_factory=Pose)
    lineage: dict[str, str] = field(default_factory=dict)
    """Its one object's name at each level, in a data set with a hierarchy."""


def numbers(fields: Sequence[object], count: int) -> list[float]:
    """Convert exactly `count` fields, or raise `ValueError`."""
    values = list(map(float, map(str, fields)))
    if len(values) != count or not math.hypot(*values) < 1e10:
        raise ValueError(f"expected {count} finite numbers")
    return values


def upright_quad(left: float, top: float, right: float, bottom: float) -> list[float]:
    if right < left or bottom < top:
        raise ValueError("its width or height is negative")
    return [left, top, right, top, right, bottom, left, bottom]


def turned_quad(cx: float, cy: float, w: float, h: float, angle_deg: float) -> list[float]:
    if min(w, h) < 0:
        raise ValueError("its width or height is negative")
    return corners([cx, cy, w, h, angle_deg]).ravel().tolist()


def polygon_quad(points: ArrayLike) -> list[float]:
    """Return a convex quadrilateral as it is, and any other polygon's smallest rectangle."""
    outline = np.array(points, dtype=np.float64).reshape(-1, 2)
    if len(outline) < 3 or not np.isfinite(outline).all():
        raise ValueError("a polygon needs three or more points")
    if len(outline) == 4 and cv2.isContourConvex(outline.astype(np.float32)):
        return list(outline.ravel())
    centre, size, angle_deg = cv2.minAreaRect(outline.astype(np.float32))
    return turned_quad(centre[0], centre[1], size[0], size[1], angle_deg)


def any_turned(rows: Iterable[Label]) -> bool:
    """Whether any box has a side that runs along neither axis."""
    quads = Labels.of(rows, oriented=True).quads
    return bool((np.abs(quads - np.roll(quads, 1, axis=1)).min(axis=2) > 0.01).any())
