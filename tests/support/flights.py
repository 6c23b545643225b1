"""Rendered flights over the demo's town, with the truth of each frame."""

import math
from collections import Counter, namedtuple
from dataclasses import replace

import numpy as np
import pymap3d

import swath
from swath.demo.flight import render, town_matrix
from swath.demo.town import BLOCK_M, _vehicle, paint_town
from swath.geometry.camera import Camera
from swath.geometry.ground import POSITION, SPEED, metres_from

TRAFFIC_M_S = 9.0
HEADING_DEG = 20
OBLIQUE = swath.Pose(altitude_m=70, pitch_deg=-55, hfov_deg=74)
Truth = namedtuple("Truth", "names pixels places is_moving")


def flight(pose, seconds, rate, size=(3840, 2160), traffic=False, origin=(46.8, -92.0)):
    """Yield each frame, and the `Truth` of the vehicles whose centres are in it."""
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
        truth = Truth(seen, pixels[seen], np.column_stack(position(*metres[seen].T)), is_moving)
        yield swath.Frame(render(ground, camera, time_s), told, number, time_s), truth


def matches(found, pixels):
    """Return the rows of the boxes that lie on a vehicle, and of those vehicles."""
    gaps = np.linalg.norm(found.boxes[:, None, :2] - pixels, axis=2)
    rows = np.flatnonzero(gaps.min(axis=1) < found.boxes[:, 2] / 3)
    return rows, gaps.argmin(axis=1)[rows]


def position_errors_m(found, truth):
    rows, vehicles = matches(found, truth.pixels)
    places = found.ground[rows, POSITION], truth.places[vehicles]
    ours, theirs = (metres_from(truth.places[0], each) for each in places)
    return np.hypot(*(ours - theirs).T)


def late_recall(detector, frames, min_score=None, **wrong):
    """Return the recall from two seconds on, and the last result."""
    told = [replace(frame, pose=replace(frame.pose, **wrong)) for frame, _ in frames]
    pairs = zip(detector.stream(told, min_score=min_score), frames, strict=True)
    late = [(a.result, truth.pixels) for a, (frame, truth) in pairs if frame.capture_time_s >= 2]
    hits = sum(len(set(matches(result.detections, pixels)[1])) for result, pixels in late)
    return hits / sum(len(pixels) for _, pixels in late), late[-1][0]


def traffic_flight(seconds=7, pitch=-80, seed=0):
    """Return frames at 10 a second, less a fifth of them."""
    pose = replace(OBLIQUE, altitude_m=50, pitch_deg=pitch)
    frames = list(flight(pose, seconds, 10, (1280, 720), traffic=True))
    return [
        frames[n]
        for n in sorted(np.random.default_rng(seed).permutation(len(frames))[: 8 * seconds])
    ]


def tracking_scores(detector, frames, has_pose):
    """A vehicle is to be counted if it is in three frames."""
    told = [frame if has_pose else replace(frame, pose=None) for frame, _ in frames]
    pairs, views, boxes, speeds = Counter(), Counter(), 0, {"moving": [], "parked": []}
    for answer, (_, truth) in zip(detector.stream(told), frames, strict=True):
        found = answer.result.detections
        rows, vehicles = matches(found, truth.pixels)
        pairs.update(zip(truth.names[vehicles], found.track_ids[rows], strict=True))
        views.update(truth.names)
        boxes += len(found)
        for moving, speed in zip(truth.is_moving[vehicles], found.ground[rows, SPEED], strict=True):
            speeds["moving" if moving else "parked"] += [speed] * int(np.isfinite(speed))
    right, used = 0, set()
    for (name, number), count in pairs.most_common():
        if not {("vehicle", name), ("id", number)} & used:
            right, used = right + count, used | {("vehicle", name), ("id", number)}
    counted, vehicles = sum(answer.result.counts.values()), sum(n >= 3 for n in views.values())
    return {
        "IDF1": 2 * right / (boxes + views.total()),
        "counted": counted,
        "vehicles": vehicles,
    } | speeds
