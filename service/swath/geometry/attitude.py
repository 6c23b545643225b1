"""Rz(yaw) Ry(pitch) Rx(roll) takes forward, right, down to north, east, down."""

import math
from collections.abc import Sequence

import numpy as np

from swath.geometry.boxes import Floats


def wrapped(degrees: float) -> float:
    """
    >>> wrapped(350), wrapped(-190), wrapped(180)
    (-10, 170, 180)
    """
    return degrees if abs(degrees) <= 180 else (degrees + 180) % 360 - 180


def rotation(yaw_deg: float, pitch_deg: float = 0, roll_deg: float = 0) -> Floats:
    angles = np.radians([yaw_deg, pitch_deg, roll_deg])
    (cy, cp, cr), (sy, sp, sr) = np.cos(angles), np.sin(angles)
    yaw = np.array([[cy, -sy, 0], [sy, cy, 0], [0, 0, 1]])
    pitch = np.array([[cp, 0, sp], [0, 1, 0], [-sp, 0, cp]])
    matrix: Floats = yaw @ pitch @ np.array([[1, 0, 0], [0, cr, -sr], [0, sr, cr]])
    return matrix


def from_quaternion(wxyz: Sequence[float]) -> Floats:
    """The quaternion must not be zero."""
    w, x, y, z = np.array(wxyz) / math.hypot(*wxyz)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix: Floats = np.eye(3) + 2 * w * cross + 2 * cross @ cross
    return matrix


def angles_of(matrix: Floats) -> dict[str, float]:
    """Return a pose's three angles. Straight down, yaw and roll are one turn, and yaw takes it."""
    level = math.hypot(matrix[0, 0], matrix[1, 0])
    yaw, roll = math.atan2(matrix[1, 0], matrix[0, 0]), math.atan2(matrix[2, 1], matrix[2, 2])
    if level < 1e-4:
        yaw, roll = math.atan2(-matrix[0, 1], matrix[1, 1]), 0.0
    angles = {"yaw_deg": yaw, "pitch_deg": math.atan2(-matrix[2, 0], level), "roll_deg": roll}
    return {name: round(math.degrees(angle), 4) + 0.0 for name, angle in angles.items()}
