"""Sizes and positions on flat ground."""

import math

import numpy as np
import pymap3d

from swath.geometry.boxes import Floats, corners
from swath.geometry.camera import Camera
from swath.pose import Pose

GROUND_FIELDS = ("length_m", "width_m", "lat", "lon", "bearing_deg", "speed_m_s")
POSITION, BEARING, SPEED = slice(2, 4), 4, 5
_MIN_DEPRESSION_RAD = math.radians(3)
"""Nearer the horizon than this, one degree of pitch moves a position by a quarter or more."""


def unlocated(count: int) -> Floats:
    return np.full((count, len(GROUND_FIELDS)), np.nan)


def to_compass(yaw_deg: float) -> Floats:
    """Return the matrix that takes metres right and forward to metres east and north."""
    cos, sin = math.cos(math.radians(yaw_deg)), math.sin(math.radians(yaw_deg))
    return np.array([[cos, sin], [-sin, cos]])


def metres_from(origin: Floats, positions: Floats) -> Floats:
    """Return (N, 2) east and north of a place, for (N, 2) latitudes and longitudes."""
    east, north, _ = pymap3d.geodetic2enu(*positions.T, np.zeros(len(positions)), *origin, 0)
    return np.column_stack([east, north])


def _positions(points: Floats, camera: Camera, pose: Pose) -> Floats | None:
    if pose.lat is None or pose.yaw_deg is None or not len(points):
        return None
    east, north = to_compass(pose.yaw_deg) @ camera.to_ground(*points.T)
    lat, lon, _ = pymap3d.enu2geodetic(east, north, np.zeros_like(east), pose.lat, pose.lon, 0)
    return np.column_stack([lat, lon])


def locate(boxes: Floats, camera: Camera, pose: Pose) -> Floats:
    """Return the `GROUND_FIELDS` of each box, NaN where the pose does not give them."""
    ground = unlocated(len(boxes))
    steep = camera.depression_rad(boxes[:, 0], boxes[:, 1]) >= _MIN_DEPRESSION_RAD
    points = corners(boxes[steep])
    middles = np.array(camera.to_ground(*((points + np.roll(points, -1, axis=1)) / 2).T))
    axes = middles[:, :2] - middles[:, 2:]  # between the middles of opposite sides
    spans = np.hypot(*axes)
    ground[steep, 0], ground[steep, 1] = spans.max(axis=0), spans.min(axis=0)
    if pose.yaw_deg is not None:
        right, forward = np.where(spans[0] >= spans[1], axes[:, 0], axes[:, 1])
        ground[steep, BEARING] = (np.degrees(np.arctan2(right, forward)) + pose.yaw_deg) % 180
    if (positions := _positions(boxes[steep, :2], camera, pose)) is not None:
        ground[steep, POSITION] = positions
    return ground


def footprint(camera: Camera, pose: Pose) -> Floats | None:
    """Return the (K, 2) latitudes and longitudes round the ground in view, short of the horizon."""
    width, height = camera.width, camera.height
    frame = np.array([[0.0, 0], [0, height], [width, height], [width, 0]])
    longest_ray = math.hypot(camera.focal_px, width / 2, height / 2)
    margins = camera.rays(*frame.T)[2] - math.sin(_MIN_DEPRESSION_RAD) * longest_ray
    outline = []
    for before, at in zip((3, 0, 1, 2), range(4), strict=True):
        if (margins[before] > 0) != (margins[at] > 0):
            share = margins[before] / (margins[before] - margins[at])
            outline.append(frame[before] + share * (frame[at] - frame[before]))
        if margins[at] > 0:
            outline.append(frame[at])
    return _positions(np.array(outline), camera, pose)
