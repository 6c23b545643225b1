"""Cuts and resamples tiles from a decoded frame."""

import cv2
import numpy as np

from swath.imaging.decode import Pixels
from swath.planning.plan import Sheet, Tile

PAD_VALUE = 114
MIN_CONTRAST = 10
"""Levels, between neighbours at half size: above sensor noise, below a car in haze."""


def _resample(pixels: Pixels, reduction: int, tile: Tile) -> Pixels:
    left, top, right, bottom = (-(-edge // reduction) for edge in tile.rect)
    part: cv2.typing.MatLike = pixels[top:bottom, left:right]
    scale = tile.scale * reduction
    # Exact halving is fast and does not alias; a linear step, never below a half, does the rest.
    while scale < 1 and min(part.shape[:2]) > 1:
        step = max(scale, 0.5)
        method = cv2.INTER_AREA if step == 0.5 else cv2.INTER_LINEAR
        part = cv2.resize(part, None, fx=step, fy=step, interpolation=method)
        scale /= step
    width, height = tile.shown
    return np.asarray(part[:height, :width], dtype=np.uint8)


def _is_featureless(part: Pixels) -> bool:
    if min(part.shape[:2]) < 2:
        return False
    half = cv2.resize(part, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    contrast = cv2.morphologyEx(half, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return bool(contrast.max() < MIN_CONTRAST)


def cut_sheet(pixels: Pixels, reduction: int, sheet: Sheet) -> tuple[Pixels, Sheet]:
    """Return a sheet's pixels, from a frame decoded at 1 / `reduction`, and the tiles to run.

    Those are all but the sky tiles that hold no local contrast.
    """
    canvas = np.full((sheet[0].height, sheet[0].width, 3), PAD_VALUE, np.uint8)
    wanted = []
    for tile in sheet:
        part = _resample(pixels, reduction, tile)
        canvas[tile.y : tile.y + part.shape[0], tile.x : tile.x + part.shape[1]] = part
        if not (tile.sky and _is_featureless(part)):
            wanted.append(tile)
    return canvas, tuple(wanted)
