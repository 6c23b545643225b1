"""Flight logs as CSV: Airdata's, DJI's flight records, and swath's plain form."""

import re
from pathlib import Path
from typing import NamedTuple

from swath.errors import InputError
from swath.tables import read_table
from swath.telemetry.readings import gimbal
from swath.telemetry.timeline import Timeline

_COLUMNS = {
    "time": ("time_s", "time", "custom.updatetime", "osd.flytime"),
    "lat": ("lat", "latitude", "osd.latitude"),
    "lon": ("lon", "longitude", "osd.longitude"),
    "altitude_m": ("altitude_m", "height_above_takeoff", "ascent", "osd.height"),
    "pitch_deg": ("pitch_deg", "gimbal_pitch", "gimbal.pitch"),
    "roll_deg": ("roll_deg", "gimbal_roll", "gimbal.roll"),
    "yaw_deg": ("yaw_deg", "gimbal_heading", "gimbal.yaw"),
    "hfov_deg": ("hfov_deg",),
    "recording": ("isvideo", "custom.isvideo", "camera.isvideo"),
}
_UNITS = {"feet": 0.3048, "ft": 0.3048, "millisecond": 0.001, "milliseconds": 0.001, "ms": 0.001}
_HEADING = re.compile(r"(.*?)\s*(?:[(\[]\s*(.*?)\s*[)\]])?")
_CLOCK = re.compile(r"(?:(\d\d?):)?(\d\d?):(\d\d(?:[.,]\d+)?) ?([ap]m)?")
_NO_VALUE = ("", "n/a", "na", "#n/a", "nan", "null", "none", "-")
_RECORDING = ("1", "1.0", "1,0", "true", "recording")


class Log(NamedTuple):
    timeline: Timeline
    start_s: float | None
    """The time of its first record; `None` where its times are the video's own."""
    clips: list[tuple[float, float]]
    """When each recording began and ended."""


def _number(text: str) -> float:
    return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))


def _milliseconds(text: str) -> float:
    """They are whole, so a mark before three digits groups thousands."""
    return _number(re.sub(r"[,.\s](?=\d{3}(?!\d))", "", text))


def _seconds(text: str) -> float:
    """Read seconds, or the time of day after a date in any spelling."""
    if not (clock := _CLOCK.search(text)):
        return _number(text)
    hours = int(clock[1] or 0)
    hours = hours % 12 + 12 * (clock[4] == "pm") if clock[4] else hours
    return hours * 3600 + int(clock[2]) * 60 + _number(clock[3])


def _columns(header: list[str]) -> dict[str, tuple[int, float]]:
    """Return each known field's place, and the factor of its unit."""
    headings = {}
    for place, heading in reversed(list(enumerate(header))):
        parts = _HEADING.fullmatch(heading)
        assert parts
        headings[parts[1].replace(" ", "_")] = place, _UNITS.get(parts[2], 1.0)
    return {
        field: found[0]
        for field, names in _COLUMNS.items()
        if (found := [headings[name] for name in names if name in headings])
    }


def _is_header(header: list[str]) -> bool:
    return "time" in (columns := _columns(header)) and len(columns) > 1


def read_flight_log(path: Path) -> Log:
    needs = "a time and a pose, as in time_s,altitude_m,pitch_deg"
    header, rows = read_table(path, _is_header, needs)
    columns = _columns(header)
    recording = columns.pop("recording", None)
    timeline, clips, first_s, was_recording = Timeline(), list[tuple[float, float]](), None, False
    for line, cells in rows:
        values: dict[str, float] = {}
        for field, (place, factor) in columns.items():
            parse = _number if field != "time" else _seconds if factor == 1 else _milliseconds
            try:
                if (text := cells[place].lower()) not in _NO_VALUE:
                    values[field] = parse(text) * factor
            except ValueError as error:
                raise InputError(
                    f"{path}:{line}: {header[place]} is {cells[place]!r}, not a number"
                ) from error
        if not values:
            continue
        if not abs(time_s := values.pop("time", float("nan"))) < 1e12:
            raise InputError(f"{path}:{line}: the row has no time")
        first_s = time_s if first_s is None else first_s
        time_s += 86_400 * (time_s < first_s - 43_200)  # past midnight
        angles = gimbal(*(values.pop(f"{axis}_deg", None) for axis in ("yaw", "pitch", "roll")))
        timeline.add(time_s, {**values, **angles})
        if is_recording := bool(recording and cells[recording[0]].lower() in _RECORDING):
            clips.append((clips.pop()[0] if was_recording else time_s, time_s))
        was_recording = is_recording
    if not timeline:
        raise InputError(f"{path}: it has no rows with a pose")
    is_plain = header[columns["time"][0]].replace(" ", "_") == "time_s"
    return Log(timeline, None if is_plain else first_s, clips)
