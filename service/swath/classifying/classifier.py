"""Runs a classifier on a frame's boxes, in batches, on the CPU."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from swath.backends.openvino import compile_for_cpu
from swath.classifying.card import ClassifierCard
from swath.classifying.crops import level_crop
from swath.classifying.hierarchy import Hierarchy
from swath.errors import ModelError
from swath.geometry.boxes import Floats
from swath.imaging.decode import Pixels
from swath.model.card import CLASSIFIER_KEY, parse_card
from swath.model.file import opened_onnx
from swath.results import Detections, Types

_BATCH_PIXELS = 600_000


def is_classifier(path: Path) -> bool:
    if not path.is_file():
        return False
    with opened_onnx(path) as (_, metadata):
        return CLASSIFIER_KEY in metadata


class Classifier:
    """One thread at a time may use it."""

    def __init__(self, path: str | PathLike[str]) -> None:
        with opened_onnx(Path(path)) as (graph, metadata):
            if CLASSIFIER_KEY not in metadata:
                raise ModelError("not a classifier written by `swath export`")
            self.card = parse_card(metadata[CLASSIFIER_KEY], ClassifierCard)
        self.hierarchy = Hierarchy(self.card.levels, self.card.leaves)
        self._run, _ = compile_for_cpu(graph, exact=False)

    def probabilities(self, pixels: Pixels, boxes: Floats) -> NDArray[np.float32]:
        """Return (boxes, leaves)."""
        side, rows = self.card.side, [np.empty((0, len(self.card.leaves)), np.float32)]
        batch = max(1, _BATCH_PIXELS // side**2)
        for start in range(0, len(boxes), batch):
            crops = [level_crop(pixels, box, side) for box in boxes[start : start + batch]]
            # Kernels are generated for each batch size, so only a few sizes are used.
            size = min(batch, 1 << (len(crops) - 1).bit_length())
            output = self._run(np.stack(crops + crops[:1] * (size - len(crops))))
            rows.append(output[: len(crops)].copy())
        return np.concatenate(rows)

    def classify(self, found: Detections, decode: Callable[[], Pixels]) -> Types:
        """`decode` gives the frame at full size, and is called only if a box needs it."""
        wanted = np.isin(found.labels, self.card.applies_to or found.class_names)
        probabilities = np.zeros((len(found), len(self.card.leaves)), np.float32)
        if wanted.any():
            boxes = found.boxes[wanted].astype(np.float64)
            probabilities[wanted] = self.probabilities(decode(), boxes)
        return self.hierarchy.decide(probabilities, self.card.min_score)
