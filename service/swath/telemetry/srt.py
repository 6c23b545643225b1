"""DJI's subtitles, in every dialect. Each entry is read on its own, since dialects can mix."""

import re
from collections.abc import Iterator
from pathlib import Path

from swath.errors import InputError
from swath.tables import read_text
from swath.telemetry.readings import Reading, focal_share, gimbal, hfov_deg

_NUMBER = r"[-+]?\d+(?:\.\d+)?"
_FIELD = re.compile(rf"(?<![\w.])([a-z_]+)(?:\s*:\s*|\s+)({_NUMBER})")
_TRIPLE = re.compile(
    rf"(gps|rtk|g\.pry)\s*\(\s*({_NUMBER})\W*?,\s*({_NUMBER})\W*?,\s*({_NUMBER}|n/a)\s*(m?)"
)
_CUE = re.compile(r"^[^\w\n]*(\d{1,6}):(\d\d):(\d\d)(?:[,.](\d+))?\s*-->.*", re.MULTILINE)
_CLOCK = re.compile(r"\d{4}\W\d\d?\W\d\d? +(\d\d?):(\d\d):(\d\d)(?:[,.](\d{3}))?")


def read_entry(text: str, size: tuple[int, int]) -> Reading:
    """Return what one entry tells, for frames of this width and height."""
    text = text.lower()
    fields = dict(_FIELD.findall(text))
    triples = {name: rest for name, *rest in _TRIPLE.findall(text)}

    def first(*names: str) -> float | None:
        return next((float(fields[name]) for name in names if name in fields), None)

    lat, lon = first("latitude"), first("longitude", "longtitude")
    if position := triples.get("gps") or triples.get("rtk"):
        lon, lat = float(position[0]), float(position[1])
        if position[3] or abs(lat) > 90:  # a Matrice has metres in third place, and latitude first
            lat, lon = lon, lat
    angles = first("gb_yaw"), first("gb_pitch"), first("gb_roll")
    if pry := triples.get("g.pry"):
        angles = None if pry[2] == "n/a" else float(pry[2]), float(pry[0]), float(pry[1])
    focal_mm = first("focal_len")
    if focal_mm and "." not in fields["focal_len"]:
        # These dialects count in tenths, and leave the zoom out.
        focal_mm *= max(1, (first("dzoom_ratio") or 0) / 10_000) / 10
    if "pp_target" in text:  # the picture is cut from a wider one, such as a 360 camera's
        focal_mm = None
    return {
        "lat": lat,
        "lon": lon,
        "altitude_m": first("rel_alt", "barometer", "hb", "h"),  # `altitude` can be above the sea
        "hfov_deg": hfov_deg(focal_share(focal_mm, *size)),
        **gimbal(*angles),
    }


def read_srt(path: Path, size: tuple[int, int]) -> Iterator[tuple[float, Reading]]:
    """Yield each entry at its cue's start; with no cues, by the clock that it prints."""
    text = read_text(path)
    cued = _CUE.search(text)
    marks = list((_CUE if cued else _CLOCK).finditer(text))
    if not marks:
        raise InputError(f"{path}: it holds no subtitles")
    start_s = 0.0 if cued else _seconds(marks[0])
    for mark, end in zip(marks, [*(m.start() for m in marks[1:]), len(text)], strict=True):
        yield (_seconds(mark) - start_s) % 86_400, read_entry(text[mark.end() : end], size)


def _seconds(mark: re.Match[str]) -> float:
    return int(mark[1]) * 3600 + int(mark[2]) * 60 + float(f"{mark[3]}.{mark[4] or 0}")
