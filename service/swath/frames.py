"""What goes into a stream and what comes out, and the options of a request."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypedDict

from swath.errors import InputError, SwathError
from swath.imaging.decode import Image, Picture
from swath.pose import Pose, checked_number
from swath.results import Result

CODECS = ("h264", "hevc")


@dataclass(eq=False)
class Packet:
    """One compressed picture of a video. A stream takes them in the order of decoding."""

    codec: str
    data: bytes = field(repr=False)
    extradata: bytes = b""
    """The container's parameter sets, where they are not in the packets."""
    rotation_deg: int = 0
    first: bool = False
    """It starts a video, or a new connection to one."""
    wanted: bool = True
    """If not, it is only decoded, for the sake of later pictures, and gets no answer."""
    picture: Picture | None = None
    """Set by a sender that also decodes."""
    keyframe: bool = False
    """Decoding can start here, which a client needs to know when it has to connect again."""


@dataclass(frozen=True, eq=False)
class Frame:
    """One image of a stream."""

    image: Image | Packet = field(repr=False)
    pose: Pose | None = None
    id: str | int | None = None
    """The caller's own name or number for it."""
    capture_time_s: float | None = None
    """Frames that have it are tracked as a video; the others are taken as photos."""

    @property
    def is_wanted(self) -> bool:
        return not isinstance(self.image, Packet) or self.image.wanted

    @property
    def still(self) -> Image:
        """Its image, where that does not take a video's other packets to decode."""
        if not isinstance(self.image, Packet):
            return self.image
        if self.image.picture is None:
            raise InputError("a video packet has no picture of its own; send it in a stream")
        return self.image.picture


@dataclass(frozen=True, eq=False)
class Answer:
    """The one answer to a frame: a result, an error, or neither if a live stream dropped it."""

    frame: Frame
    result: Result | None = None
    error: SwathError | None = None

    @property
    def dropped(self) -> bool:
        return self.result is None and self.error is None


class Keywords(TypedDict, total=False):
    """`Options`, as the keyword arguments of a call."""

    min_score: float | None
    gsd_m: float | None
    classes: Sequence[str]
    ignore_tags: bool


@dataclass(frozen=True)
class Options:
    """Overrides of the model's card."""

    min_score: float | None = None
    gsd_m: float | None = None
    classes: Sequence[str] = ()
    """Report only these. Large ones alone may be planned coarser."""
    ignore_tags: bool = False
    """Do not complete the pose from a photo's own EXIF and XMP."""

    def __post_init__(self) -> None:
        names = [self.classes] if isinstance(self.classes, str) else self.classes
        object.__setattr__(self, "classes", tuple(map(str, names)))
        if self.min_score is not None:
            checked_number("min_score", self.min_score, 0, 1)
        if self.gsd_m is not None:
            checked_number("gsd_m", self.gsd_m, 0.001, 100)
