"""Detections for a data set's images, from the real pipeline."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

import numpy as np

from swath.frames import Answer, Frame, Options
from swath.geometry.boxes import from_corners
from swath.imaging.decode import read_pixels
from swath.merging.nms import rotated_nms
from swath_models.evaluation.found import Found, upright_quads
from swath_models.labels.types import LabelledImage

if TYPE_CHECKING:
    from swath.detector import Detector

CURVE_MIN_SCORE = 0.05
"""Low enough for the whole precision-recall curve."""
DOTA_CROP, DOTA_STRIDE = 1024, 512
DOTA_IOU = {"oriented": 0.1, "upright": 0.3}


def _found(answer: Answer) -> Found:
    if answer.result is None:
        assert answer.error
        raise answer.error  # a score without that image would be wrong
    return Found.of(answer.result.detections)


def predict(
    detector: "Detector", items: Iterable[LabelledImage], options: Options | None = None
) -> Iterator[Found]:
    keywords = asdict(replace(options or Options(), min_score=CURVE_MIN_SCORE))
    return map(_found, detector.stream((Frame(i.path, i.pose) for i in items), **keywords))


def crop_starts(length: int) -> list[int]:
    """The last crop ends at the image's edge.

    >>> crop_starts(900), crop_starts(2100)
    ([0], [0, 512, 1024, 1076])
    """
    last = max(0, length - DOTA_CROP)
    return [*range(0, last, DOTA_STRIDE), last]


def predict_in_crops(detector: "Detector", items: Iterable[LabelledImage]) -> Iterator[Found]:
    """Yield what DOTA's crops of each image show, in the image's pixels, not yet merged."""
    for item in items:
        pixels = read_pixels(item.path)
        origins = [(x, y) for y in crop_starts(len(pixels)) for x in crop_starts(pixels.shape[1])]
        frames = (Frame(pixels[y : y + DOTA_CROP, x : x + DOTA_CROP]) for x, y in origins)
        parts = map(_found, detector.stream(frames, min_score=CURVE_MIN_SCORE))
        yield Found.joined(
            [part._replace(quads=part.quads + at) for part, at in zip(parts, origins, strict=True)]
        )


def merge_crops(found: Found, task: str) -> Found:
    """Suppress within each class, at DOTA's threshold for the task."""
    boxes = from_corners(upright_quads(found.quads) if task == "upright" else found.quads)
    classes = np.unique(found.names, return_inverse=True)[1]
    return found.where(rotated_nms(boxes, found.scores, DOTA_IOU[task], classes)[0])
