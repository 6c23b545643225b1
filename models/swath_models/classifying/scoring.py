"""Class-normalised accuracy at each level of a hierarchy."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swath.classifying.classifier import Classifier
from swath.classifying.hierarchy import Hierarchy
from swath.imaging.decode import read_pixels
from swath_models.classifying.examples import Example, whole


def classify(classifier: Classifier, examples: Sequence[Example]) -> Iterator[NDArray[np.float32]]:
    """Yield each example's leaf probabilities."""
    for path, (*group,) in groupby(examples, lambda example: example.path):
        pixels = group[0].picture(read_pixels(path))
        boxes = [whole(pixels) if example.from_ground else example.box for example in group]
        yield from classifier.probabilities(pixels, np.array(boxes))


def score_types(
    tree: Hierarchy,
    probabilities: Iterable[NDArray[np.float32]],
    leaves: Sequence[int],
    least: float,
) -> dict[str, Any]:
    """Score each level by the mean of the diagonal of its row-normalised confusion matrix."""
    table = np.array(list(probabilities))
    truth = [level.argmax(axis=1) for level in tree.at_levels(np.eye(table.shape[1])[list(leaves)])]
    answers, levels = tree.decide(table, least), {}
    answer_levels = np.array([*answers.levels, ""])[answers.ids]
    for level, names, actual, scores in zip(
        tree.levels, tree.names, truth, tree.at_levels(table), strict=True
    ):
        counts = np.zeros((len(names), len(names)), np.int64)
        np.add.at(counts, (actual, scores.argmax(axis=1)), 1)
        totals, answered = counts.sum(axis=1), answer_levels == level
        levels[level] = {
            "accuracy": float((counts.diagonal()[totals > 0] / totals[totals > 0]).mean()),
            "types": int((totals > 0).sum()),
            "answered": int(answered.sum()),
            "right": int((answers.labels == names[actual])[answered].sum()),
            "confusion": {"names": names.tolist(), "counts": counts.tolist()},
        }
    return {"objects": len(table), "levels": levels}
