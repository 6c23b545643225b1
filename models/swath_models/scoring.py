"""Average precision of a detector on labelled images, with all classes counted as one."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from swath.detector import Detector
from swath.geometry.boxes import Floats, canonical, corners
from swath.geometry.overlap import rotated_iou
from swath.results import Detections
from swath_models.dataset import IGNORE_ID, Sample, read_split
from swath_models.recipe import Recipe

SCORING_MIN_SCORE = 0.05
"""Low enough for the whole precision-recall curve."""


def _envelopes(boxes: Floats) -> Floats:
    points = corners(boxes)
    low, high = points.min(axis=1), points.max(axis=1)
    return canonical(np.column_stack([(low + high) / 2, high - low, np.zeros(len(points))]))


def match(sample: Sample, detections: Detections, least_iou: float = 0.5) -> NDArray[np.float64]:
    """Return 1 for each detection that finds an object, 0 for a false one, and NaN for neither.

    Best first, each takes the label that it overlaps most, and a second one on that label is
    false. One that finds no object and lies half inside an ignored label counts neither way.
    """
    boxes = detections.boxes.astype(np.float64)
    boxes = boxes if sample.oriented else _envelopes(boxes)
    ignored = sample.class_ids == IGNORE_ID
    overlaps = rotated_iou(boxes, sample.boxes)
    areas, label_areas = (b[:, 2] * b[:, 3] for b in (boxes, sample.boxes))
    inside = overlaps / (1 + overlaps) * (areas[:, None] + label_areas) / areas[:, None]
    outcomes = np.where((inside[:, ignored] > 0.5).any(axis=1), np.nan, 0.0)
    taken = set()
    for i, row in enumerate(overlaps[:, ~ignored]):
        if row.max(initial=0) > least_iou:
            outcomes[i] = row.argmax() not in taken
            taken.add(row.argmax())
    return outcomes


def average_precision(pairs: Iterable[tuple[Sample, Detections]], least_iou: float = 0.5) -> float:
    """Return the area under the precision envelope, over all recall points."""
    objects, scores, outcomes = 0, [], []
    for sample, detections in pairs:
        objects += int((sample.class_ids != IGNORE_ID).sum())
        scores.append(detections.scores)
        outcomes.append(match(sample, detections, least_iou))
    hits = np.concatenate(outcomes)[np.argsort(-np.concatenate(scores), kind="stable")]
    hits = hits[~np.isnan(hits)]
    precision = hits.cumsum() / np.arange(1, len(hits) + 1)
    return float((np.maximum.accumulate(precision[::-1])[::-1] * hits).sum() / max(objects, 1))


def score_sources(model: Path, data: Path, recipe: Recipe) -> dict[str, float]:
    """Return a model file's AP50, through the real pipeline, on each source's val images."""
    samples = read_split(data, "val", recipe)
    with Detector(model) as detector:
        pairs = [
            (s, detector.detect(s.path, min_score=SCORING_MIN_SCORE).detections) for s in samples
        ]
    return {
        f"{source}, no pose": round(average_precision(p for p in pairs if p[0].source == source), 3)
        for source in dict.fromkeys(sample.source for sample in samples)
    }
