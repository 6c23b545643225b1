"""Opens a telemetry file, and finds where in it a video starts."""

import logging
import math
from pathlib import Path
from typing import NamedTuple

from swath.errors import InputError
from swath.pose import Pose
from swath.telemetry.flight_log import Log, read_flight_log
from swath.telemetry.klv import read_klv
from swath.telemetry.srt import read_srt
from swath.telemetry.timeline import Timeline

_SAME_LENGTH_S, _SAME_PLACE_DEG = 3.0, 0.0003
_log = logging.getLogger(__name__)


class Clip(NamedTuple):
    """What is known of a video before its log is read."""

    size: tuple[int, int]
    duration_s: float | None = None
    created_s: float | None = None
    """Unix time."""
    first_pose: Pose = Pose()


def read_log(path: Path, size: tuple[int, int]) -> Log:
    try:
        match path.suffix.lower():
            case ".srt":
                return Log(Timeline(read_srt(path, size)), None, [])
            case ".csv" | ".tsv" | ".txt":
                return read_flight_log(path)
            case ".klv":
                return read_klv(path)
            case ".tlog":
                from swath.telemetry.mavlink import read_tlog

                return read_tlog(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    raise InputError(f"{path}: a file's telemetry is an .srt, .csv, .tlog or .klv file")


def _starts_elsewhere(clip: Clip, there: Pose) -> bool:
    here = clip.first_pose
    if here.lat is None or here.lon is None or there.lat is None or there.lon is None:
        return False
    east_deg = (here.lon - there.lon) * math.cos(math.radians(here.lat))
    return math.hypot(here.lat - there.lat, east_deg) > _SAME_PLACE_DEG


def _start_s(path: Path, log: Log, first_s: float, clip: Clip) -> float:
    if not log.clips:
        if clip.created_s and log.timeline.at(clip.created_s).known():
            _log.info("%s: placed by the video's creation time; --telemetry-start moves it", path)
            return clip.created_s
        _log.info("%s: taken to start with the video; --telemetry-start moves it", path)
        return first_s
    here = [run for run in log.clips if not _starts_elsewhere(clip, log.timeline.at(run[0]))]
    if len(here) > 1 and (length_s := clip.duration_s):
        here = [run for run in here if abs(run[1] - run[0] - length_s) < _SAME_LENGTH_S]
    if len(here) != 1:
        runs = ", ".join(
            f"{end - start:.0f} s at {start - first_s:.1f}" for start, end in log.clips
        )
        raise InputError(
            f"{path}: cannot tell which of its recordings ({runs}) is this video, by place or "
            "length; give its start with --telemetry-start"
        )
    _log.info("%s: the video is its recording at %.1f s", path, here[0][0] - first_s)
    return here[0][0]


def aligned(path: Path, clip: Clip, start_s: float | None = None) -> Timeline:
    """Return a file's poses by the video's time. `start_s` counts from a log's first record."""
    log = read_log(path, clip.size)
    if start_s is not None:
        log.timeline.offset_s = (log.start_s or 0) + start_s
    elif log.start_s is not None:
        log.timeline.offset_s = _start_s(path, log, log.start_s, clip)
    return log.timeline
