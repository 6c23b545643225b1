import math

import numpy as np
import pytest

from swath.merging.nms import rotated_nms
from tests.support import oracle


@pytest.mark.parametrize(
    ("boxes", "threshold"),
    [
        ([(100, 100, 100, 20, 45), (85, 115, 100, 20, 45)], 0.5),  # a diagonal car park
        ([(100, 100, 100, 10, 45), (100, 100, 100, 10, -45)], 0.5),  # crossed
        ([(0, 0, 40, 20, 0), (0, 20, 40, 20, 0)], 0.1),  # touching
    ],
)
def test_neighbours_survive(boxes, threshold):
    assert rotated_nms(boxes, [0.9, 0.8], threshold)[0].tolist() == [0, 1]


def test_fusing_two_spellings_keeps_the_shape():
    _, fused = rotated_nms([(50, 50, 100, 50, 1), (50, 50, 50, 100, 89)], [0.8, 0.8], 0.5)
    assert len(fused) == 1
    assert oracle.iou(fused[0], (50, 50, 100, 50, 0)) == pytest.approx(1)


def test_rows_that_are_no_box_are_dropped():
    rows = [(math.nan, 0, 4, 2, 0), (0, 0, 0, 0, 0), (5, 5, 4, 2, 0), (0, 0, math.inf, 1, 0)]
    assert rotated_nms([*rows, (50, 5, 4, 2, 0)], [1, 1, 0.5, 1, math.nan], 0.5)[0].tolist() == [2]
    assert rotated_nms([], [], 0.5)[1].shape == (0, 5)


@pytest.mark.parametrize("threshold", [0.1, 0.4, 0.7])
def test_matches_a_plain_loop_on_boxes_of_very_different_sizes(threshold):
    rng = np.random.default_rng(1)
    boxes = rng.uniform((0, 0, 20, 10, -90), (400, 200, 60, 30, 90), (130, 5))
    boxes[:15, 2:4] *= 12
    boxes[100:] = boxes[:30] + rng.normal(0, 2, (30, 5))
    scores = rng.random(len(boxes))
    expected = oracle.greedy_nms(boxes, scores, threshold)
    assert len(expected) < len(boxes)
    assert rotated_nms(boxes, scores, threshold)[0].tolist() == expected
