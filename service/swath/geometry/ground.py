"""Sizes and positions of boxes on flat ground."""

import math

import numpy as np
import pymap3d

from swath.geometry.boxes import Floats, corners
from swath.geometry.camera import Camera
from swath.pose import Pose

GROUND_FIELDS = ("length_m", "width_m", "lat", "lon")
_MIN_DEPRESSION_RAD = math.radians(3)
"""Nearer the horizon than this, one degree of pitch moves a position by a quarter or more."""


def locate(boxes: Floats, camera: Camera, pose: Pose) -> Floats:
    """Return the (N, 4) `GROUND_FIELDS` of each box, NaN where the pose does not give them."""
    ground = np.full((len(boxes), len(GROUND_FIELDS)), np.nan)
    steep = camera.depression_rad(boxes[:, 0], boxes[:, 1]) >= _MIN_DEPRESSION_RAD
    points = corners(boxes[steep])
    x, y = camera.to_ground(*((points + np.roll(points, -1, axis=1)) / 2).T)
    spans = np.hypot(x[:2] - x[2:], y[:2] - y[2:])  # between the middles of opposite sides
    ground[steep, 0], ground[steep, 1] = spans.max(axis=0), spans.min(axis=0)
    if pose.lat is not None and pose.yaw_deg is not None and steep.any():
        right, forward = camera.to_ground(boxes[steep, 0], boxes[steep, 1])
        cos, sin = math.cos(math.radians(pose.yaw_deg)), math.sin(math.radians(pose.yaw_deg))
        east, north = right * cos + forward * sin, forward * cos - right * sin
        lat, lon, _ = pymap3d.enu2geodetic(east, north, np.zeros_like(east), pose.lat, pose.lon, 0)
        ground[steep, 2], ground[steep, 3] = lat, lon
    return ground
