"""Square crops round boxes, each turned so that its long side lies level."""

import math

import cv2
import numpy as np

from swath.geometry.boxes import Floats
from swath.imaging.cut import PAD_VALUE
from swath.imaging.decode import Pixels

MARGIN = 1.15
"""A crop's side, in lengths of its box."""


def level_crop(pixels: Pixels, box: Floats, side: int) -> Pixels:
    """Return a (side, side, 3) crop. Shapes are kept, and what is outside the image is grey."""
    cx, cy, w, h, angle_deg = box.tolist()
    span = max(w, h, 1.0) * MARGIN
    reach = span / math.sqrt(2) + 2
    left, top = max(0, math.floor(cx - reach)), max(0, math.floor(cy - reach))
    part: cv2.typing.MatLike = pixels[
        top : max(0, math.ceil(cy + reach)), left : max(0, math.ceil(cx + reach))
    ]
    if not part.size:
        return np.full((side, side, 3), PAD_VALUE, np.uint8)
    step, centre = span / side, np.array([cx - left, cy - top])
    while step > 1.5 and min(part.shape[:2]) > 1:  # a warp alone would alias
        part = cv2.resize(part, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        step, centre = step / 2, centre / 2
    cos, sin = math.cos(math.radians(angle_deg)), math.sin(math.radians(angle_deg))
    linear = np.array([[cos, -sin], [sin, cos]]) * step
    # OpenCV counts from pixel centres, and boxes from pixel corners.
    warp = np.column_stack([linear, centre - 0.5 - linear.sum(axis=1) * (side - 1) / 2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    crop = cv2.warpAffine(part, warp, (side, side), flags=flags, borderValue=(PAD_VALUE,) * 3)
    return np.asarray(crop, dtype=np.uint8)
