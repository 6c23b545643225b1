"""Rendered flights over the demo's town, with the truth of each frame."""

import math
from dataclasses import replace

import numpy as np
import pymap3d

import swath
from swath.demo.flight import render, town_matrix
from swath.demo.town import BLOCK_M, _vehicle, paint_town
from swath.geometry.camera import Camera

TRAFFIC_M_S = 9.0
HEADING_DEG = 20


def flight(pose, seconds, rate, size=(3840, 2160), traffic=False, origin=(46.8, -92.0)):
    """Yield each frame, and for each vehicle in view its name, pixel, latitude and longitude."""
    (town, parked), camera = paint_town(), Camera.from_pose(*size, pose)
    blocks = [(x, y) for x in range(-3, 5) for y in range(-4, 4)]
    for number in range(round(seconds * rate)):
        time_s, ground = number / rate, town.copy() if traffic else town
        moving = [(12 + 25.6 * n + TRAFFIC_M_S * time_s, 99.5) for n in range(4 * traffic)]
        for x, y in moving:
            for shift in (-BLOCK_M, 0, BLOCK_M):
                _vehicle(ground, (x % BLOCK_M + shift, y, 4.5, 1.85, 0), (225, 228, 232))
        metres = np.array([*parked[:, :2], *moving]) + np.array(blocks)[:, None] * BLOCK_M
        metres, matrix = metres.reshape(-1, 2), town_matrix(camera, time_s)
        x, y, depth = np.linalg.solve(matrix, np.vstack([metres.T, np.ones(len(metres))]))
        pixels = np.column_stack([x, y]) / depth[:, None]
        seen = np.flatnonzero((depth > 0) & ((pixels > 0) & (pixels < size)).all(axis=1))

        def position(east, south):
            return pymap3d.enu2geodetic(east, -south, 0 * east, *origin, 0)[:2]

        along_m, heading = 12 * time_s, math.radians(HEADING_DEG)
        lat, lon = position(20 + along_m * math.sin(heading), 150 - along_m * math.cos(heading))
        told = replace(pose, lat=lat, lon=lon, yaw_deg=HEADING_DEG)
        is_moving = seen % (len(parked) + len(moving)) >= len(parked)
        truth = seen, pixels[seen], np.column_stack(position(*metres[seen].T)), is_moving
        yield swath.Frame(render(ground, camera, time_s), told, number, time_s), truth


def matches(found, pixels):
    """Return the rows of the boxes that lie on a vehicle, and of those vehicles."""
    gaps = np.linalg.norm(found.boxes[:, None, :2] - pixels, axis=2)
    rows = np.flatnonzero(gaps.min(axis=1) < found.boxes[:, 2] / 3)
    return rows, gaps.argmin(axis=1)[rows]
