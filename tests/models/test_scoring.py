from pathlib import Path

import numpy as np
import pytest
from swath_models.dataset import IGNORE_ID, Sample
from swath_models.scoring import average_precision

from swath import Detections


def score(labels, class_ids, boxes, oriented=True):
    sample = Sample(Path(), "", np.array(labels, float), np.array(class_ids), oriented, 0.1)
    count = len(boxes)
    scores, ground = np.linspace(0.9, 0.5, count), np.zeros((count, 4))
    found = Detections(
        np.array(boxes).reshape(-1, 5), scores, np.zeros(count, int), ("car",), ground
    )
    return average_precision([(sample, found)])


def test_a_case_worked_by_hand():
    a, b, missed, crowd = [(x, 0, 40, 20, 0) for x in (0, 100, 200)] + [(500, 0, 200, 200, 0)]
    # Found, ignored, a repeat, false, found: precision 1 at a third of the recall, then a half.
    boxes = [a, (500, 0, 40, 20, 0), a, (300, 0, 40, 20, 0), b]
    assert score([a, b, missed, crowd], [0, 0, 0, IGNORE_ID], boxes) == pytest.approx(0.5)
    assert score([a], [0], []) == 0


def test_an_upright_label_is_compared_with_the_envelope():
    arguments = [(0, 0, 78, 78, 0)], [0], [(0, 0, 100, 10, 45)]
    assert (score(*arguments), score(*arguments, oriented=False)) == (0, 1)
