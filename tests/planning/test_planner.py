from itertools import combinations

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from swath import Pose
from swath.geometry.camera import Camera
from swath.model.card import InputContract
from swath.planning.planner import needed_pixels, plan_frame
from swath.planning.strips import MAX_TILE_PIXELS
from tests.support import oracle
from tests.support.scenes import HFOV, SIZE, VIEWPOINTS

poses = st.builds(
    Pose,
    altitude_m=st.floats(10, 500) | st.floats(-100, 100_000),
    pitch_deg=st.floats(-135, 90),
    roll_deg=st.none() | st.floats(-180, 180),
    hfov_deg=st.floats(0.1, 179),
)
sides = st.integers(1, 300) | st.integers(300, 14_000)


def plan(card, altitude, pitch, **more):
    return plan_frame(
        *SIZE, Pose(altitude_m=altitude, pitch_deg=pitch, hfov_deg=HFOV, **more), card
    )


@settings(max_examples=300)
@given(st.tuples(sides, sides) | st.sampled_from([(65_535, 3000), (3, 65_535)]), poses)
def test_any_plan_covers_the_frame_with_tiles_that_fit_their_inputs(card, size, pose):
    tiles = plan_frame(*size, pose, card).tiles
    covered = shapely.union_all([shapely.box(*t.rect) for t in tiles if not t.overview])
    assert covered.equals(shapely.box(0, 0, *size))
    for tile in tiles:
        left, top, right, bottom = tile.rect
        assert left % 8 == top % 8 == tile.width % 32 == tile.height % 32 == 0
        assert 0 < tile.scale <= 1
        assert (right - left) * tile.scale <= tile.width + 1e-6
        assert (bottom - top) * tile.scale <= tile.height + 1e-6
        assert tile.pixels <= 1.2 * MAX_TILE_PIXELS


@settings(max_examples=150)
@given(st.tuples(sides, sides), poses, st.sampled_from([(2048, 640), (1024, 1024), (320, 256)]))
def test_tiles_are_packed_onto_fixed_sheets_without_touching(card, size, pose, sheet_size):
    size = tuple(min(side, 8 * sheet_size[1]) for side in size)
    fixed = card.model_copy(update={"input": InputContract(size=sheet_size)})
    packed = plan_frame(*size, pose, fixed)
    covered = shapely.union_all([shapely.box(*t.rect) for t in packed.tiles if not t.overview])
    assert covered.equals(shapely.box(0, 0, *size))
    assert packed.pixels == len(packed.sheets) * sheet_size[0] * sheet_size[1]
    for sheet in packed.sheets:
        spots = [shapely.box(t.x, t.y, t.x + t.shown[0], t.y + t.shown[1]) for t in sheet]
        assert shapely.box(0, 0, *sheet_size).contains(shapely.union_all(spots))
        assert all(a.distance(b) > 15.99 for a, b in combinations(spots, 2))


@pytest.mark.parametrize("roll", [0, 25])
@pytest.mark.parametrize(("altitude", "pitch"), VIEWPOINTS)
def test_all_ground_is_seen_near_the_target_gsd(card, altitude, pitch, roll):
    tiles = plan(card, altitude, pitch, roll_deg=roll).tiles
    checked = 0
    for right, forward in np.random.default_rng(0).uniform((-1, -0.5), (1, 6), (900, 2)) * altitude:
        here, beside = (
            np.array(oracle.ground_to_pixel(right + step, forward, altitude, pitch, HFOV, roll))
            for step in (0, 1)
        )
        scales = [t.scale for t in tiles if shapely.box(*t.rect).contains(shapely.Point(here))]
        if scales:
            checked += 1
            gsd = 1 / np.linalg.norm(beside - here) / max(scales)
            assert max(scales) == 1 or gsd <= 1.4 * card.target_gsd_m
    assert checked > 30


@pytest.mark.parametrize(("viewpoint", "megapixels"), [((30, -30), 3.10), ((100, -90), 5.11)])
def test_needed_pixels_match_the_closed_form(card, viewpoint, megapixels):
    needed = needed_pixels(Camera(*SIZE, *viewpoint, 0, HFOV), card, 0.05)
    assert needed / 1e6 == pytest.approx(megapixels, abs=0.01)


def test_few_pixels_are_wasted(card):
    planned = sum(plan(card, *view).pixels for view in VIEWPOINTS)
    needed = sum(needed_pixels(Camera(*SIZE, *view, 0, HFOV), card) for view in VIEWPOINTS)
    assert planned < 1.4 * needed
    assert plan_frame(*SIZE, Pose(), card).pixels < 1.2 * SIZE[0] * SIZE[1]


@pytest.mark.parametrize(
    ("pose", "reason"),
    [
        ({}, "no pose"),
        ({"altitude_m": 60, "hfov_deg": 74}, "lacks pitch_deg"),
        ({"altitude_m": 60, "pitch_deg": -90}, "lacks hfov_deg"),
        ({"altitude_m": -3, "pitch_deg": -90, "hfov_deg": 74}, "altitude_m is under"),
        ({"altitude_m": 0, "pitch_deg": -90, "hfov_deg": 74}, "altitude_m is under"),
        ({"altitude_m": 50_000, "pitch_deg": -90, "hfov_deg": 74}, "altitude_m is over"),
        ({"altitude_m": 60, "pitch_deg": 0, "hfov_deg": 74}, "gimbal"),
        ({"altitude_m": 60, "pitch_deg": 45, "hfov_deg": 74}, "no ground"),
    ],
)
def test_an_unusable_pose_gives_a_full_grid_and_the_reason(card, pose, reason):
    grid = plan_frame(*SIZE, Pose(**pose), card)
    assert grid.mode == "grid"
    assert reason in grid.reason
    assert all(t.scale == 1 and not t.sky for t in grid.tiles if not t.overview)


def test_the_downscale_is_bounded(card):
    assert [t.scale for t in plan(card, 10, -90).tiles if not t.overview] == [0.25]


def test_sky_is_planned_at_full_scale_and_marked(card):
    sky = [tile for tile in plan(card, 60, -5).tiles if tile.sky]
    horizon = oracle.ground_to_pixel(0, 1e9, 60, -5, HFOV)[1]
    assert sky
    assert all(tile.scale == 1 and tile.rect[3] < horizon + 80 for tile in sky)


def test_a_steady_flight_reuses_its_plan(card):
    assert plan(card, 61.2, -30.1, yaw_deg=3).tiles is plan(card, 61.4, -29.8, yaw_deg=9).tiles
