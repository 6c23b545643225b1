"""What each simulated drone sends, over and over. It is packed once, before the clock starts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import simplejpeg

from swath.demo.flight import render_flight
from swath.errors import InputError
from swath.frames import Frame, Options
from swath.imaging.decode import SUFFIXES, encoded, named, open_image, read_pixels
from swath.pose import FOR_A_PLAN, Pose
from swath.rpc import wire
from swath.sources.files import Photos

_MIX = {(30, -30): 4, (30, -90): 3, (60, -30): 4, (60, -90): 4, (100, -30): 2, (100, -90): 3}
_IN_ORDER = [
    Pose(altitude_m=a, pitch_deg=p, hfov_deg=74) for a, p in _MIX for _ in range(_MIX[a, p])
]
CODRONE_POSES = [_IN_ORDER[number * 7 % 20] for number in range(20)]
"""Twenty poses in the shares of CODrone's 10,004 frames, dealt so that any few are a fair mix."""
_MOST_BYTES, _MOST_PHOTOS, _VIDEO_S = 256 << 20, 100, 10.0


class Shot(NamedTuple):
    content: bytes
    time_s: float | None
    """Its capture time within the loop, if it is tracked."""
    is_wanted: bool


@dataclass(frozen=True)
class Workload:
    shots: Sequence[Shot]
    interval_s: float
    description: str
    is_video: bool = False
    """Its packets depend on each other, so it is sent from its start, and only in a stream."""


def packed(frames: Iterable[Frame]) -> list[Shot]:
    shots, size = [], 0
    for frame in frames:
        shots.append(
            Shot(wire.pack_request(frame, Options()), frame.capture_time_s, frame.is_wanted)
        )
        if (size := size + len(shots[-1].content)) > _MOST_BYTES:
            break
    return shots


def rendered_frames(poses: Sequence[Pose]) -> list[tuple[bytes, Pose]]:
    """Return a 4K JPEG of the demo's town from each pose."""
    views = ((pose, read_pixels(next(render_flight(pose)).still)) for pose in dict.fromkeys(poses))
    jpegs = {pose: simplejpeg.encode_jpeg(pixels, 92, "RGB", "420") for pose, pixels in views}
    return [(jpegs[pose], pose) for pose in poses]


def _photos(inputs: Sequence[str], poses: Sequence[Pose], interval_s: float) -> Workload:
    contents, are_tagged = [], True
    for path in Photos(inputs).inputs[:_MOST_PHOTOS]:
        try:
            contents.append(encoded(path))
            are_tagged &= open_image(contents[-1]).pose.known().keys() >= set(FOR_A_PLAN)
        except InputError as error:
            raise named(error, path) from error
        if sum(map(len, contents)) > _MOST_BYTES:
            break
    whose = "the poses given" if poses else "their own poses" if are_tagged else "CODrone's poses"
    poses = poses or ([Pose()] if are_tagged else CODRONE_POSES)
    pairs = islice(zip(cycle(contents), cycle(poses)), max(len(contents), len(poses)))
    shots = packed(Frame(*pair) for pair in pairs)
    return Workload(shots, interval_s, f"{min(len(contents), len(shots))} photos at {whose}")


def _video(path: str, poses: Sequence[Pose], fps: float) -> Workload:
    from swath.sources.selection import Selection
    from swath.sources.video import Video

    video = Video(path, selection=Selection(fps, 0, _VIDEO_S))
    frames = zip(video, cycle(poses or [Pose()]))
    shots = packed(replace(frame, pose=pose.over(frame.pose or Pose())) for frame, pose in frames)
    span_s = max(shot.time_s or 0 for shot in shots) + 1 / min(fps, video.rate)
    text = f"the first {span_s:.0f} s of {video.name}"
    return Workload(shots, span_s / len(shots), text, is_video=True)


def prepare(inputs: Sequence[str], poses: Sequence[Pose], fps: float) -> Workload:
    """`inputs` are photos and folders of them, or one video, or nothing for rendered frames."""
    if not inputs:
        pairs = enumerate(rendered_frames(poses or CODRONE_POSES))
        shots = packed(Frame(*pair, capture_time_s=number / fps) for number, pair in pairs)
        whose = "the poses given" if poses else "CODrone's poses"
        return Workload(shots, 1 / fps, f"rendered 4K JPEG frames at {whose}")
    first = Path(inputs[0])
    if len(inputs) == 1 and first.is_file() and first.suffix.lower() not in SUFFIXES:
        return _video(inputs[0], poses, fps)
    return _photos(inputs, poses, 1 / fps)
