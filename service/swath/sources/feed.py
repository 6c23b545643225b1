"""A live feed: RTSP, MPEG-TS over UDP, or a camera. It reconnects, and never falls behind."""

import logging
import re
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import av

from swath.errors import InputError
from swath.frames import CODECS, Frame, Packet
from swath.imaging.packets import decoded
from swath.pose import Pose
from swath.sources.demux import head_of, packet_of, size_of, video_stream, whole_pictures
from swath.sources.embedded import Embedded
from swath.sources.names import shown_name
from swath.sources.selection import Selection
from swath.telemetry.listener import ADDRESS, Listener
from swath.telemetry.timeline import STALE_S, Timeline, pose_at

_SCHEMES = {"rtsp": "rtsp,tcp", "rtsps": "rtsps,tls,tcp", "udp": "udp"}
_CAMERA_FORMATS = {"linux": "v4l2", "darwin": "avfoundation", "win32": "dshow"}
_SILENCE_S, _RETRY_S = 4.0, 0.5
_MOST_BEHIND_S, _MOST_QUEUED = 0.5, 1000
_log = logging.getLogger(__name__)


def _arguments(address: str) -> dict[str, Any]:
    if camera := re.fullmatch(r"camera:(.+)|(/dev/video\d+)", address):
        name = camera[1] or camera[2]
        name = f"/dev/video{name}" if name.isdecimal() and sys.platform == "linux" else name
        name = f"video={name}" if sys.platform == "win32" else name
        return {"file": name, "format": _CAMERA_FORMATS.get(sys.platform)}
    scheme, _, rest = address.partition("://")
    if (scheme := scheme.lower()) not in _SCHEMES:
        raise InputError(f"{shown_name(address)}: a feed is rtsp://, rtsps://, udp:// or camera:0")
    options = {"protocol_whitelist": _SCHEMES[scheme], "analyzeduration": "500000"}
    options |= {"rtsp_transport": "tcp", "overrun_nonfatal": "1", "buffer_size": "8000000"}
    return {
        "file": f"{scheme}://{rest}",
        "options": options,
        "format": "mpegts" if scheme == "udp" else None,
    }


