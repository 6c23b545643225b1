"""How the ground moved in the picture between two frames, as a homography."""

import cv2
import numpy as np

from swath.geometry.boxes import Floats
from swath.geometry.camera import Camera
from swath.geometry.ground import metres_from, to_compass
from swath.imaging.decode import Pixels
from swath.pose import Pose

SAMPLED_SIDE = 640
"""A frame is sampled to at least this long a side, and then halved."""
_GRID = np.stack(np.meshgrid(np.linspace(0.06, 0.94, 11), np.linspace(0.08, 0.92, 7)), -1)
_LEAST_AGREEING = 18


def thumbnail(sampled: Pixels) -> Pixels:
    return np.asarray(cv2.pyrDown(sampled), dtype=np.uint8)


def from_pictures(before: Pixels, after: Pixels, size: tuple[int, int]) -> Floats | None:
    """Follow a grid of points between thumbnails. Those on moving things are outvoted."""
    if before.shape != after.shape or min(before.shape) < 32:
        return None
    extent = np.array(before.shape[::-1])
    points = (_GRID.reshape(-1, 1, 2) * extent).astype(np.float32)
    moved, followed, _ = cv2.calcOpticalFlowPyrLK(
        before, after, points, points.copy(), winSize=(13, 13), maxLevel=3,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.01),
    )  # fmt: skip
    kept, gain = followed.ravel() > 0, size / extent
    if kept.sum() < _LEAST_AGREEING:
        return None
    matrix, agreeing = cv2.findHomography(
        points[kept] * gain, moved[kept] * gain, cv2.RANSAC, 0.6 * gain[0], maxIters=150
    )
    return np.asarray(matrix) if matrix is not None and agreeing.sum() >= _LEAST_AGREEING else None


def from_poses(before: Pose, after: Pose, size: tuple[int, int]) -> Floats | None:
    to_ground, places = list[Floats](), np.array([[p.lat, p.lon] for p in (before, after)], float)
    for pose in (before, after):
        camera = Camera.from_pose(*size, pose)
        if not camera or camera.altitude_m < 0.1 or pose.yaw_deg is None or pose.lat is None:
            return None
        place = np.eye(3)
        place[:2, :2] = to_compass(pose.yaw_deg) * camera.altitude_m
        place[:2, 2] = metres_from(places[0], places)[len(to_ground)]
        to_ground.append(place @ camera.ray_matrix)
    return np.asarray(np.linalg.solve(to_ground[1], to_ground[0]), dtype=np.float64)
