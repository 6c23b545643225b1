"""What files and feeds share: their video stream, and its packets as swath's."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import av

from swath.errors import InputError, TooLargeError
from swath.frames import Frame, Packet
from swath.imaging.packets import MAX_VIDEO_PIXELS


def video_stream(container: Any, name: object) -> Any:
    streams = [s for s in container.streams.video if s.codec_context is not None]
    if not streams:
        raise InputError(f"{name}: it holds no video that can be decoded")
    context = streams[0].codec_context
    if context.width * context.height > MAX_VIDEO_PIXELS:
        raise TooLargeError(f"{name}: it is {context.width}x{context.height}; the limit is 8K")
    return streams[0]


def size_of(stream: Any) -> tuple[int, int]:
    """A feed may not have told it yet; only its shape is needed then."""
    return stream.codec_context.width or 16, stream.codec_context.height or 9


def packet_of(packet: Any, *, first: bool, rotation_deg: int = 0) -> Packet:
    context = packet.stream.codec_context
    extradata = (packet.is_keyframe or first) and context.extradata
    content = context.codec.canonical_name, bytes(packet), extradata or b""
    return Packet(*content, rotation_deg, first=first, keyframe=packet.is_keyframe)


def head_of(name: str, frame: Frame | None) -> dict[str, Any]:
    return {"source": name} | ({"frame": frame.id, "time_s": frame.capture_time_s} if frame else {})


def _is_half(packet: Any) -> bool:
    """Whether it lasts about half a frame, as a field does, but so may one of a varying rate."""
    context = packet.stream.codec_context
    frames = (packet.duration or 0) * float(packet.time_base) * float(context.framerate or 0)
    return bool(context.name == "h264" and 0 < frames < 0.75)


def _are_fields(first: Any, second: Any) -> bool:
    """Ask a decoder: the PyAV that Python 3.10 gets does not tell a stream's field order."""
    trial = av.CodecContext.create("h264", "r")
    trial.extradata = first.stream.codec_context.extradata
    with suppress(av.FFmpegError):
        frames = trial.decode(av.Packet(bytes(first) + bytes(second))) + trial.decode(None)
        return len(frames) == 1 and frames[0].interlaced_frame
    return False


def whole_pictures(packets: Iterable[Any], video: Any) -> Iterator[Any]:
    """Leave out empty packets, and join the two fields of an interlaced picture into one."""
    field, is_interlaced = None, None
    for packet in (packet for packet in packets if packet.size):
        if packet.stream.index != video.index:
            yield packet
            continue
        if field is not None and is_interlaced is None:
            is_interlaced = _are_fields(field, packet)
            yield from () if is_interlaced else [field]
        may_be_field = packet.is_keyframe if is_interlaced is None else is_interlaced
        if not (may_be_field and _is_half(packet)):
            yield packet
            field = None
        elif field is None or (packet.is_keyframe and not field.is_keyframe):
            field = packet
        else:
            whole = av.Packet(bytes(field) + bytes(packet))
            whole.stream, whole.time_base = video, field.time_base
            whole.pts, whole.is_keyframe, field = field.pts, field.is_keyframe, None
            yield whole
    if field is not None and is_interlaced is None:
        yield field
