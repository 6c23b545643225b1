"""MAVLink's messages as poses, and its logs. swath never sends one."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pymavlink.dialects.v20 import common

from swath.errors import InputError
from swath.geometry.attitude import angles_of, from_quaternion, rotation
from swath.telemetry.flight_log import Log
from swath.telemetry.readings import Reading
from swath.telemetry.timeline import STALE_S, Timeline

_RECORD = re.compile(rb"\x00[\x03-\x0e].{6}[\xfd\xfe]..", re.DOTALL)
"""Unix microseconds, then a packet's first three bytes."""
_WANTED = {30, 33, 132, 265, 271, 285}
_NO_HEADING, _DOWN = 65535, 25
_YAW_LOCK, _FROM_VEHICLE, _FROM_NORTH = 16, 32, 64


class Vehicle:
    """Follows the first aircraft that it hears, and the gimbal with the lowest id on it."""

    def __init__(self) -> None:
        self._system: int | None = None
        self._gimbal: tuple[int, int] | None = None
        self._heading_deg: float | None = None
        self._heard_s = dict.fromkeys(("heading", "range", "gimbal"), -math.inf)
        self._parser = common.MAVLink(None)
        self._parser.robust_parsing = True

    def readings(self, data: bytes, time_s: float) -> Iterator[Reading]:
        """`data` is any part of the stream of packets."""
        for message in self._parser.parse_buffer(data) or ():
            if message.get_msgId() in _WANTED:
                self._system = self._system or message.get_srcSystem()
                if message.get_srcSystem() == self._system:
                    yield self._read(message, time_s)

    def _read(self, message: Any, time_s: float) -> Reading:
        fresh = {name for name, heard_s in self._heard_s.items() if time_s - heard_s < STALE_S}
        heading_deg = self._heading_deg if "heading" in fresh else None
        match message.get_type():
            case "ATTITUDE":
                self._heading_deg, self._heard_s["heading"] = math.degrees(message.yaw), time_s
            case "GLOBAL_POSITION_INT":
                if message.hdg != _NO_HEADING:
                    self._heading_deg, self._heard_s["heading"] = message.hdg / 100, time_s
                above_home = None if "range" in fresh else message.relative_alt / 1000
                return {
                    "lat": message.lat / 1e7,
                    "lon": message.lon / 1e7,
                    "altitude_m": above_home,
                }
            case "DISTANCE_SENSOR" if message.orientation == _DOWN:
                if message.min_distance < message.current_distance < message.max_distance:
                    self._heard_s["range"] = time_s
                    return {"altitude_m": message.current_distance / 100}
                self._heard_s["range"] = -math.inf
            case "CAMERA_FOV_STATUS":
                return {"hfov_deg": message.hfov}
            case "GIMBAL_DEVICE_ATTITUDE_STATUS" if math.hypot(*message.q) > 0.5:
                gimbal = message.gimbal_device_id, message.get_srcComponent()
                self._gimbal = min(gimbal, self._gimbal or gimbal)
                if gimbal == self._gimbal:
                    self._heard_s["gimbal"] = time_s
                    return _gimbal_angles(message, heading_deg)
            case "MOUNT_ORIENTATION" if "gimbal" not in fresh:
                yaw_deg = message.yaw_absolute
                # MAVLink 1 lacks that field, and reads it as 0.
                if math.isnan(yaw_deg) or yaw_deg == 0:
                    yaw_deg = None if heading_deg is None else (heading_deg + message.yaw) % 360
                return {"yaw_deg": yaw_deg, "pitch_deg": message.pitch, "roll_deg": message.roll}
        return {}


def _gimbal_angles(message: Any, heading_deg: float | None) -> Reading:
    """The flags that name a frame outrank the older one for a locked yaw."""
    flags, matrix = message.flags, from_quaternion(message.q)
    if flags & _FROM_NORTH or (flags & _YAW_LOCK and not flags & _FROM_VEHICLE):
        return angles_of(matrix)
    angles = angles_of(rotation(heading_deg or 0) @ matrix)
    return {**angles} | ({"yaw_deg": None} if heading_deg is None else {})


def read_tlog(path: Path) -> Log:
    """Times are Unix seconds. Damaged records are passed over, as on a radio link."""
    data, vehicle, timeline, place, first_s = path.read_bytes(), Vehicle(), Timeline(), 0, None
    while record := _RECORD.search(data, place):
        start, (magic, length, flags) = record.start() + 8, record[0][8:]
        is_second_version = magic == 0xFD
        place = start + length + (12 + 13 * (flags & 1) if is_second_version else 8)
        packet, time_s = data[start:place], int.from_bytes(record[0][:8], "big") / 1e6
        first_s = first_s or time_s
        number = int.from_bytes(packet[7:10] if is_second_version else packet[5:6], "little")
        for reading in vehicle.readings(packet, time_s) if number in _WANTED else ():
            timeline.add(time_s, reading)
    if not timeline:
        raise InputError(f"{path}: it holds no MAVLink position or gimbal messages")
    return Log(timeline, first_s, [])
