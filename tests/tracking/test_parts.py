from dataclasses import replace

import numpy as np
import pymap3d
import pytest
from hypothesis import given
from hypothesis import strategies as st

import swath
from swath.geometry.ground import POSITION, unlocated
from swath.planning.plan import Plan
from swath.planning.scene import Scene
from swath.tracking import motion
from swath.tracking.pairing import near_pairs
from swath.tracking.sightings import Sightings
from swath.tracking.tracker import Tracker
from tests.support import oracle

SIZE = (3840, 2160)


def cars(centres, length=45.0):
    count = len(centres)
    boxes = np.column_stack([np.reshape(centres, (-1, 2)), np.tile([length, 19, 0], (count, 1))])
    ids = np.arange(count) + 1
    return swath.Detections(
        boxes, np.ones(count), np.zeros(count, int), ("car",), unlocated(count), None, ids
    )


@given(st.integers(0, 999), st.integers(0, 30), st.integers(0, 30))
def test_near_pairs_equal_a_search_of_all(seed, ours, theirs):
    rng = np.random.default_rng(seed)
    centres, radii, points = rng.random((ours, 2)), rng.random(ours) / 2, rng.random((theirs, 2))
    wanted = np.argwhere(np.linalg.norm(centres[:, None] - points, axis=2) <= radii[:, None])
    assert sorted(zip(*near_pairs(centres, radii, points)[:2], strict=True)) == list(
        map(tuple, wanted)
    )


def test_a_parked_car_keeps_its_id_through_a_gap_and_a_flicker_is_not_counted():
    tracker, ids = Tracker(1), []
    for number in range(60):
        seen = [(500, 500)] * (number not in range(10, 50)) + [(2000, 900)] * (number % 20 == 0)
        ids.append(tracker.update(cars(seen), 0.1, np.eye(3), SIZE)[0].tolist())
    assert ids[9] == ids[59] == [1]
    assert tracker.counts.tolist() == [1]


def test_a_weak_box_only_continues_a_counted_track():
    tracker = Tracker(1)
    for _ in range(3):
        tracker.update(cars([(500, 500)]), 0.1, np.eye(3), SIZE)
    ids, _ = tracker.update(cars([(900, 900), (500, 500)]), 0.1, np.eye(3), SIZE, np.ones(2, bool))
    assert ids.tolist() == [0, 1]


def test_frames_far_apart_still_count_their_objects():
    tracker = Tracker(1)
    for step_s, x in ((0, 500), (20, 2000)):
        tracker.update(cars([(x, 500)]), step_s, None, SIZE)
    assert tracker.counts.tolist() == [2]


def test_two_poses_give_the_motion_of_the_ground():
    lat, lon, _ = pymap3d.enu2geodetic(3, 8, 0, 10, 180, 0)
    before = swath.Pose(altitude_m=60, pitch_deg=-40, hfov_deg=74, yaw_deg=0, lat=10, lon=180)
    moved = motion.from_poses(before, replace(before, altitude_m=62, lat=lat, lon=lon), SIZE)
    x, y, depth = moved @ (*oracle.ground_to_pixel(12, 70, 60, -40, 74), 1)
    assert (x / depth, y / depth) == pytest.approx(
        oracle.ground_to_pixel(9, 62, 62, -40, 74), abs=0.01
    )


def test_a_row_of_cars_is_known_again_despite_a_drifting_gps():
    def photo(bays, drift_m):
        found, east = cars([(0, 0)] * len(bays)), np.array(bays) * 2.6 + drift_m
        places = pymap3d.enu2geodetic(east, east * 0, east * 0, 10, 179.9999, 0)
        found.ground[:, POSITION], found.ground[:, 0] = np.transpose(places[:2]), 4.5
        return found

    sightings = Sightings(1)
    assert sightings.update(photo([0, 1, 2, 4, 7, 8], 0)).tolist() == [1, 2, 3, 4, 5, 6]
    assert sightings.update(photo([1, 2, 4, 7, 8, 12], 1.8)).tolist() == [2, 3, 4, 5, 6, 7]
    assert sightings.counts.tolist() == [7]


def scene_after(seconds, length_of, count_of=lambda guard: 12):
    """Look down from a stated 60 m, where a car is 191 pixels long. Return each plan's hints."""
    scene, hints, pose = Scene(), [], swath.Pose(altitude_m=60, pitch_deg=-90, hfov_deg=74)
    for time_s in np.arange(0, seconds, 0.1):
        estimate, guard = scene.plan(time_s)
        hints.append((estimate, guard))
        found = cars([(400 + 100 * n, 1000) for n in range(count_of(guard))], length_of(time_s))
        plan = Plan((), "checking" if guard else None)
        scene.learn(swath.Result(*SIZE, pose, plan, found, {}, estimate=estimate), time_s)
    return hints


def test_only_a_lasting_contradiction_replaces_the_pose():
    assert not any(estimate for estimate, _ in scene_after(4, lambda s: 64 if 1 < s < 1.4 else 191))
    assert not any(estimate for estimate, _ in scene_after(4, lambda s: 64, lambda _: 3))
    hints = scene_after(10, lambda s: 64)
    assert hints[15][0].altitude_m == pytest.approx(180, rel=0.02)
    assert sum(guard for _, guard in hints) == 2


def test_a_grid_that_finds_more_ends_the_estimate():
    hints = scene_after(7, lambda s: 64, lambda guard: 25 if guard else 12)
    assert hints[30][0]
    assert not hints[-1][0]
