"""Where the camera was and where it looked."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

from swath.errors import InputError

RANGES = {
    "altitude_m": (-10_000, 100_000),
    "pitch_deg": (-135, 90),
    "roll_deg": (-180, 180),
    "yaw_deg": (-360, 360),
    "hfov_deg": (0.1, 179),
    "lat": (-90, 90),
    "lon": (-180, 180),
}

FOR_A_PLAN = ("altitude_m", "pitch_deg", "hfov_deg")


def checked_number(name: str, value: object, low: float, high: float) -> float:
    """Return `value` as a float, or refuse it by name. NaN is in no range."""
    if not isinstance(value, Real) or not low <= float(value) <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")
    return float(value)


@dataclass(frozen=True, kw_only=True)
class Pose:
    """A camera's pose. A value that is unknown is `None`, never 0.

    >>> Pose(altitude_m=60, pitch_deg=-30).known()
    {'altitude_m': 60.0, 'pitch_deg': -30.0}
    """

    altitude_m: float | None = None
    """Height above the ground, not above sea level."""
    pitch_deg: float | None = None
    """0 at the horizon, -90 straight down."""
    roll_deg: float | None = None
    """Positive with the camera's right side down."""
    yaw_deg: float | None = None
    """Clockwise from north."""
    hfov_deg: float | None = None
    """Field of view across the width of the frame as displayed."""
    lat: float | None = None
    lon: float | None = None

    def __post_init__(self) -> None:
        for name, value in self.known().items():
            object.__setattr__(self, name, checked_number(name, value, *RANGES[name]))
        if (self.lat is None) != (self.lon is None):
            raise InputError("lat and lon must be given together")

    def known(self) -> dict[str, float]:
        """Return the values that are present, by name."""
        return {name: value for name in RANGES if (value := getattr(self, name)) is not None}

    def over(self, other: "Pose") -> "Pose":
        """Return this pose, with what it lacks taken from `other`."""
        theirs = other.known()
        return Pose(**theirs | self.known()) if theirs else self


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """What the lengths of the cars in view imply. It is never part of the pose that was read."""

    altitude_m: float
    pitch_deg: float | None = None
    """Fitted where the pose has none."""
    hfov_deg: float | None = None
    """Assumed where the pose has none; altitude and pitch then hold only for planning."""
    cars: int
    """How many it rests on."""

    def known(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def over(self, pose: Pose) -> Pose:
        own = Pose(altitude_m=self.altitude_m, pitch_deg=self.pitch_deg, hfov_deg=self.hfov_deg)
        return own.over(pose)
