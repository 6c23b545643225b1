from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class StreamMode(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    STREAM_MODE_LOSSLESS: _ClassVar[StreamMode]
    STREAM_MODE_LIVE: _ClassVar[StreamMode]
STREAM_MODE_LOSSLESS: StreamMode
STREAM_MODE_LIVE: StreamMode

class DetectRequest(_message.Message):
    __slots__ = ("frame", "options")
    FRAME_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    frame: Frame
    options: Options
    def __init__(self, frame: _Optional[_Union[Frame, _Mapping]] = ..., options: _Optional[_Union[Options, _Mapping]] = ...) -> None: ...

class DetectResponse(_message.Message):
    __slots__ = ("id", "capture_time_s", "result")
    ID_FIELD_NUMBER: _ClassVar[int]
    CAPTURE_TIME_S_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    id: int
    capture_time_s: float
    result: Result
    def __init__(self, id: _Optional[int] = ..., capture_time_s: _Optional[float] = ..., result: _Optional[_Union[Result, _Mapping]] = ...) -> None: ...

class StreamRequest(_message.Message):
    __slots__ = ("frame", "options", "mode", "keep")
    FRAME_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    KEEP_FIELD_NUMBER: _ClassVar[int]
    frame: Frame
    options: Options
    mode: StreamMode
    keep: bool
    def __init__(self, frame: _Optional[_Union[Frame, _Mapping]] = ..., options: _Optional[_Union[Options, _Mapping]] = ..., mode: _Optional[_Union[StreamMode, str]] = ..., keep: _Optional[bool] = ...) -> None: ...

class StreamResponse(_message.Message):
    __slots__ = ("id", "capture_time_s", "result", "dropped", "error")
    ID_FIELD_NUMBER: _ClassVar[int]
    CAPTURE_TIME_S_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    DROPPED_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    id: int
    capture_time_s: float
    result: Result
    dropped: Dropped
    error: Error
    def __init__(self, id: _Optional[int] = ..., capture_time_s: _Optional[float] = ..., result: _Optional[_Union[Result, _Mapping]] = ..., dropped: _Optional[_Union[Dropped, _Mapping]] = ..., error: _Optional[_Union[Error, _Mapping]] = ...) -> None: ...

class Dropped(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Error(_message.Message):
    __slots__ = ("code", "message")
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    code: int
    message: str
    def __init__(self, code: _Optional[int] = ..., message: _Optional[str] = ...) -> None: ...

class Frame(_message.Message):
    __slots__ = ("id", "capture_time_s", "pose", "encoded", "raw", "packet")
    ID_FIELD_NUMBER: _ClassVar[int]
    CAPTURE_TIME_S_FIELD_NUMBER: _ClassVar[int]
    POSE_FIELD_NUMBER: _ClassVar[int]
    ENCODED_FIELD_NUMBER: _ClassVar[int]
    RAW_FIELD_NUMBER: _ClassVar[int]
    PACKET_FIELD_NUMBER: _ClassVar[int]
    id: int
    capture_time_s: float
    pose: Pose
    encoded: bytes
    raw: RawImage
    packet: VideoPacket
    def __init__(self, id: _Optional[int] = ..., capture_time_s: _Optional[float] = ..., pose: _Optional[_Union[Pose, _Mapping]] = ..., encoded: _Optional[bytes] = ..., raw: _Optional[_Union[RawImage, _Mapping]] = ..., packet: _Optional[_Union[VideoPacket, _Mapping]] = ...) -> None: ...

class VideoPacket(_message.Message):
    __slots__ = ("codec", "data", "extradata", "first", "rotation_deg", "decode_only")
    CODEC_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    EXTRADATA_FIELD_NUMBER: _ClassVar[int]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    ROTATION_DEG_FIELD_NUMBER: _ClassVar[int]
    DECODE_ONLY_FIELD_NUMBER: _ClassVar[int]
    codec: str
    data: bytes
    extradata: bytes
    first: bool
    rotation_deg: int
    decode_only: bool
    def __init__(self, codec: _Optional[str] = ..., data: _Optional[bytes] = ..., extradata: _Optional[bytes] = ..., first: _Optional[bool] = ..., rotation_deg: _Optional[int] = ..., decode_only: _Optional[bool] = ...) -> None: ...

class RawImage(_message.Message):
    __slots__ = ("width", "height", "channels", "data")
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    width: int
    height: int
    channels: int
    data: bytes
    def __init__(self, width: _Optional[int] = ..., height: _Optional[int] = ..., channels: _Optional[int] = ..., data: _Optional[bytes] = ...) -> None: ...

class Pose(_message.Message):
    __slots__ = ("altitude_m", "pitch_deg", "roll_deg", "yaw_deg", "hfov_deg", "lat", "lon")
    ALTITUDE_M_FIELD_NUMBER: _ClassVar[int]
    PITCH_DEG_FIELD_NUMBER: _ClassVar[int]
    ROLL_DEG_FIELD_NUMBER: _ClassVar[int]
    YAW_DEG_FIELD_NUMBER: _ClassVar[int]
    HFOV_DEG_FIELD_NUMBER: _ClassVar[int]
    LAT_FIELD_NUMBER: _ClassVar[int]
    LON_FIELD_NUMBER: _ClassVar[int]
    altitude_m: float
    pitch_deg: float
    roll_deg: float
    yaw_deg: float
    hfov_deg: float
    lat: float
    lon: float
    def __init__(self, altitude_m: _Optional[float] = ..., pitch_deg: _Optional[float] = ..., roll_deg: _Optional[float] = ..., yaw_deg: _Optional[float] = ..., hfov_deg: _Optional[float] = ..., lat: _Optional[float] = ..., lon: _Optional[float] = ...) -> None: ...

class Options(_message.Message):
    __slots__ = ("min_score", "gsd_m", "classes", "ignore_tags")
    MIN_SCORE_FIELD_NUMBER: _ClassVar[int]
    GSD_M_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    IGNORE_TAGS_FIELD_NUMBER: _ClassVar[int]
    min_score: float
    gsd_m: float
    classes: _containers.RepeatedScalarFieldContainer[str]
    ignore_tags: bool
    def __init__(self, min_score: _Optional[float] = ..., gsd_m: _Optional[float] = ..., classes: _Optional[_Iterable[str]] = ..., ignore_tags: _Optional[bool] = ...) -> None: ...

class Result(_message.Message):
    __slots__ = ("width", "height", "pose", "plan", "detections", "times_ms", "warnings", "footprint", "estimate", "counts")
    class TimesMsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class CountsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    POSE_FIELD_NUMBER: _ClassVar[int]
    PLAN_FIELD_NUMBER: _ClassVar[int]
    DETECTIONS_FIELD_NUMBER: _ClassVar[int]
    TIMES_MS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    FOOTPRINT_FIELD_NUMBER: _ClassVar[int]
    ESTIMATE_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    width: int
    height: int
    pose: Pose
    plan: Plan
    detections: Detections
    times_ms: _containers.ScalarMap[str, float]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    footprint: _containers.RepeatedScalarFieldContainer[float]
    estimate: Estimate
    counts: _containers.ScalarMap[str, int]
    def __init__(self, width: _Optional[int] = ..., height: _Optional[int] = ..., pose: _Optional[_Union[Pose, _Mapping]] = ..., plan: _Optional[_Union[Plan, _Mapping]] = ..., detections: _Optional[_Union[Detections, _Mapping]] = ..., times_ms: _Optional[_Mapping[str, float]] = ..., warnings: _Optional[_Iterable[str]] = ..., footprint: _Optional[_Iterable[float]] = ..., estimate: _Optional[_Union[Estimate, _Mapping]] = ..., counts: _Optional[_Mapping[str, int]] = ...) -> None: ...

class Estimate(_message.Message):
    __slots__ = ("altitude_m", "pitch_deg", "hfov_deg", "cars")
    ALTITUDE_M_FIELD_NUMBER: _ClassVar[int]
    PITCH_DEG_FIELD_NUMBER: _ClassVar[int]
    HFOV_DEG_FIELD_NUMBER: _ClassVar[int]
    CARS_FIELD_NUMBER: _ClassVar[int]
    altitude_m: float
    pitch_deg: float
    hfov_deg: float
    cars: int
    def __init__(self, altitude_m: _Optional[float] = ..., pitch_deg: _Optional[float] = ..., hfov_deg: _Optional[float] = ..., cars: _Optional[int] = ...) -> None: ...

class Detections(_message.Message):
    __slots__ = ("boxes", "scores", "class_ids", "class_names", "ground", "types", "track_ids")
    BOXES_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    CLASS_IDS_FIELD_NUMBER: _ClassVar[int]
    CLASS_NAMES_FIELD_NUMBER: _ClassVar[int]
    GROUND_FIELD_NUMBER: _ClassVar[int]
    TYPES_FIELD_NUMBER: _ClassVar[int]
    TRACK_IDS_FIELD_NUMBER: _ClassVar[int]
    boxes: _containers.RepeatedScalarFieldContainer[float]
    scores: _containers.RepeatedScalarFieldContainer[float]
    class_ids: _containers.RepeatedScalarFieldContainer[int]
    class_names: _containers.RepeatedScalarFieldContainer[str]
    ground: _containers.RepeatedScalarFieldContainer[float]
    types: Types
    track_ids: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, boxes: _Optional[_Iterable[float]] = ..., scores: _Optional[_Iterable[float]] = ..., class_ids: _Optional[_Iterable[int]] = ..., class_names: _Optional[_Iterable[str]] = ..., ground: _Optional[_Iterable[float]] = ..., types: _Optional[_Union[Types, _Mapping]] = ..., track_ids: _Optional[_Iterable[int]] = ...) -> None: ...

class Types(_message.Message):
    __slots__ = ("ids", "scores", "names", "levels")
    IDS_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    LEVELS_FIELD_NUMBER: _ClassVar[int]
    ids: _containers.RepeatedScalarFieldContainer[int]
    scores: _containers.RepeatedScalarFieldContainer[float]
    names: _containers.RepeatedScalarFieldContainer[str]
    levels: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, ids: _Optional[_Iterable[int]] = ..., scores: _Optional[_Iterable[float]] = ..., names: _Optional[_Iterable[str]] = ..., levels: _Optional[_Iterable[str]] = ...) -> None: ...

