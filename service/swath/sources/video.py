"""The frames of a video file."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from swath.errors import InputError
from swath.frames import Frame
from swath.imaging.decode import check_size, upright
from swath.pose import Pose

_ORIENTATIONS = {90: 8, 180: 3, 270: 6}
"""A video's rotation, anticlockwise, as an EXIF orientation."""
_MISSING_S = 0.5


class Video:
    """An open video file. Frames are upright RGB, and their `id` counts from 0."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            # A playlist posing as a video must not make FFmpeg open a connection.
            self._container = av.open(f"file:{path}", options={"protocol_whitelist": "file"})
        except av.FFmpegError as error:
            raise InputError(f"{path}: cannot read it as a video: {error.strerror}") from error
        streams = [s for s in self._container.streams.video if s.codec_context is not None]
        if not streams:
            self._container.close()
            raise InputError(f"{path}: the file holds no video that can be decoded")
        self._stream = streams[0]
        self._stream.thread_type = "AUTO"
        self.frame_count = self._stream.frames or None
        """As the file's header states it, if it does."""

    def frames(self, pose: Pose) -> Iterator[Frame]:
        """Yield every frame, then raise `InputError` if the file was damaged or cut off."""
        count, time_s = 0, 0.0
        with self._container:
            try:
                check_size(self._stream.width, self._stream.height)
                for frame in self._container.decode(self._stream):
                    pixels = np.asarray(frame.to_ndarray(format="rgb24"), dtype=np.uint8)
                    pixels = upright(pixels, _ORIENTATIONS.get(frame.rotation % 360, 1))
                    yield Frame(pixels, pose, count, frame.time)
                    count, time_s = count + 1, frame.time or 0.0
            except (av.FFmpegError, InputError) as error:
                raise InputError(
                    f"{self._path}: unreadable after {count} frames: {error}"
                ) from error
            stream = self._stream
            stated_s = float((stream.duration or 0) * (stream.time_base or 0))
            step_s = 1 / float(stream.average_rate or 1)
            if not count or (count < stream.frames and time_s + step_s < stated_s - _MISSING_S):
                raise InputError(f"{self._path}: the video is cut off after {count} frames")
