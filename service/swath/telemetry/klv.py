"""KLV metadata: MISB ST 0601, and the older ST 0104."""

import struct
from collections.abc import Iterator
from pathlib import Path

from swath.errors import InputError
from swath.geometry.attitude import angles_of, rotation
from swath.telemetry.flight_log import Log
from swath.telemetry.readings import Reading
from swath.telemetry.timeline import Timeline

_UNIVERSAL = bytes.fromhex("060e2b34")
_ST_0601 = bytes.fromhex("020b01010e01030101000000")
_ST_0104 = bytes.fromhex("020101010e01010201010000")
_TIME, _CHECKSUM = 2, 1
_SPANS = {
    5: (0, 360), 6: (-20, 20), 7: (-50, 50), 13: (-90, 90), 14: (-180, 180), 15: (-900, 19_000),
    16: (0, 180), 18: (0, 360), 19: (-180, 180), 20: (0, 360), 25: (-900, 19_000),
    42: (-900, 19_000), 75: (-900, 19_000), 78: (-900, 19_000), 90: (-90, 90), 91: (-90, 90),
}  # fmt: skip
"""What each tag's integers span. One that is symmetric is signed."""
_OLD_KEYS = {
    "0701020102040200": "lat",
    "0701020102060200": "lon",
    "0701100102000000": "yaw_deg",
    "0701100103000000": "pitch_deg",
    "0420020101080000": "hfov_deg",
}


def _value_at(data: bytes, place: int) -> tuple[bytes, int]:
    """Return the value whose BER length is at `place`, and the place after it."""
    length, place = data[place], place + 1
    if length > 127:
        length, place = (
            int.from_bytes(data[place : place + length - 128], "big"),
            place + length - 128,
        )
    if place + length > len(data):
        raise IndexError
    return data[place : place + length], place + length


def _local_items(body: bytes) -> Iterator[tuple[int, bytes]]:
    place = 0
    while place < len(body):
        tag, more = 0, True
        while more:
            tag, more, place = tag << 7 | body[place] & 127, body[place] > 127, place + 1
        value, place = _value_at(body, place)
        yield tag, value


def _scaled(value: bytes, low: int, high: int) -> float | None:
    top = 1 << 8 * len(value)
    if low != -high:
        return low + int.from_bytes(value, "big") * (high - low) / (top - 1)
    number = int.from_bytes(value, "big", signed=True)
    return None if number == -top // 2 else number * high / (top // 2 - 1)


def _older(body: bytes) -> Reading:
    """Its angles are from north and from the horizon, and it has no height above the ground."""
    reading, place = {}, 0
    while place < len(body):
        name = _OLD_KEYS.get(body[place + 8 : place + 16].hex())
        value, place = _value_at(body, place + 16)
        if name and len(value) in (4, 8):
            reading[name] = struct.unpack(">f" if len(value) == 4 else ">d", value)[0]
    return reading


class Klv:
    """Reads one stream. A sender may leave out the tags that have not changed."""

    def __init__(self) -> None:
        self._tags: dict[int, float | None] = {}
        self.time_s: float | None = None
        """The latest packet's own Unix time."""

    def readings(self, data: bytes) -> Iterator[Reading]:
        """Yield one for each whole packet in `data`, passing over other kinds and damaged ones."""
        place = 0
        while (start := data.find(_UNIVERSAL, place)) >= 0:
            kind, place = data[start + 4 : start + 16], start + 4
            try:
                body, end = _value_at(data, start + 16)
                if kind == _ST_0104:
                    reading = _older(body)
                elif kind != _ST_0601 or not (reading := self._read(data[start:end], body)):
                    continue
            except IndexError:
                continue
            place = end
            yield reading

    def _read(self, packet: bytes, body: bytes) -> Reading:
        items = dict(_local_items(body))
        total = (sum(packet[:-2:2]) << 8) + sum(packet[1:-2:2]) & 0xFFFF
        if _CHECKSUM in items and items[_CHECKSUM] != total.to_bytes(2, "big"):
            return {}
        if len(items.get(_TIME, b"")) == 8:
            self.time_s = int.from_bytes(items[_TIME], "big") / 1e6
        for tag in items.keys() & _SPANS:
            self._tags[tag] = _scaled(items[tag], *_SPANS[tag]) if 1 < len(items[tag]) < 9 else None
        tag_of = self._tags.get
        reading = {"lat": tag_of(13), "lon": tag_of(14), "hfov_deg": tag_of(16)}
        for sensor, ground in ((15, 42), (75, 78), (15, 25)):  # the last pair that is there holds
            if (above := tag_of(sensor)) is not None and (below := tag_of(ground)) is not None:
                reading["altitude_m"] = above - below
        platform = tag_of(5), tag_of(90, tag_of(6)), tag_of(91, tag_of(7))
        angles = [a for a in (*platform, tag_of(18), tag_of(19), tag_of(20, 0)) if a is not None]
        if len(angles) == 6:  # the sensor's are relative to the airframe
            reading |= angles_of(rotation(*angles[:3]) @ rotation(*angles[3:]))
        return reading


def read_klv(path: Path) -> Log:
    """Read a file of bare ST 0601 packets. Times are Unix seconds."""
    klv, timeline, first_s = Klv(), Timeline(), None
    for reading in klv.readings(path.read_bytes()):
        if klv.time_s is not None:
            timeline.add(klv.time_s, reading)
            first_s = first_s or klv.time_s
    if not timeline:
        raise InputError(f"{path}: it holds no MISB ST 0601 packets with a time and a pose")
    return Log(timeline, first_s, [])