class Feed:
    """Iterate it for frames, until `close` or the selection's end. Times count from the first.

    A frame's pose is `pose`, completed by KLV in the feed, and then by the MAVLink addresses in
    `telemetry`. `telemetry_start_s` is added to a frame's time to find its telemetry.
    """

    live, frame_count, rate = True, None, 30.0
    inputs: Sequence[Path] = ()

    def __init__(
        self,
        address: str,
        pose: Pose | None = None,
        telemetry: Sequence[str] = (),
        telemetry_start_s: float | None = None,
        selection: Selection | None = None,
    ) -> None:
        self.name, self._arguments = shown_name(address), _arguments(address)
        self._pose, self._selection = pose or Pose(), selection or Selection()
        if files := [each for each in telemetry if not ADDRESS.fullmatch(str(each))]:
            raise InputError(
                f"{shown_name(str(files[0]))}: a feed's telemetry is live, as in udp://127.0.0.1:14550"
            )
        self._listeners = [Listener(each) for each in telemetry]
        for listener in self._listeners:
            listener.timeline.offset_s = telemetry_start_s or 0
        self._timelines = [Timeline(), *(listener.timeline for listener in self._listeners)]
        self.started_s: float | None = None
        """The first frame's arrival, by `time.monotonic`."""
        self.skipped = 0
        """Frames passed over, up to a keyframe, because even decoding had fallen behind."""
        self._count, self._opened_s = 0, time.monotonic()
        self._closed, self._changed = threading.Event(), threading.Condition()
        self._queue: deque[tuple[float, Frame]] = deque()
        self._failure: Exception | None = None
        self._reader = threading.Thread(target=self._read, name="swath-feed", daemon=True)

    def _packets(self, container: Any, stream: Any) -> Iterator[tuple[Frame, bool]]:
        """Yield frames from the first keyframe on, and whether each is one."""
        embedded = Embedded(container, size_of(stream))
        zero_s: float | None = None
        first = True
        for packet in whole_pictures(container.demux([stream, *embedded.streams]), stream):
            now_s = time.monotonic()
            if self._closed.is_set():
                return
            if packet.stream.index != stream.index:
                for reading in embedded.readings(packet):
                    self._timelines[0].add(now_s, reading)
                self._timelines[0].forget(now_s - 2 * STALE_S)
            elif packet.is_keyframe or not first:
                # The sender's clock is smoother than arrivals. The quickest packet sets its zero.
                sent_s = now_s if packet.pts is None else float(packet.pts * packet.time_base)
                if zero_s is None or not 0 <= now_s - sent_s - zero_s < STALE_S:
                    zero_s = now_s - sent_s
                self.started_s = self.started_s or now_s
                time_s = round(zero_s + sent_s - self.started_s, 4)
                if self._selection.is_past(now_s - self.started_s):
                    self._closed.set()
                    return
                own, first = packet_of(packet, first=first), False
                own.wanted, self._count = (
                    self._selection.wants(now_s - self.started_s),
                    self._count + 1,
                )
                pose = self._pose.over(pose_at(self._timelines, now_s))
                yield Frame(own, pose, self._count - 1, time_s), packet.is_keyframe

    def _offer(self, frame: Frame, is_keyframe: bool) -> None:
        """If the consumer is behind, start it again from this keyframe."""
        with self._changed:
            now_s, queue = time.monotonic(), self._queue
            if is_keyframe and queue and now_s - queue[0][0] > _MOST_BEHIND_S:
                self.skipped += len(queue)
                queue.clear()
                if isinstance(frame.image, Packet):
                    frame.image.first = True
            queue.append((now_s, frame))
            self._changed.notify_all()
            self._changed.wait_for(lambda: len(queue) < _MOST_QUEUED or self._closed.is_set())

    def _connect(self) -> None:
        with av.open(**self._arguments, timeout=_SILENCE_S) as container:
            stream = video_stream(container, self.name)
            self.rate = float(stream.guessed_rate or stream.average_rate or self.rate)
            packets, context = self._packets(container, stream), stream.codec_context
            if self._count:
                _log.info("%s: connected again", self.name)
            if context.codec.canonical_name in CODECS:
                for frame, is_keyframe in packets:
                    self._offer(frame, is_keyframe)
            else:
                for frame in decoded((pair[0] for pair in packets), at_once=True, context=context):
                    self._offer(frame, True)

    def _read(self) -> None:
        noticed_at = None
        try:
            while not self._closed.is_set():
                try:
                    self._connect()
                    reason = "it ended"
                except av.FFmpegError as error:  # its own text holds the address, and any password
                    reason = "no data" if isinstance(error, av.ExitError) else str(error.strerror)
                if not self._count and self._arguments["format"] != "mpegts":
                    raise InputError(f"{self.name}: cannot open it: {reason}")
                if noticed_at != self._count and not self._closed.is_set():
                    _log.info("%s: %s; trying again", self.name, reason)
                    noticed_at = self._count
                self._closed.wait(_RETRY_S)
                if self._selection.is_past(time.monotonic() - (self.started_s or self._opened_s)):
                    break
        except Exception as error:
            self._failure = error
        self._stop()

    def __iter__(self) -> Iterator[Frame]:
        self._reader.start()
        with closing(self):
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self._queue or self._closed.is_set())
                    if not self._queue:
                        break
                    frame = self._queue.popleft()[1]
                    self._changed.notify_all()
                yield frame
        if self._failure:
            raise self._failure

    def describe(self, frame: Frame | None) -> dict[str, Any]:
        head = head_of(self.name, frame)
        if frame and frame.capture_time_s is not None and self.started_s:
            head["delay_ms"] = round(
                (time.monotonic() - self.started_s - frame.capture_time_s) * 1000, 1
            )
        return head

    def _stop(self) -> None:
        with self._changed:
            self._closed.set()
            self._changed.notify_all()

    def close(self) -> None:
        self._stop()
        for listener in self._listeners:
            listener.close()
        if self._reader.is_alive():
            self._reader.join(_SILENCE_S + 1)
