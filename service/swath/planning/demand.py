"""What each part of a frame needs: a scale, and an overlap at any seam that runs through it."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from swath.geometry.boxes import Floats
from swath.geometry.camera import Camera
from swath.model.card import ObjectClass

MIN_FOCAL_PX = 640.0
"""Bounds the downscale: at this focal length a car 150 m away is still 19 pixels long.

That is a quarter of a 4K frame at 74 degrees, however low the altitude claims to be.
"""
FAR_TOLERANCE = 1.25
"""A tile has the scale of its middle, unless its far side would be this much too coarse."""
_STEPS_AN_OCTAVE = 8
"""Scales are rounded to these steps, so that few input shapes occur and halves are exact."""


class Demand(Hashable, Protocol):
    """Each method takes arrays that broadcast, in the frame's pixels."""

    def scale(self, left: ArrayLike, top: ArrayLike, right: ArrayLike, bottom: ArrayLike) -> Floats:
        """Return the scale for a tile of each rectangle."""

    def object_width_px(self, top: ArrayLike, bottom: ArrayLike) -> Floats:
        """Return how wide the largest class can appear between two rows."""

    def object_height_px(self, row: ArrayLike) -> Floats:
        """Return how tall the largest class can appear on a row."""

    def is_sky(self, row: ArrayLike) -> NDArray[np.bool_]:
        """Return whether the whole row is above the horizon."""


@dataclass(frozen=True)
class GridDemand:
    """Without a pose, every pixel is needed, and objects are taken to be at the target GSD."""

    object_px: float

    def scale(self, left: ArrayLike, top: ArrayLike, right: ArrayLike, bottom: ArrayLike) -> Floats:
        return np.ones(np.broadcast(left, top, right, bottom).shape)

    def object_width_px(self, top: ArrayLike, bottom: ArrayLike) -> Floats:
        return np.full(np.broadcast(top, bottom).shape, self.object_px)

    def object_height_px(self, row: ArrayLike) -> Floats:
        return self.object_width_px(row, row)

    def is_sky(self, row: ArrayLike) -> NDArray[np.bool_]:
        return np.zeros(np.shape(row), dtype=bool)


@dataclass(frozen=True)
class PoseDemand:
    """Every part of the frame at the target GSD, never enlarged."""

    camera: Camera
    target_gsd_m: float
    largest: ObjectClass

    def ideal_scale(self, pixels_per_m: Floats) -> Floats:
        """Return the scale that brings such pixels to the target GSD, before any bound."""
        return 1 / np.maximum(pixels_per_m * self.target_gsd_m, 1)

    def scale(self, left: ArrayLike, top: ArrayLike, right: ArrayLike, bottom: ArrayLike) -> Floats:
        slope_x, slope_y, _ = self.camera.ray_matrix[2]
        far = self.camera.pixels_per_m(
            left if slope_x > 0 else right, top if slope_y > 0 else bottom
        )
        middle = self.camera.pixels_per_m(np.add(left, right) / 2, np.add(top, bottom) / 2)
        wanted = self.ideal_scale(np.minimum(middle, far * FAR_TOLERANCE))
        # A long lens sees far, so its focal length says nothing: also bound by the frame's size.
        reference_px = min(self.camera.focal_px, max(self.camera.width, self.camera.height))
        bounded = np.maximum(wanted, min(1.0, MIN_FOCAL_PX / reference_px))
        steps = np.round(np.log2(bounded) * _STEPS_AN_OCTAVE)
        scale: Floats = np.broadcast_to(
            np.exp2(steps / _STEPS_AN_OCTAVE), np.broadcast(left, top, right, bottom).shape
        )
        return scale

    def _pixels_per_m(self, row: ArrayLike) -> Floats:
        """Return the most on each row, which is at one of its ends."""
        nearest = self.camera.width if self.camera.ray_matrix[2, 0] > 0 else 0
        return self.camera.pixels_per_m(nearest, row)

    def object_width_px(self, top: ArrayLike, bottom: ArrayLike) -> Floats:
        return self.largest.length_m * np.maximum(*map(self._pixels_per_m, (top, bottom)))

    def object_height_px(self, row: ArrayLike) -> Floats:
        length_m, height_m = self.largest.length_m, self.largest.height_m
        dip = self.camera.depression_rad(self.camera.width / 2, row).clip(min=0)
        tilt = abs(math.sin(math.radians(self.camera.roll_deg)))
        extent_m = np.minimum(length_m * (np.sin(dip) + tilt) + height_m * np.cos(dip), length_m)
        extent: Floats = extent_m * self._pixels_per_m(row)
        return extent

    def is_sky(self, row: ArrayLike) -> NDArray[np.bool_]:
        return self._pixels_per_m(row) <= 0
