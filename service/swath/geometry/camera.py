"""A pinhole camera over flat ground."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from swath.geometry.boxes import Floats
from swath.pose import Pose


@dataclass(frozen=True)
class Camera:
    width: int
    height: int
    altitude_m: float
    pitch_deg: float
    roll_deg: float
    hfov_deg: float

    @classmethod
    def from_pose(cls, width: int, height: int, pose: Pose) -> "Camera | None":
        """Return the camera, or `None` if the pose lacks a value. A gimbal holds roll at 0."""
        if pose.altitude_m is None or pose.pitch_deg is None or pose.hfov_deg is None:
            return None
        roll_deg = pose.roll_deg or 0.0
        return cls(width, height, pose.altitude_m, pose.pitch_deg, roll_deg, pose.hfov_deg)

    @cached_property
    def focal_px(self) -> float:
        return self.width / 2 / math.tan(math.radians(self.hfov_deg) / 2)

    @cached_property
    def ray_matrix(self) -> Floats:
        """Maps a pixel (x, y, 1) to its ray (right, forward, down), `focal_px` deep."""
        dip, roll = math.radians(-self.pitch_deg), math.radians(self.roll_deg)
        centre = [[1, 0, -self.width / 2], [0, 1, -self.height / 2], [0, 0, self.focal_px]]
        cos, sin = math.cos(roll), math.sin(roll)
        unroll = [[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]
        cos, sin = math.cos(dip), math.sin(dip)
        level = [[1, 0, 0], [0, -sin, cos], [0, cos, sin]]
        matrix: Floats = np.array(level) @ np.array(unroll) @ np.array(centre)
        return matrix

    def rays(self, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats, Floats]:
        """Return the right, forward and down parts of each pixel's ray."""
        right, forward, down = (
            a * np.asarray(x) + b * np.asarray(y) + c for a, b, c in self.ray_matrix
        )
        return right, forward, down

    def pixels_per_m(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """Return 1 / GSD across the line of sight. It is linear, and negative above the horizon."""
        return self.rays(x, y)[2] / self.altitude_m

    def depression_rad(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """Return each ray's angle below the horizon."""
        right, forward, down = self.rays(x, y)
        angle: Floats = np.arctan2(down, np.hypot(right, forward))
        return angle

    def to_ground(self, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        """Return metres right and forward of the point under the camera; NaN for the sky."""
        right, forward, down = self.rays(x, y)
        reach = self.altitude_m / np.where(down > 0, down, np.nan)
        return right * reach, forward * reach