class Plan(_message.Message):
    __slots__ = ("tiles", "reason")
    TILES_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    tiles: _containers.RepeatedCompositeFieldContainer[Tile]
    reason: str
    def __init__(self, tiles: _Optional[_Iterable[_Union[Tile, _Mapping]]] = ..., reason: _Optional[str] = ...) -> None: ...

class Tile(_message.Message):
    __slots__ = ("left", "top", "right", "bottom", "scale", "width", "height", "sky", "min_length_px", "sheet", "x", "y")
    LEFT_FIELD_NUMBER: _ClassVar[int]
    TOP_FIELD_NUMBER: _ClassVar[int]
    RIGHT_FIELD_NUMBER: _ClassVar[int]
    BOTTOM_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    SKY_FIELD_NUMBER: _ClassVar[int]
    MIN_LENGTH_PX_FIELD_NUMBER: _ClassVar[int]
    SHEET_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    left: int
    top: int
    right: int
    bottom: int
    scale: float
    width: int
    height: int
    sky: bool
    min_length_px: float
    sheet: int
    x: int
    y: int
    def __init__(self, left: _Optional[int] = ..., top: _Optional[int] = ..., right: _Optional[int] = ..., bottom: _Optional[int] = ..., scale: _Optional[float] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., sky: _Optional[bool] = ..., min_length_px: _Optional[float] = ..., sheet: _Optional[int] = ..., x: _Optional[int] = ..., y: _Optional[int] = ...) -> None: ...

class GetModelRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Model(_message.Message):
    __slots__ = ("card_json", "backend", "max_message_bytes")
    CARD_JSON_FIELD_NUMBER: _ClassVar[int]
    BACKEND_FIELD_NUMBER: _ClassVar[int]
    MAX_MESSAGE_BYTES_FIELD_NUMBER: _ClassVar[int]
    card_json: str
    backend: str
    max_message_bytes: int
    def __init__(self, card_json: _Optional[str] = ..., backend: _Optional[str] = ..., max_message_bytes: _Optional[int] = ...) -> None: ...

class GetStatusRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Status(_message.Message):
    __slots__ = ("streams_open", "frames_in_flight", "sheets_queued", "frames_waiting", "bytes_held", "frames_done", "sheets_run", "batches_run", "shared_batches")
    STREAMS_OPEN_FIELD_NUMBER: _ClassVar[int]
    FRAMES_IN_FLIGHT_FIELD_NUMBER: _ClassVar[int]
    SHEETS_QUEUED_FIELD_NUMBER: _ClassVar[int]
    FRAMES_WAITING_FIELD_NUMBER: _ClassVar[int]
    BYTES_HELD_FIELD_NUMBER: _ClassVar[int]
    FRAMES_DONE_FIELD_NUMBER: _ClassVar[int]
    SHEETS_RUN_FIELD_NUMBER: _ClassVar[int]
    BATCHES_RUN_FIELD_NUMBER: _ClassVar[int]
    SHARED_BATCHES_FIELD_NUMBER: _ClassVar[int]
    streams_open: int
    frames_in_flight: int
    sheets_queued: int
    frames_waiting: int
    bytes_held: int
    frames_done: int
    sheets_run: int
    batches_run: int
    shared_batches: int
    def __init__(self, streams_open: _Optional[int] = ..., frames_in_flight: _Optional[int] = ..., sheets_queued: _Optional[int] = ..., frames_waiting: _Optional[int] = ..., bytes_held: _Optional[int] = ..., frames_done: _Optional[int] = ..., sheets_run: _Optional[int] = ..., batches_run: _Optional[int] = ..., shared_batches: _Optional[int] = ...) -> None: ...
