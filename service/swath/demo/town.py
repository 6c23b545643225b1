"""Paints one block of a town from above. It repeats in every direction."""

import cv2
import numpy as np

from swath.geometry.boxes import Floats, corners
from swath.imaging.decode import Pixels

BLOCK_M = 102.4
PIXELS_PER_M = 20
_SIDE = round(BLOCK_M * PIXELS_PER_M)
_ROAD_M = 22.0
"""Where the middles of the two roads lie."""
_PAINTS = (
    (235, 235, 235), (225, 228, 232), (170, 174, 180), (52, 54, 60), (165, 30, 34),
    (40, 70, 140), (120, 124, 130), (205, 200, 185),
)  # fmt: skip
_ASPHALT, _LINE, _GLASS = (98, 99, 103), (215, 215, 210), (24, 30, 38)

Colour = tuple[float, ...]


def _fill(image: Pixels, points_m: Floats, colour: Colour) -> None:
    sixteenths = (points_m * PIXELS_PER_M * 16).round().astype(np.int32)
    cv2.fillPoly(image, [sixteenths], colour, cv2.LINE_AA, shift=4)


def _slab(image: Pixels, box_m: tuple[float, ...], colour: Colour) -> None:
    _fill(image, corners(box_m)[0], colour)


def _noise(rng: np.random.Generator, cells: int) -> Floats:
    """Return smooth noise that wraps round the block's edges."""
    coarse = np.pad(rng.standard_normal((cells, cells), np.float32), 2, mode="wrap")
    step = _SIDE // cells
    fine = cv2.resize(coarse, None, fx=step, fy=step, interpolation=cv2.INTER_CUBIC)
    return np.asarray(fine[2 * step : -2 * step, 2 * step : -2 * step, None])


def _vehicle(image: Pixels, box_m: tuple[float, ...], paint: Colour) -> None:
    points = corners(box_m)[0]
    axes = np.stack([points[1] - points[0], points[3] - points[0]])

    def part(half: list[tuple[float, float]], colour: Colour, shift_m: float = 0) -> None:
        """Fill a shape given by one side, in shares of the vehicle's length and width."""
        outline = np.array(half + [(x, -y) for x, y in half[::-1]])
        _fill(image, outline @ axes + box_m[:2] + shift_m, colour)

    light, dark = (tuple(min(255, c * gain) for c in paint) for gain in (1.08, 0.72))
    if box_m[2] > 8:
        body = [(-0.5, 0.44), (-0.49, 0.5), (0.48, 0.5), (0.5, 0.4)]
        part(body, (38, 40, 46), 0.5)
        part(body, paint)
        part([(0.46, 0.45), (0.49, 0.38)], _GLASS)
        for start, end, half_width in ((-0.4, -0.34, 0.2), (-0.15, 0.08, 0.34), (0.26, 0.32, 0.2)):
            part([(start, half_width), (end, half_width)], dark)
        return
    body = [(-0.5, 0.26), (-0.47, 0.43), (-0.36, 0.5), (0.33, 0.5), (0.45, 0.41), (0.5, 0.22)]
    part(body, (38, 40, 46), 0.28)
    part(body, dark)
    part([(x * 0.97, y * 0.88) for x, y in body], paint)
    part([(-0.39, 0.15), (-0.35, 0.37), (-0.1, 0.43), (0.2, 0.42), (0.26, 0.18)], _GLASS)
    part([(-0.25, 0.31), (0.06, 0.33), (0.085, 0.15)], light)


def _roads(image: Pixels) -> None:
    def both(along: float, across: float, length: float, width: float, colour: Colour) -> None:
        _slab(image, (along, _ROAD_M + across, length, width, 0), colour)
        _slab(image, (_ROAD_M + across, along, length, width, 90), colour)

    both(BLOCK_M / 2, 0, 2 * BLOCK_M, 19, (158, 155, 148))
    both(BLOCK_M / 2, 0, 2 * BLOCK_M, 14.5, _ASPHALT)
    for along in np.arange(3.2, BLOCK_M, 6.4):
        if abs(along - _ROAD_M) > 12:
            both(along, 0, 6.4, 0.2, (205, 180, 80))
            for across in (-3.5, 3.5):
                both(along, across, 2.6, 0.14, _LINE)
    for across in np.arange(-6.0, 6.5, 1.0):
        for side in (-10, 10):
            both(_ROAD_M + side, across, 3, 0.45, _LINE)


def _trees(image: Pixels, rng: np.random.Generator) -> None:
    row = [(x, y) for x in np.arange(38.0, 98, 9) for y in (6.0, 95.0)]
    for centre in np.array(row + [(y, x) for x, y in row[::2]]) + rng.normal(0, 0.7, (21, 2)):
        x, y = (centre * PIXELS_PER_M).astype(int).tolist()
        cv2.circle(image, (x + 16, y + 16), 54, (44, 58, 38), -1, cv2.LINE_AA)
        for dx, dy in rng.normal(0, 21, (160, 2)).clip(-46, 46).astype(int).tolist():
            leaf = np.array([58, 92, 44]) * (rng.uniform(0.7, 1.3) - (dx + dy) / 300)
            cv2.circle(image, (x + dx, y + dy), int(rng.integers(4, 10)), leaf.tolist(), -1)


def paint_town(seed: int = 0) -> tuple[Pixels, Floats]:
    """Return the block's picture, and its vehicles as boxes in metres."""
    rng = np.random.default_rng(seed)
    grass = np.array([104, 128, 78], np.float32) + _noise(rng, 16) * 5 + _noise(rng, 256) * 4
    image = grass.clip(0, 255).astype(np.uint8)
    _roads(image)
    _slab(image, (66, 62, 60, 52, 0), (112, 112, 114))
    _trees(image, rng)

    boxes: list[tuple[float, ...]] = []
    for y, angle in ((41.0, 90), (52.5, 60), (63.0, -60), (74.0, 60), (83.5, -90)):
        for x in np.arange(40.0, 93, 3.2):
            _slab(image, (x + 1.6, y, 5.2, 0.1, angle), _LINE)
            if rng.random() < 0.55:
                boxes.append((x, y, rng.uniform(4.2, 4.8), 1.85, angle + rng.normal(0, 2)))
    for across in (-5.3, -1.8, 1.8, 5.3):
        for along in (42.0, 58.0, 75.0, 93.0):
            for turn in (0, 90):
                is_bus = abs(across) > 5 and rng.random() < 0.25
                size = (12.0, 2.55) if is_bus else (rng.uniform(4.2, 4.9), 1.85)
                spot = along + rng.uniform(-1.5, 1.5), _ROAD_M + across
                if rng.random() < 0.6:
                    x, y = spot[::-1] if turn else spot
                    boxes.append((x, y, *size, turn + 180 * (across < 0)))
    for box in boxes:
        _vehicle(image, box, _PAINTS[rng.integers(3 if box[2] > 8 else len(_PAINTS))])
    grain = 1 + _noise(rng, 32) * 0.025 + _noise(rng, 1024) * 0.02
    return (image * grain).clip(0, 255).astype(np.uint8), np.array(boxes)
