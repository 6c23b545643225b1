import numpy as np
import pytest

from swath import Pose
from swath.merging.merge import merge
from swath.model.candidates import Candidates
from swath.planning.plan import Tile
from swath.planning.planner import plan_frame
from tests.support import oracle, scenes
from tests.support.scenes import FIELD_GRID, HFOV, SIZE, VIEWPOINTS


def merged(views, tiles=FIELD_GRID, **options):
    """Merge rows of (tile, box in the frame, score, class)."""
    found = []
    for number, tile in enumerate(tiles):
        rows = np.array([(*v[1], *v[2:]) for v in views if v[0] == number], float).reshape(-1, 7)
        rows[:, :2] -= tile.rect[:2]
        rows[:, :4] *= tile.scale
        found.append(Candidates(rows[:, :5], rows[:, 5], rows[:, 6].astype(np.int64)))
    return merge(found, tiles, SIZE, **options)


@pytest.mark.parametrize("y", [500, 1020])
@pytest.mark.parametrize("angle", [0, 35])
def test_an_object_sliding_over_a_seam_has_one_box(y, angle):
    for x in range(800, 1101, 3):
        box = (x, y, 60, 20, angle)
        (found,) = scenes.detect([box], FIELD_GRID)
        assert oracle.iou(found, box) > 0.99


def test_a_whole_view_beats_a_more_confident_fragment():
    result = merged([(0, (1012, 500, 24, 20, 0), 0.9, 0), (1, (1030, 500, 60, 20, 0), 0.8, 0)])
    np.testing.assert_allclose(result.boxes, [(1030, 500, 60, 20, 0)])
    assert result.scores.tolist() == [0.8]


@pytest.mark.parametrize("box", [(1200, 500, 1500, 80, 0), (1900, 1100, 3400, 90, 27)])
def test_a_long_object_is_joined_from_its_parts(box):
    (found,) = scenes.detect([box], FIELD_GRID)
    assert oracle.iou(found, box) > 0.9


def test_a_part_that_stops_short_of_the_border_is_still_joined():
    result = merged([(0, (858, 500, 316, 60, 0), 0.9, 0), (1, (1062, 500, 476, 60, 0), 0.8, 0)])
    assert len(result.boxes) == 1
    assert oracle.iou(result.boxes[0], (1000, 500, 600, 60, 0)) > 0.95


def test_a_car_on_a_ferry_is_not_swallowed():
    objects = [(1000, 500, 900, 300, 0), (1020, 500, 60, 20, 0), (700, 450, 60, 20, 10)]
    assert scenes.tally(objects, scenes.detect(objects, FIELD_GRID)).tolist() == [3, 0, 3]


def test_long_objects_side_by_side_or_end_to_end_stay_apart():
    objects = [(700, 500, 440, 60, 0), (1145, 500, 440, 60, 0), (900, 561, 900, 60, 0)]
    assert scenes.tally(objects, scenes.detect(objects, FIELD_GRID)).tolist() == [3, 0, 3]


def test_a_sliver_is_left_to_the_tile_that_has_a_clear_look():
    assert len(merged([(0, (1019, 500, 10, 20, 0), 0.9, 0)]).boxes) == 0
    assert len(merged([(tile, (900, 1021, 20, 6, 0), 0.9, 0) for tile in (0, 1)]).boxes) == 0


def test_a_cut_view_that_no_other_tile_covers_is_kept():
    views = [(0, (874, 500, 300, 40, 0), 0.9, 0), (0, (5, 100, 10, 20, 0), 0.8, 0)]
    assert len(merged(views).boxes) == 2


@pytest.mark.parametrize("second_tile", [0, 1])
def test_two_classes_that_claim_one_object(second_tile):
    views = [(0, (900, 500, 60, 20, 0), 0.9, 0), (second_tile, (900, 500, 60, 20, 0), 0.6, 1)]
    assert merged(views).class_ids.tolist() == [0]
    assert merged(views, per_class=True).class_ids.tolist() == [0, 1]


def test_an_overview_reports_only_large_objects():
    tiles = [*FIELD_GRID, Tile((0, 0, *SIZE), 0.125, 480, 288, min_length_px=192)]
    views = [(15, (2000, 500, 600, 250, 0), 0.9, 0), (15, (300, 500, 100, 40, 0), 0.9, 0)]
    np.testing.assert_allclose(merged(views, tiles).boxes, [views[0][1]])


def test_no_cap_drops_objects_from_a_crowd():
    crowd = [(700 + 24 * i, 700 + 24 * j, 16, 8, 0) for i in range(40) for j in range(25)]
    assert scenes.tally(crowd, scenes.detect(crowd, FIELD_GRID)).tolist() == [1000, 0, 1000]


def survey(card, altitude, pitch, told_altitude, told_pitch, seeds):
    pose = Pose(altitude_m=told_altitude, pitch_deg=told_pitch, hfov_deg=HFOV)
    tiles = plan_frame(*SIZE, pose, card).tiles
    total = 0
    for seed in seeds:
        truth = scenes.scene(altitude, pitch, seed)
        total += scenes.tally(truth, scenes.detect(truth, tiles, rng=np.random.default_rng(seed)))
    return total[:2] / total[2]


@pytest.mark.parametrize(("altitude", "pitch"), VIEWPOINTS)
def test_objects_come_out_once_and_whole(card, altitude, pitch):
    whole, stray = survey(card, altitude, pitch, altitude, pitch, range(4))
    assert whole >= 0.995
    assert stray <= 0.005


@pytest.mark.parametrize(("altitude", "pitch"), VIEWPOINTS)
def test_a_wrong_pose_loses_few_objects(card, altitude, pitch):
    wrong = [(altitude / 25, pitch), (altitude * 5, pitch)]
    wrong += [(altitude, told) for told in (pitch + 60, pitch + 80, pitch - 60) if told >= -90]
    for told in wrong:
        assert survey(card, altitude, pitch, *told, [7])[0] >= 0.95, told
