"""Cuts and resamples a tile from a decoded frame."""

import cv2
import numpy as np

from swath.imaging.decode import Pixels
from swath.planning.plan import Tile

PAD_VALUE = 114
_MIN_CONTRAST = 10
"""Levels, between neighbours at half size: above sensor noise, below a car in haze."""


def cut_tile(pixels: Pixels, reduction: int, tile: Tile) -> Pixels:
    """Return the tile as the network takes it, from a frame decoded at 1 / `reduction`."""
    left, top, right, bottom = (-(-edge // reduction) for edge in tile.rect)
    part: cv2.typing.MatLike = pixels[top:bottom, left:right]
    scale = tile.scale * reduction
    # Exact halving is fast and does not alias; a linear step, never below a half, does the rest.
    while scale < 1 and min(part.shape[:2]) > 1:
        step = max(scale, 0.5)
        method = cv2.INTER_AREA if step == 0.5 else cv2.INTER_LINEAR
        part = cv2.resize(part, None, fx=step, fy=step, interpolation=method)
        scale /= step
    part = part[: tile.height, : tile.width]
    below, beside = tile.height - part.shape[0], tile.width - part.shape[1]
    padded = cv2.copyMakeBorder(
        part, 0, below, 0, beside, cv2.BORDER_CONSTANT, value=(PAD_VALUE,) * 3
    )
    return np.asarray(padded, dtype=np.uint8)


def is_featureless(tile_pixels: Pixels, tile: Tile) -> bool:
    """Return whether a cut tile, less its padding, holds no local contrast, as clear sky does."""
    left, top, right, bottom = tile.rect
    shown = tile_pixels[: int((bottom - top) * tile.scale), : int((right - left) * tile.scale)]
    if min(shown.shape[:2]) < 2:
        return False
    half = cv2.resize(shown, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    contrast = cv2.morphologyEx(half, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return bool(contrast.max() < _MIN_CONTRAST)
