"""The pose in a photo's EXIF and XMP."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

from PIL.ExifTags import GPS, IFD, Base
from PIL.Image import Image

from swath.geometry.attitude import angles_of, rotation, wrapped
from swath.pose import Pose
from swath.telemetry.readings import Reading, focal_share, gimbal, hfov_deg, pose_of

Numbers = Mapping[str, float]

_MM_A_UNIT = {2: 25.4, 3: 10.0, 4: 1.0, 5: 0.001}
_FROM_HORIZON = ("CameraOrientationNED.{}", "Camera{}", "Camera{}Degree")
"""Skydio, Teal and Parrot's Anafi."""
_NOT_A_CAMERAS_POSE = ("disco", "bebop")
"""These crop a fisheye, and record the airframe."""


def _number(value: Any) -> float | None:
    with suppress(ValueError, TypeError, ZeroDivisionError):
        top, _, bottom = str(value).partition("/")
        if abs(number := float(top) / float(bottom or 1)) < 1e9:
            return number
    return None


def _xmp_numbers(packet: bytes) -> Numbers:
    """Return each number by its name without a prefix; a structure's parts as `Name.Part`."""
    numbers = {}

    def visit(element: ElementTree.Element, within: str) -> None:
        name = element.tag.rpartition("}")[2]
        path = within if name in ("xmpmeta", "RDF", "Description") else f"{within}{name}."
        texts = {path + key.rpartition("}")[2]: text for key, text in element.attrib.items()}
        for key, text in (texts | {path[:-1]: element.text}).items():
            if (number := _number(text)) is not None:
                numbers[key] = number
        for child in element if path.count(".") < 2 else ():
            visit(child, path)

    with suppress(ElementTree.ParseError, RecursionError):
        visit(ElementTree.fromstring(packet[packet.find(b"<") : packet.rfind(b">") + 1]), "")
    return numbers


def _three(xmp: Numbers, pattern: str) -> list[float | None]:
    return [xmp.get(pattern.format(axis)) for axis in ("Yaw", "Pitch", "Roll")]


def _from_nadir(yaw: float | None, pitch: float | None, roll: float | None) -> Reading:
    """A mapping camera looks down at pitch 0, with the top of its picture toward the nose."""
    angles = angles_of(rotation(yaw or 0, pitch or 0, roll or 0) @ rotation(0, -90))
    return {**angles} | ({"yaw_deg": None} if yaw is None else {})


def _attitude(xmp: Numbers, camera: str) -> Reading:
    yaw, pitch, roll = _three(xmp, "Gimbal{}Degree")
    if pitch is not None:
        # Exactly north while the aircraft points elsewhere is a yaw that was not recorded.
        unrecorded = yaw == 0 and abs(wrapped(xmp.get("FlightYawDegree", 0))) > 45
        return gimbal(None if unrecorded else yaw, pitch, roll)
    for angles in (_three(xmp, pattern) for pattern in _FROM_HORIZON):
        if angles[1] is not None:
            return gimbal(*angles)
    if "PitchAngle" in xmp:  # senseFly
        return _from_nadir(xmp.get("Heading"), xmp["PitchAngle"], xmp.get("RollAngle"))
    yaw, pitch, roll = _three(xmp, "{}")
    if pitch is None:
        return {}
    # Some Autel cameras put a pitch from the horizon in Pix4D's schema. None looks backward.
    from_horizon = pitch < -30 or "xl715" in camera
    return (gimbal if from_horizon else _from_nadir)(yaw, pitch, roll)


def _hfov_deg(xmp: Numbers, exif: Mapping[int, Any], width: int, height: int) -> float | None:
    if "CameraHorizontalFOV" in xmp:
        return xmp["CameraHorizontalFOV"]

    def tag(number: int) -> float:
        return _number(exif.get(number)) or 0.0

    share = focal_share(tag(Base.FocalLengthIn35mmFilm), width, height)
    # These are in pixels of the picture as it was taken, which an editor may have resized.
    per_mm = tag(Base.FocalPlaneXResolution) / _MM_A_UNIT.get(
        int(tag(Base.FocalPlaneResolutionUnit)), 25.4
    )
    focal_px = xmp.get("CalibratedFocalLength.X") or tag(Base.FocalLength) * per_mm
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
    xmp = _xmp_numbers(packet) if packet and is_read else {}
    heights = (xmp.get(name) for name in ("RelativeAltitude", "AboveGroundAltitude", "Height"))
    return pose_of(
        {
            "lat": _coordinate(gps, GPS.GPSLatitude, GPS.GPSLatitudeRef),
            "lon": _coordinate(gps, GPS.GPSLongitude, GPS.GPSLongitudeRef),
            "altitude_m": next((metres for metres in heights if metres is not None), None),
            "hfov_deg": _hfov_deg(xmp, tags.get_ifd(IFD.Exif), width, height),
            **_attitude(xmp, camera),
        }
    )
