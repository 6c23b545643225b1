"""Pictures of boxes and plans."""

from pathlib import Path

import cv2
import numpy as np

from swath.errors import InputError
from swath.imaging.decode import Pixels
from swath.planning.plan import Plan
from swath.results import Detections

_CLASS_COLOURS = ((60, 255, 90), (255, 150, 0), (255, 70, 220), (255, 255, 70), (255, 60, 60))
_TILE_COLOURS = ((0, 225, 255), (255, 255, 255), (130, 160, 255))
_FONT = cv2.FONT_HERSHEY_SIMPLEX
PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png")


def _pen(pixels: Pixels) -> int:
    return max(1, round(max(pixels.shape[:2]) / 1400))


def write_text(
    pixels: Pixels, text: str, x: float, y: float, colour: tuple[int, int, int], size: float = 1
) -> None:
    """Write on a dark plate whose top left is at (x, y), moved to stay inside the picture."""
    pen = _pen(pixels)
    scale, weight = 0.3 * pen * size + 0.1, max(1, round(pen * size / 2))
    (width, height), below = cv2.getTextSize(text, _FONT, scale, weight)
    width, height = width + 2 * pen, height + below + 2 * pen
    left = max(0, min(round(x), pixels.shape[1] - width))
    top = max(0, min(round(y), pixels.shape[0] - height))
    pixels[top : top + height, left : left + width] //= 3
    origin = left + pen, top + height - below - pen // 2
    cv2.putText(pixels, text, origin, _FONT, scale, colour, weight, cv2.LINE_AA)


def draw_plan(pixels: Pixels, plan: Plan) -> None:
    """Outline each tile but the overview, with its scale and the size that the network sees."""
    pen = _pen(pixels)
    for number, tile in enumerate(t for t in plan.tiles if not t.overview):
        colour = _TILE_COLOURS[number % len(_TILE_COLOURS)]
        left, top, right, bottom = tile.rect
        cv2.rectangle(pixels, (left + pen, top + pen), (right - pen, bottom - pen), colour, pen)
        text = f"x{tile.scale:.2f}  {tile.width}x{tile.height}{'  sky' * tile.sky}"
        write_text(pixels, text, left + 3 * pen, top + 3 * pen, colour, 1.4)


def draw_detections(pixels: Pixels, detections: Detections, *, labels: bool = True) -> None:
    pen, outlines = _pen(pixels), detections.corners
    colours = [_CLASS_COLOURS[i % len(_CLASS_COLOURS)] for i in detections.class_ids]
    if labels:
        ids = (
            np.zeros(len(detections), int) if detections.track_ids is None else detections.track_ids
        )
        for points, colour, label, score, number in zip(
            outlines, colours, detections.captions, detections.scores, ids, strict=True
        ):
            x, y = points[:, 0].min(), points[:, 1].max()
            write_text(
                pixels, f"{f'#{number} ' * bool(number)}{label} {score:.2f}", x, y, colour, 0.6
            )
    for points, colour in zip(outlines, colours, strict=True):
        sixteenths = ((points - 0.5) * 16).round().astype(np.int32)
        cv2.polylines(pixels, [sixteenths], True, colour, pen, cv2.LINE_AA, shift=4)


def check_picture_path(path: Path, source: Path | None) -> None:
    """Refuse a name that is no picture's, or that is the input's own."""
    if path.suffix.lower() not in PICTURE_SUFFIXES:
        raise InputError(f"{path}: a picture's name ends in {', '.join(PICTURE_SUFFIXES)}")
    if source and source.exists() and path.exists() and path.samefile(source):
        raise InputError(f"{path}: that is the input, which is never overwritten")


def save_picture(path: Path, pixels: Pixels) -> None:
    _, content = cv2.imencode(path.suffix, cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.tobytes())
