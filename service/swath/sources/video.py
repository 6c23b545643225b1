"""The frames of a video file, each with its pose."""

import heapq
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any

import av

from swath.errors import InputError
from swath.frames import CODECS, Frame
from swath.imaging.packets import MOST_HELD, decoded
from swath.pose import Pose
from swath.sources.demux import head_of, packet_of, size_of, video_stream, whole_pictures
from swath.sources.embedded import Embedded
from swath.sources.selection import Selection
from swath.telemetry.align import Clip, aligned
from swath.telemetry.timeline import Timeline, pose_at

_MISSING_S = 0.5
_MOST_WITHHELD = 600
"""Unwanted packets, kept in case a later frame needs them. Past this, they are decoded."""


@dataclass
class _Entry:
    packet: Any
    time_s: float
    number: int | None = None
    wanted: bool = False


class Video:
    """Iterate it for frames whose `id` counts from 0. H.264 and H.265 come as packets.

    A frame's pose is `pose`, completed by subtitles beside the file or telemetry inside it, and
    then by the files in `telemetry`.
    """

    live, skipped = False, 0

    def __init__(
        self,
        path: str | PathLike[str],
        pose: Pose | None = None,
        telemetry: Sequence[str | PathLike[str]] = (),
        telemetry_start_s: float | None = None,
        selection: Selection | None = None,
    ) -> None:
        self.name, self._path = str(path), Path(path)
        self._pose, self._selection = pose or Pose(), selection or Selection()
        with self._open() as container:
            stream = video_stream(container, self.name)
            self.rate = float(stream.average_rate or stream.guessed_rate or 30)
            self.frame_count = (
                stream.frames if stream.frames and self._selection == Selection() else None
            )
            """As the file's header states it, if it does and every frame is wanted."""
            self._zero_s = float((stream.start_time or 0) * stream.time_base)
            self._rotation_deg = 0
            clip = self._clip(container, stream)
        with self._open() as container:
            inside = self._inside(container, clip.size)
        given = [Path(file) for file in telemetry]
        beside = [
            file
            for file in (self._path.with_suffix(suffix) for suffix in (".SRT", ".srt"))
            if file.is_file()
            and file.stat().st_size
            and not any(other.suffix.lower() == ".srt" for other in given)
        ][:1]
        self.inputs = [self._path, *beside, *given]
        subtitles = [file for file in self.inputs[1:] if file.suffix.lower() == ".srt"]
        logs = [file for file in given if file not in subtitles]
        start_s = None if logs else telemetry_start_s
        self._timelines = [*(aligned(file, clip, start_s) for file in subtitles), inside]
        clip = clip._replace(first_pose=pose_at(self._timelines, 0))
        self._timelines += [aligned(file, clip, telemetry_start_s) for file in logs]

    def _open(self) -> Any:
        try:
            # A playlist posing as a video must not make FFmpeg open a connection.
            options = {"protocol_whitelist": "file"}
            return av.open(f"file:{self._path}", options=options)
        except av.FFmpegError as error:
            raise InputError(f"{self.name}: cannot read it as a video: {error.strerror}") from error

    def _clip(self, container: Any, stream: Any) -> Clip:
        size, created_s = size_of(stream), None
        with suppress(av.FFmpegError, StopIteration):
            self._rotation_deg = next(container.decode(stream)).rotation % 360
        with suppress(KeyError, ValueError):
            stamp = container.metadata["creation_time"].replace("Z", "+00:00")
            created_s = datetime.fromisoformat(stamp).timestamp()
        duration_s = container.duration / av.time_base if container.duration else None
        return Clip(size[::-1] if self._rotation_deg % 180 else size, duration_s, created_s)

    def _inside(self, container: Any, size: tuple[int, int]) -> Timeline:
        """A packet with no time of its own takes that of the next picture."""
        embedded, timeline, untimed = Embedded(container, size), Timeline(), deque[Any]()
        if not embedded.streams:
            return timeline
        video = video_stream(container, self.name)
        has_klv = any(stream.type == "data" for stream in embedded.streams)
        with suppress(av.FFmpegError):  # reading the frames reports it
            for packet in container.demux([*embedded.streams, *[video] * has_klv]):
                is_video = packet.stream.index == video.index
                readings = [] if is_video else embedded.readings(packet)
                if packet.pts is None:
                    untimed.extend(readings)
                    continue
                for reading in [untimed.popleft()] if is_video and untimed else readings:
                    timeline.add(float(packet.pts * packet.time_base) - self._zero_s, reading)
        return timeline

    def _entries(self, container: Any, stream: Any) -> Iterator[_Entry]:
        """Yield packets in decoding order, each with its number in the order of showing."""
        queue, unnumbered, count, shown = deque[_Entry](), list[tuple[float, int, _Entry]](), 0, 0
        failure, latest_s = None, 0.0

        def settled(lookahead: int) -> Iterator[_Entry]:
            nonlocal shown
            while len(unnumbered) > lookahead:
                entry = heapq.heappop(unnumbered)[2]
                hidden = entry.packet.is_discard  # cut away by an edit list
                entry.number, shown = shown, shown + (not hidden)
                entry.wanted = not hidden and self._selection.wants(entry.time_s)
            while queue and queue[0].number is not None:
                yield queue.popleft()

        try:
            for packet in whole_pictures(container.demux(stream), stream):
                time_s = count / self.rate
                if packet.pts is not None:
                    time_s = round(float(packet.pts * packet.time_base) - self._zero_s, 6)
                queue.append(entry := _Entry(packet, time_s))
                heapq.heappush(unnumbered, (time_s, count, entry))
                count, latest_s = count + 1, max(latest_s, time_s)
                yield from settled(MOST_HELD)
                if self._selection.is_past(unnumbered[0][0]) and len(unnumbered) == MOST_HELD:
                    break
            else:
                stated_s = float((stream.duration or 0) * stream.time_base)
                if not count or (
                    count < stream.frames and latest_s + 1 / self.rate < stated_s - _MISSING_S
                ):
                    failure = f"the video is cut off after {count} frames"
        except av.FFmpegError as error:
            failure = f"unreadable after {count} frames: {error.strerror}"
        yield from settled(0)
        if failure:
            raise InputError(f"{self.name}: {failure}")

    def _packets(self, container: Any, stream: Any) -> Iterator[Frame]:
        """Start two keyframes before the first wanted frame, which may refer back past one."""
        withheld, keyframe_at, first, any_wanted = list[_Entry](), 0, True, False
        for entry in self._entries(container, stream):
            if first and entry.packet.is_keyframe:
                del withheld[:keyframe_at]
                keyframe_at = len(withheld)
            withheld.append(entry)
            any_wanted |= entry.wanted
            if entry.wanted or len(withheld) > _MOST_WITHHELD:
                for each in withheld:
                    packet = packet_of(each.packet, first=first, rotation_deg=self._rotation_deg)
                    packet.wanted, first = each.wanted, False
                    pose = self._pose.over(pose_at(self._timelines, each.time_s))
                    yield Frame(packet, pose, each.number, each.time_s)
                withheld.clear()
        if not any_wanted:
            raise InputError(f"{self.name}: no frame lies in the range that was asked for")

    def __iter__(self) -> Iterator[Frame]:
        """Yield every wanted frame, then raise `InputError` if the file was damaged or cut off."""
        self._selection = replace(self._selection)
        with self._open() as container:
            stream = video_stream(container, self.name)
            frames, context = self._packets(container, stream), stream.codec_context
            travels = context.codec.canonical_name in CODECS
            yield from frames if travels else decoded(frames, at_once=False, context=context)

    def describe(self, frame: Frame | None) -> dict[str, Any]:
        return head_of(self.name, frame)

    def close(self) -> None:
        """A file is open only while it is iterated."""
