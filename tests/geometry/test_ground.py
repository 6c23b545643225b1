import math

import numpy as np
import pytest

from swath import InputError, Pose
from swath.geometry.camera import Camera
from swath.geometry.ground import locate
from tests.support import oracle


@pytest.mark.parametrize(("pitch", "roll"), [(-90, 0), (-30, 0), (-45, 20), (-100, 180)])
def test_the_camera_inverts_an_independent_projection(pitch, roll):
    x, y = oracle.ground_to_pixel(12, 35, 60, pitch, 74, roll)
    ground = Camera(3840, 2160, 60, pitch, roll, 74).to_ground(x, y)
    np.testing.assert_allclose(ground, (12, 35))


def place(box, **pose):
    pose = Pose(altitude_m=100, hfov_deg=90, **pose)
    return locate(np.array([box], float), Camera.from_pose(2000, 1000, pose), pose)[0]


def test_size_and_position_facing_east():
    # 10 cm a pixel. The box is 30 m ahead, which is east, and 20 m right, which is south.
    ground = place((1200, 200, 45, 19, 30), pitch_deg=-90, yaw_deg=90, lat=0, lon=179.9999)
    np.testing.assert_allclose(ground[[0, 1, 4]], (4.5, 1.9, 30))
    np.testing.assert_allclose(ground[2:4], (-20 / 110_574, 30 / 111_319 - 180.0001), atol=1e-7)


def test_what_the_pose_does_not_give_is_absent():
    no_yaw = place((1000, 500, 45, 19, 0), pitch_deg=-90, lat=1, lon=2)
    assert np.isnan(no_yaw).tolist() == [False, False, True, True, True, True]
    assert np.isnan(place((1000, 500, 45, 19, 0), pitch_deg=-1, yaw_deg=0, lat=1, lon=2)).all()


@pytest.mark.parametrize("value", [math.nan, math.inf, -1e9, "60"])
@pytest.mark.parametrize(
    "name", ["altitude_m", "pitch_deg", "roll_deg", "yaw_deg", "hfov_deg", "lat", "lon"]
)
def test_a_bad_pose_value_is_refused_by_name(name, value):
    with pytest.raises(InputError, match=f"{name} must be a number"):
        Pose(**{name: value})


def test_half_a_position_is_refused():
    with pytest.raises(InputError, match="lat and lon"):
        Pose(lat=46.8)
