"""The pose in a photo's EXIF and XMP."""

from collections.abc import Mapping
from contextlib import suppress
from html.parser import HTMLParser
from typing import Any

from PIL.ExifTags import GPS, IFD, Base
from PIL.Image import Image

from swath.geometry.attitude import angles_of, rotation, wrapped
from swath.pose import Pose
from swath.telemetry.readings import Reading, focal_share, gimbal, hfov_deg, pose_of

Numbers = Mapping[str, float]

_MOST_XMP_BYTES = 65_536
_WRAPPERS = ("xmpmeta", "rdf", "description")
_MM_A_UNIT = {2: 25.4, 3: 10.0, 4: 1.0, 5: 0.001}
_FROM_HORIZON = ("cameraorientationned.{}", "camera{}", "camera{}degree")
"""Skydio, Teal and Parrot's Anafi."""
_NOT_A_CAMERAS_POSE = ("disco", "bebop")
"""These crop a fisheye, and record the airframe."""


def _number(value: Any) -> float | None:
    with suppress(ValueError, TypeError, ZeroDivisionError):
        top, _, bottom = str(value).partition("/")
        if abs(number := float(top) / float(bottom or 1)) < 1e9:
            return number
    return None


class _Xmp(HTMLParser):
    """Gathers each number by its name without a prefix; a structure's parts as `name.part`.

    Cameras write XMP that is not well-formed, which an XML parser would refuse.
    """

    def __init__(self, packet: bytes) -> None:
        super().__init__()
        self.numbers: dict[str, float] = {}
        self._open: list[str] = []
        with suppress(AssertionError):  # its way to refuse a broken declaration
            self.feed(packet[:_MOST_XMP_BYTES].decode(errors="replace"))

    def _keep(self, text: str | None, *inner: str) -> None:
        if len(self._open) < 8 and (number := _number(text)) is not None:
            names = (name.rpartition(":")[2] for name in (*self._open, *inner))
            self.numbers[".".join(name for name in names if name not in _WRAPPERS)] = number

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._open.append(tag)
        for name, text in attrs:
            self._keep(text, name)

    def handle_endtag(self, tag: str) -> None:
        del self._open[-1:]

    def handle_data(self, data: str) -> None:
        self._keep(data)


def _three(xmp: Numbers, pattern: str) -> list[float | None]:
    return [xmp.get(pattern.format(axis)) for axis in ("yaw", "pitch", "roll")]


def _from_nadir(yaw: float | None, pitch: float | None, roll: float | None) -> Reading:
    """A mapping camera looks down at pitch 0, with the top of its picture toward the nose."""
    angles = angles_of(rotation(yaw or 0, pitch or 0, roll or 0) @ rotation(0, -90))
    return {**angles} | ({"yaw_deg": None} if yaw is None else {})


def _attitude(xmp: Numbers, camera: str) -> Reading:
    yaw, pitch, roll = _three(xmp, "gimbal{}degree")
    if pitch is not None:
        # Exactly north while the aircraft points elsewhere is a yaw that was not recorded.
        unrecorded = yaw == 0 and abs(wrapped(xmp.get("flightyawdegree", 0))) > 45
        return gimbal(None if unrecorded else yaw, pitch, roll)
    for angles in (_three(xmp, pattern) for pattern in _FROM_HORIZON):
        if angles[1] is not None:
            return gimbal(*angles)
    if "pitchangle" in xmp:  # senseFly
        return _from_nadir(xmp.get("heading"), xmp["pitchangle"], xmp.get("rollangle"))
    yaw, pitch, roll = _three(xmp, "{}")
    if pitch is None:
        return {}
    # Some Autel cameras put a pitch from the horizon in Pix4D's schema. None looks backward.
    from_horizon = pitch < -30 or "xl715" in camera
    return (gimbal if from_horizon else _from_nadir)(yaw, pitch, roll)


def _hfov_deg(xmp: Numbers, exif: Mapping[int, Any], width: int, height: int) -> float | None:
    if "camerahorizontalfov" in xmp:
        return xmp["camerahorizontalfov"]

    def tag(number: int) -> float:
        return _number(exif.get(number)) or 0.0

    share = focal_share(tag(Base.FocalLengthIn35mmFilm), width, height)
    # These are in pixels of the picture as it was taken, which an editor may have resized.
    per_mm = tag(Base.FocalPlaneXResolution) / _MM_A_UNIT.get(
        int(tag(Base.FocalPlaneResolutionUnit)), 25.4
    )
    focal_px = xmp.get("calibratedfocallength.x") or tag(Base.FocalLength) * per_mm
    if taken_px := max(tag(Base.ExifImageWidth), tag(Base.ExifImageHeight)):
        exact = focal_px / taken_px * max(width, height) / width
        if 0.9 < exact / share < 1.1 if share else 0.25 < exact < 20:
            share = exact
    return hfov_deg(share and share * max(1, tag(Base.DigitalZoomRatio)))


def _coordinate(gps: Mapping[int, Any], tag: int, sign_tag: int) -> float | None:
    parts = [_number(part) for part in gps[tag]] if isinstance(gps.get(tag), tuple) else [None]
    if None in parts:
        return None
    degrees = round(sum((part or 0) / 60**place for place, part in enumerate(parts)), 8)
    return -degrees if str(gps.get(sign_tag)).startswith(("S", "W")) else degrees


def photo_pose(header: Image, width: int, height: int) -> Pose:
    """Return what the tags tell, for a picture of this size as displayed."""
    tags = header.getexif()
    gps, camera = tags.get_ifd(IFD.GPSInfo), str(tags.get(Base.Model)).lower()
    packet = header.info.get("xmp", b"")
    is_read = isinstance(packet, bytes) and not camera.startswith(_NOT_A_CAMERAS_POSE)
    xmp = _Xmp(packet).numbers if packet and is_read else {}
    heights = (xmp.get(name) for name in ("relativealtitude", "abovegroundaltitude", "height"))
    return pose_of(
        {
            "lat": _coordinate(gps, GPS.GPSLatitude, GPS.GPSLatitudeRef),
            "lon": _coordinate(gps, GPS.GPSLongitude, GPS.GPSLongitudeRef),
            "altitude_m": next((metres for metres in heights if metres is not None), None),
            "hfov_deg": _hfov_deg(xmp, tags.get_ifd(IFD.Exif), width, height),
            **_attitude(xmp, camera),
        }
    )
