"""Rules that hold for the values of every format."""

import math
from collections.abc import Mapping

from swath.geometry.attitude import wrapped
from swath.pose import RANGES, Pose

Reading = Mapping[str, float | None]
"""Some fields of a pose, as a file has them."""

_DIAGONAL_35_MM = 43.27
_FISHEYE_MM = 10


def usable(reading: Reading) -> dict[str, float]:
    """Drop what stands for no value: NaN, a value out of range, and a position of 0, 0."""
    known = {
        n: v
        for n, v in reading.items()
        if v is not None and RANGES[n][0] <= _signed(n, v) <= RANGES[n][1]
    }
    if not ({"lat", "lon"} <= known.keys() and (known["lat"] or known["lon"])):
        known.pop("lat", None)
        known.pop("lon", None)
    return {name: _signed(name, value) for name, value in known.items()}


def _signed(name: str, value: float) -> float:
    return (
        wrapped(value)
        if name in ("yaw_deg", "pitch_deg", "roll_deg") and abs(value) <= 360
        else value
    )


def pose_of(reading: Reading) -> Pose:
    return Pose(**usable(reading))


def gimbal(yaw_deg: float | None, pitch_deg: float | None, roll_deg: float | None) -> Reading:
    """Some aircraft write three zeros where they have no reading."""
    angles = {"yaw_deg": yaw_deg, "pitch_deg": pitch_deg, "roll_deg": roll_deg}
    return angles if any(angles.values()) else {}


def focal_share(focal_35_mm: float | None, width: float, height: float) -> float | None:
    """Return the focal length in widths of the picture, from its 35 mm equivalent.

    That is stated for the diagonal of the whole sensor. A wider crop keeps a 4:3 sensor's width.
    """
    if not focal_35_mm or focal_35_mm < _FISHEYE_MM:
        return None
    aspect = max(width, height) / min(width, height)
    aspect = aspect if aspect < 1.55 else 4 / 3
    long_side_mm = _DIAGONAL_35_MM * aspect / math.hypot(aspect, 1)
    return focal_35_mm / long_side_mm * max(width, height) / width


def hfov_deg(share: float | None) -> float | None:
    """
    >>> hfov_deg(focal_share(24, 3840, 2160))
    71.6
    """
    return round(math.degrees(2 * math.atan(0.5 / share)), 2) if share else None
