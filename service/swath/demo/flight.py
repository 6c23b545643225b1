"""Flies a camera over the painted town."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import cv2
import numpy as np

from swath.demo.town import PIXELS_PER_M, paint_town
from swath.frames import Frame
from swath.geometry.boxes import Floats
from swath.geometry.camera import Camera
from swath.imaging.decode import Pixels
from swath.pose import Pose

WIDTH, HEIGHT = 3840, 2160
_POSE = Pose(altitude_m=70, pitch_deg=-52, hfov_deg=74)
_HEADING_DEG, _SPEED_M_S, _FRAMES_A_SECOND = 20.0, 12.0, 10.0
_HAZE = (196, 208, 220)


def town_matrix(camera: Camera, time_s: float) -> Floats:
    """Return the homography from the frame's pixels to the town's metres."""
    cos, sin = math.cos(math.radians(_HEADING_DEG)), math.sin(math.radians(_HEADING_DEG))
    x, y = 20 + _SPEED_M_S * time_s * sin, 150 - _SPEED_M_S * time_s * cos
    reach = camera.altitude_m
    place = [[reach * cos, reach * sin, x], [reach * sin, -reach * cos, y], [0, 0, 1]]
    matrix: Floats = np.array(place) @ camera.ray_matrix
    return matrix


def render(town: Pixels, camera: Camera, time_s: float) -> Pixels:
    matrix = np.diag([PIXELS_PER_M, PIXELS_PER_M, 1]) @ town_matrix(camera, time_s)
    size, flags = (camera.width, camera.height), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    view = cv2.warpPerspective(town, matrix, size, flags=flags, borderMode=cv2.BORDER_WRAP)
    pixels = np.asarray(view, dtype=np.uint8)
    hazy_below = 1.0  # pixels a metre; farther ground would only flicker
    if camera.pixels_per_m([[0], [camera.width]], [0, camera.height]).min() < hazy_below:
        rows, columns = np.ogrid[: camera.height, : camera.width]
        pixels[camera.pixels_per_m(columns, rows) < hazy_below] = _HAZE
    return pixels


def render_flight(overrides: Pose) -> Iterator[Frame]:
    """Yield 4K frames without end. Each value in `overrides` replaces the flight's own."""
    pose = replace(_POSE, **overrides.known())
    camera = Camera.from_pose(WIDTH, HEIGHT, pose)
    assert camera is not None
    camera = replace(camera, altitude_m=max(camera.altitude_m, 1.0))
    town, _ = paint_town()
    for number in count():
        time_s = number / _FRAMES_A_SECOND
        yield Frame(render(town, camera, time_s), pose, number, time_s)
