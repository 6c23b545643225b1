"""A precision-recall curve, and the figures read from it."""

from typing import Literal

import numpy as np

from swath.geometry.boxes import Floats

Metric = Literal["all-point", "voc07"]


class Curve:
    """Made from detections' scores and outcomes, best first, and the number of labels."""

    def __init__(self, scores: Floats, outcomes: Floats, labels: int) -> None:
        counted = ~np.isnan(outcomes)
        self.scores, self.hits, self.labels = scores[counted], outcomes[counted], labels
        found = self.hits.cumsum()
        self.precision = found / np.arange(1, len(found) + 1)
        self.recall = found / max(labels, 1)

    def average_precision(self, metric: Metric) -> float | None:
        if not self.labels:
            return None
        envelope = np.maximum.accumulate(self.precision[::-1])[::-1]
        if metric == "all-point":
            return float(envelope @ self.hits / self.labels)
        # The devkits' own steps, in which 0.3 is a hair above three tenths.
        points = np.searchsorted(self.recall, np.arange(0.0, 1.1, 0.1))
        return float(np.append(envelope, 0)[points].mean())

    def best_score(self) -> float | None:
        """Return the threshold with the highest F1, as the middle of those within 0.005 of it."""
        if not self.hits.any():
            return None
        f1 = 2 * self.hits.cumsum() / (np.arange(1, len(self.hits) + 1) + self.labels)
        near = np.flatnonzero(f1 >= f1.max() - 0.005)
        # Any threshold down to the next detection's score keeps the same ones.
        return float((self.scores[near[0]] + self.scores[min(near[-1] + 1, len(f1) - 1)]) / 2)
