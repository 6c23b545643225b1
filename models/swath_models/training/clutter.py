"""Things that are not vehicles, painted round the real ones.

The data shows few places, in which nearly every stripe or car-sized patch on a road is a vehicle.
Without clutter, the network learns that, and boxes crossings, lettering and shrubs.
"""

import string

import cv2
import numpy as np

from swath.geometry.boxes import Floats, corners
from swath.imaging.decode import Pixels

_GLYPHS = list(string.ascii_uppercase + string.digits + "#%&=<>")


def box_mask(boxes: Floats, side: int) -> Pixels:
    mask = np.zeros((side, side), np.uint8)
    for points in (corners(boxes) * 16 - 8).round().astype(np.int32):
        cv2.fillConvexPoly(mask, points, 255, cv2.LINE_AA, shift=4)
    return mask


def blend(under: Pixels, over: Pixels, mask: Pixels, opacity: float = 1.0) -> Pixels:
    share = cv2.GaussianBlur(mask, (3, 3), 0.6).astype(np.float32) * np.float32(opacity / 255)
    return np.asarray(cv2.blendLinear(over, under, share, 1 - share), dtype=np.uint8)


def _stripes(side: int, car_px: float, rng: np.random.Generator) -> Pixels:
    """A crossing, hatching, bays or a dashed line."""
    count = int(rng.integers(2, 16))
    length, width = car_px * rng.uniform(0.4, 1.8), car_px * rng.uniform(0.03, 0.17)
    pitch, heading = width * rng.uniform(1.6, 3.0), rng.uniform(0, 180)
    skew = 90 + rng.normal(0, 15)
    if rng.random() < 0.25:
        pitch, skew = length * rng.uniform(1.2, 2), 0
    step = pitch * np.array([np.cos(np.radians(heading)), np.sin(np.radians(heading))])
    centres = rng.uniform(0, side, 2) + (np.arange(count)[:, None] - count / 2) * step
    shapes = np.tile([length, width, heading + skew], (count, 1))
    return box_mask(np.hstack([centres, shapes]), side)


def _lettering(side: int, car_px: float, rng: np.random.Generator) -> Pixels:
    text = "".join(rng.choice(_GLYPHS, int(rng.integers(1, 5))))
    plate = np.zeros((48, 160), np.uint8)
    cv2.putText(plate, text, (4, 38), cv2.FONT_HERSHEY_SIMPLEX, 1.3, 255, int(rng.integers(1, 4)))
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), car_px / 30)[:, :2]
    linear = turn * (rng.uniform(0.2, 0.6), rng.uniform(0.3, 1.3))
    warp = np.column_stack([linear, rng.uniform(0.1, 0.9, 2) * side])
    return np.asarray(cv2.warpAffine(plate, warp, (side, side)), dtype=np.uint8)


def _patches(pixels: Pixels, ground: Pixels, car_px: float, rng: np.random.Generator) -> Pixels:
    """Vehicle-sized pieces of empty ground, some of them casting shadows."""
    side, count = len(pixels), int(rng.integers(1, 6))
    lengths = car_px * np.exp(rng.normal(0, 0.4, count))
    centres, widths = rng.uniform(0, side, (count, 2)), lengths * rng.uniform(0.3, 1, count)
    boxes = np.column_stack([centres, lengths, widths, rng.uniform(0, 180, count)])
    mask = box_mask(boxes, side)
    if rng.random() < 0.5:
        rounded = cv2.GaussianBlur(mask, (0, 0), min(car_px / 8, 6))
        mask = np.where(rounded > 150, mask, 0)
    if rng.random() < 0.6:
        shadow = np.roll(mask, rng.normal(0, car_px / 9, 2).astype(int), axis=(0, 1))
        pixels = blend(pixels, np.zeros_like(pixels), shadow, rng.uniform(0.3, 0.7))
    contrasty = cv2.convertScaleAbs(ground, alpha=np.exp(rng.normal(0, 0.4)))
    return blend(pixels, np.asarray(contrasty, dtype=np.uint8), mask)


def add_clutter(pixels: Pixels, ground: Pixels, car_px: float, rng: np.random.Generator) -> Pixels:
    """Paint road markings, and pieces of the crop `ground`, at the scale of a car of `car_px`."""
    for _ in range(rng.integers(0, 4)):
        marking = (_stripes if rng.random() < 0.5 else _lettering)(len(pixels), car_px, rng)
        tint = rng.uniform(0.2, 1, 3) if rng.random() < 0.25 else np.ones(3)
        paint = np.full_like(pixels, (tint * rng.uniform(190, 255)).astype(np.uint8))
        pixels = blend(pixels, paint, marking, rng.uniform(0.6, 1))
    return _patches(pixels, ground, car_px, rng) if rng.random() < 0.6 else pixels
