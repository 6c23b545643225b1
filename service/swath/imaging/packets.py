"""Video packets to pictures, for a source, a detector or a server."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, Generic, TypeVar

import av
import numpy as np

from swath.cores import DECODERS
from swath.errors import InputError
from swath.frames import CODECS, Frame, Packet
from swath.imaging.decode import Picture, Pixels, upright

MAX_VIDEO_PIXELS = 8192 * 4608
MOST_HELD = 32
"""A packet that has given no picture this many packets later never will."""
_ORIENTATIONS = {90: 8, 180: 3, 270: 6}
"""A video's rotation, anticlockwise, as an EXIF orientation."""

Ticket = TypeVar("Ticket")


@dataclass(frozen=True)
class VideoPicture(Picture):
    """It becomes RGB only when it is used, so a dropped frame costs no more than its decoding."""

    frame: av.VideoFrame | None = field(default=None, repr=False)

    def decode(self, reduction: int = 1) -> Pixels:
        if self.frame is None:
            raise InputError(
                "the packet gave no picture: it is damaged, larger than 8K, or before any keyframe"
            )
        pixels = av.video.reformatter.VideoReformatter().reformat(self.frame, format="rgb24")
        return upright(np.asarray(pixels.to_ndarray(), dtype=np.uint8), self.orientation)


_NO_PIXELS = np.empty((0, 0, 3), np.uint8)
_LOST = VideoPicture(32, 32, _NO_PIXELS)


def _picture(frame: av.VideoFrame, rotation_deg: int) -> VideoPicture:
    orientation = _ORIENTATIONS.get(rotation_deg % 360, 1)
    size = (frame.height, frame.width) if orientation >= 5 else (frame.width, frame.height)
    warnings = ("the video is damaged here, so objects may be missed",) * frame.is_corrupt
    return VideoPicture(*size, _NO_PIXELS, orientation, warnings=warnings, frame=frame)


class Decoder(Generic[Ticket]):
    """Returns each packet's ticket once, with its picture, in the order in which they are shown.

    With `at_once` it holds no frames back for its threads. `context` is for other codecs.
    """

    def __init__(self, *, at_once: bool, context: Any = None) -> None:
        self._at_once, self._context, self._is_given = at_once, context, context is not None
        self._held: dict[int, tuple[Ticket, int]] = {}
        self._serials = count()
        if context:
            self._configure(context)

    def _configure(self, context: Any) -> None:
        context.options = {"max_pixels": str(MAX_VIDEO_PIXELS)}
        context.thread_type = "SLICE" if self._at_once else "AUTO"
        context.thread_count = DECODERS

    def _decoded(self, packet: Any) -> Iterator[tuple[Ticket, VideoPicture]]:
        frames = []
        with suppress(av.FFmpegError):  # with threads, the error may be an earlier packet's
            frames = self._context.decode(packet)
        for frame in frames:
            if held := self._held.pop(frame.pts, None):
                yield held[0], _picture(frame, held[1])

    def push(self, packet: Packet, ticket: Ticket) -> list[tuple[Ticket, VideoPicture]]:
        done = []
        if not self._is_given and (packet.first or self._context is None):
            if packet.codec not in CODECS:
                raise InputError(f"a packet's codec is one of {CODECS}, not {packet.codec!r}")
            done, self._context = self.flush(), av.CodecContext.create(packet.codec, "r")
            self._context.extradata = packet.extradata or None
            self._configure(self._context)
        own = av.Packet(packet.data)
        own.pts = serial = next(self._serials)  # the decoder hands it on to the picture
        self._held[serial] = ticket, packet.rotation_deg
        done += self._decoded(own) if packet.data else ()
        if lost := self._held.pop(serial - MOST_HELD, None):
            done.append((lost[0], _LOST))
        return done

    def flush(self) -> list[tuple[Ticket, VideoPicture]]:
        done = list(self._decoded(None)) if self._held else []
        done += [(ticket, _LOST) for ticket, _ in self._held.values()]
        self._held.clear()
        return done


def _wanted(done: list[tuple[Frame, VideoPicture]]) -> Iterator[Frame]:
    return (replace(frame, image=picture) for frame, picture in done if frame.is_wanted)


def decoded(frames: Iterable[Frame], *, at_once: bool, context: Any = None) -> Iterator[Frame]:
    """Replace packets by their pictures, leaving out those that are not wanted."""
    decoder = Decoder[Frame](at_once=at_once, context=context)
    try:
        for frame in frames:
            if isinstance(frame.image, Packet):
                yield from _wanted(decoder.push(frame.image, frame))
            else:
                yield frame
    except Exception:
        yield from _wanted(decoder.flush())
        raise
    yield from _wanted(decoder.flush())


def with_pictures(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Pass frames on, setting each packet's `picture` before a server can have answered it."""
    decoder = Decoder[Packet](at_once=True)
    try:
        for frame in frames:
            if isinstance(frame.image, Packet):
                for packet, picture in decoder.push(frame.image, frame.image):
                    packet.picture = picture
            yield frame
    finally:
        for packet, picture in decoder.flush():
            packet.picture = picture
