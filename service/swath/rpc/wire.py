"""swath's types and errors to and from the messages of `swath.v1`."""

from dataclasses import asdict
from typing import Any

import grpc
import numpy as np

from swath.errors import InputError, LateError, ServerError, SwathError, TooLargeError
from swath.frames import CODECS, Frame, Options, Packet
from swath.geometry.ground import GROUND_FIELDS
from swath.imaging.decode import Image, Picture, encoded, to_rgb
from swath.planning.plan import Plan, Tile
from swath.pose import Estimate, Pose
from swath.results import STAGES, Detections, Result, Types
from swath.v1 import swath_pb2 as pb

SERVICE_NAME = pb.DESCRIPTOR.services_by_name["Swath"].full_name
TOO_MANY_CALLS = "the server has as many calls open as --max-calls allows"
KEEPALIVE = {
    "grpc.keepalive_time_ms": 20_000,
    "grpc.keepalive_timeout_ms": 40_000,  # on a slow uplink, a ping waits behind a frame
    "grpc.http2.max_pings_without_data": 0,
}
"""Each end notices within a minute that the other has gone without a word."""
_LONGEST_MESSAGE = 600
"""An error may quote a request, and gRPC refuses a status of over 8 KiB."""
_CODES: dict[type[SwathError], grpc.StatusCode] = {
    LateError: grpc.StatusCode.DEADLINE_EXCEEDED,
    TooLargeError: grpc.StatusCode.RESOURCE_EXHAUSTED,
    InputError: grpc.StatusCode.INVALID_ARGUMENT,
}
_EDGES = ("left", "top", "right", "bottom")
_PACKET_FIELDS = ("codec", "data", "extradata", "rotation_deg", "first")
_IMAGE_PATHS = {
    False: (pb.StreamRequest.FRAME_FIELD_NUMBER, pb.Frame.ENCODED_FIELD_NUMBER),
    True: (
        pb.StreamRequest.FRAME_FIELD_NUMBER,
        pb.Frame.RAW_FIELD_NUMBER,
        pb.RawImage.DATA_FIELD_NUMBER,
    ),
}
"""By whether it is raw."""
_TILE_FIELDS = ("scale", "width", "height", "sky", "min_length_px", "sheet", "x", "y")


def status_of(error: Exception) -> grpc.StatusCode:
    codes = (code for kind, code in _CODES.items() if isinstance(error, kind))
    return next(codes, grpc.StatusCode.INTERNAL)


def message_of(error: Exception) -> str:
    return str(error)[:_LONGEST_MESSAGE]


def error_of(code: int, message: str) -> SwathError:
    kinds = (kind for kind, status in _CODES.items() if status.value[0] == code)
    return next(kinds, ServerError)(message)


def _present(message: pb.Pose | pb.Options | pb.Estimate) -> dict[str, Any]:
    return {field.name: value for field, value in message.ListFields()}


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _opening(size: int, *path: int) -> bytes:
    """Return what stands before `size` bytes, for them to be the field at this path of numbers."""
    opening = b""
    for number in reversed(path):
        opening = bytes([number << 3 | 2]) + _varint(size + len(opening)) + opening
    return opening


def pack_request(frame: Frame, options: Options, head: bytes = b"") -> bytes:
    """Return a `DetectRequest`, which is a `StreamRequest` too. `head` holds further fields.

    The image is appended, which a reader merges in. Through protobuf it would be copied thrice.
    """
    request = pb.StreamRequest(options=pb.Options(**asdict(options)))
    own, content = request.frame, memoryview(b"")
    if isinstance(image := frame.image, Packet):
        fields = {name: getattr(image, name) for name in _PACKET_FIELDS}
        own.packet.MergeFrom(pb.VideoPacket(**fields, decode_only=not image.wanted))
    elif isinstance(image, np.ndarray | Picture):
        pixels = (
            np.ascontiguousarray(image.decode()) if isinstance(image, Picture) else to_rgb(image)
        )
        own.raw.height, own.raw.width, own.raw.channels = pixels.shape
        content = pixels.data
    else:
        own.encoded, content = b"", memoryview(encoded(image))
    if frame.pose:
        own.pose.MergeFrom(pb.Pose(**frame.pose.known()))
    if frame.capture_time_s is not None:
        own.capture_time_s = frame.capture_time_s
    opening = (
        _opening(content.nbytes, *_IMAGE_PATHS[own.HasField("raw")]) if content.nbytes else b""
    )
    return b"".join([head, request.SerializeToString(), opening, content])


