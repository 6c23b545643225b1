import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swath.geometry.boxes import canonical, corners, from_corners
from swath.geometry.overlap import rotated_iou
from tests.support import oracle

sides = st.floats(0.5, 400)
boxes = st.tuples(st.floats(3700, 3900), st.floats(0, 200), sides, sides, st.floats(-720, 720))


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ((100, 100, 100, 20, 45), (85, 115, 100, 20, 45), 0),  # parallel, tilted neighbours
        ((100, 100, 100, 10, 45), (100, 100, 100, 10, -45), 0.0526),  # one upright envelope
        ((0, 0, 40, 20, 0), (0, 20, 40, 20, 0), 0),  # touching
        ((0, 0, 20, 20, 0), (0, 0, 20, 20, 45), 0.7071),  # one Gaussian
        ((50, 50, 100, 50, 1), (50, 50, 50, 100, 89), 0.9584),  # two spellings
        ((1012, 500, 24, 20, 0), (1030, 500, 60, 20, 0), 0.4),  # three shared edges
    ],
)
def test_known_overlaps(first, second, expected):
    assert rotated_iou(first, second)[0, 0] == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize(
    "box", [(903, 1034, 1e-7, 1e-7, -18), (850, 700, 0, 0, 0), (850, 700, 9, 0, 5), (math.nan,) * 5]
)
def test_a_degenerate_box_overlaps_nothing(box):
    pair = [box, (850, 700, 760, 380, -80)]
    np.testing.assert_allclose(rotated_iou(pair, pair), [[0, 0], [0, 1]], atol=1e-9)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize(
    "box", [(0, 0, 180.6422271729, 136.3633728027, math.degrees(0.9559648633)), (9, 9, 300, 300, 0)]
)
def test_a_box_overlaps_itself_fully(box, dtype):
    box = np.array(box, dtype)
    assert rotated_iou(box, box)[0, 0] == pytest.approx(1, abs=1e-5)


def test_random_pairs_match_shapely():
    rng = np.random.default_rng(0)
    first, second = rng.uniform((3700, 2000, 1, 1, -180), (3840, 2160, 200, 90, 180), (2, 60, 5))
    expected = [[oracle.iou(a, b) for b in second] for a in first]
    np.testing.assert_allclose(rotated_iou(first, second), expected, atol=1e-9)


@given(boxes)
def test_every_spelling_is_the_same_rectangle(box):
    for same in (canonical(box)[0], from_corners(corners(box))[0]):
        assert same[2] >= same[3]
        assert -90 <= same[4] < 90
        assert oracle.polygon(same).hausdorff_distance(oracle.polygon(box)) < 1e-3
        assert rotated_iou(box, same)[0, 0] == pytest.approx(1, abs=1e-3)


def test_a_positive_angle_turns_clockwise_on_screen():
    right_end = corners((0, 0, 100, 0, 30))[0, 1]
    np.testing.assert_allclose(right_end, (50 * math.cos(math.pi / 6), 25))