def without_image(request: pb.StreamRequest) -> pb.StreamRequest:
    """Return a packet's request anew, since clearing a field frees none of a message's memory."""
    frame = pb.Frame(pose=request.frame.pose, packet=pb.VideoPacket())
    return pb.StreamRequest(frame=frame, options=request.options)


def unpack_packet(packet: pb.VideoPacket) -> Packet:
    return Packet(**{name: getattr(packet, name) for name in _PACKET_FIELDS})


def unpack_frame(
    request: pb.DetectRequest | pb.StreamRequest, picture: Picture | None = None
) -> tuple[Image, Pose, Options]:
    """`picture` is what a packet was decoded to."""
    frame = request.frame
    pose, options = Pose(**_present(frame.pose)), Options(**_present(request.options))
    if frame.HasField("packet"):
        if picture is None:
            raise InputError(f"video packets go in a stream, as one of {', '.join(CODECS)}")
        return picture, pose, options
    if frame.HasField("encoded"):
        return frame.encoded, pose, options
    if not frame.HasField("raw"):
        raise InputError("the frame has no image")
    data, shape = frame.raw.data, (frame.raw.height, frame.raw.width, frame.raw.channels)
    if not data or len(data) != shape[0] * shape[1] * shape[2]:
        raise InputError(
            f"{len(data)} bytes are no raw image of height, width and channels {shape}"
        )
    return np.frombuffer(data, np.uint8).reshape(shape), pose, options


def _pack_types(types: Types) -> pb.Types:
    ids, scores = types.ids.tolist(), types.scores.tolist()
    return pb.Types(ids=ids, scores=scores, names=types.names, levels=types.levels)


def _unpack_types(types: pb.Types) -> Types:
    ids, scores = np.array(types.ids, np.int32), np.array(types.scores, np.float32)
    return Types(ids, scores, tuple(types.names), tuple(types.levels))


def pack_result(result: Result) -> pb.Result:
    found = result.detections
    tiles = [
        dict(zip(_EDGES, tile.rect, strict=True)) | {n: getattr(tile, n) for n in _TILE_FIELDS}
        for tile in result.plan.tiles
    ]
    return pb.Result(
        width=result.width,
        height=result.height,
        pose=pb.Pose(**result.pose.known()),
        plan=pb.Plan(tiles=tiles, reason=result.plan.reason),
        detections=pb.Detections(
            boxes=found.boxes.ravel().tolist(),
            scores=found.scores.tolist(),
            class_ids=found.class_ids.tolist(),
            class_names=found.class_names,
            ground=found.ground.ravel().tolist(),
            types=_pack_types(found.types) if found.types else None,
            track_ids=None if found.track_ids is None else found.track_ids.tolist(),
        ),
        footprint=None if result.footprint is None else result.footprint.ravel().tolist(),
        estimate=result.estimate.known() if result.estimate else None,
        counts=result.counts,
        times_ms=result.times_ms,
        warnings=result.warnings,
    )


def unpack_result(message: pb.Result, *, streamed: bool = False) -> Result:
    found = message.detections
    tiles = tuple(
        Tile(
            (t.left, t.top, t.right, t.bottom), **{name: getattr(t, name) for name in _TILE_FIELDS}
        )
        for t in message.plan.tiles
    )
    detections = Detections(
        np.array(found.boxes, np.float32).reshape(-1, 5),
        np.array(found.scores, np.float32),
        np.array(found.class_ids, np.int32),
        tuple(found.class_names),
        np.array(found.ground, np.float64).reshape(-1, len(GROUND_FIELDS)),
        _unpack_types(found.types) if found.HasField("types") else None,
        np.array(found.track_ids, np.int64) if streamed else None,
    )
    return Result(
        message.width,
        message.height,
        Pose(**_present(message.pose)),
        Plan(tiles, message.plan.reason or None),
        detections,
        {stage: message.times_ms[stage] for stage in (*STAGES, "total")},
        tuple(message.warnings),
        np.array(message.footprint).reshape(-1, 2) if message.footprint else None,
        Estimate(**_present(message.estimate)) if message.HasField("estimate") else None,
        {n: message.counts[n] for n in found.class_names if n in message.counts}
        if streamed
        else None,
    )
