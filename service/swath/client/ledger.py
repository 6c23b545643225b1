"""A client's record of a stream: which frame each answer belongs to, and what to send again.

After a break, the new call gets every unanswered frame. Before them go the last few frames of a
video that were answered, so that its tracks can be joined, and the packets that all these need.
A protobuf message that is appended to another overrides its fields, so the bytes stay as they are.
"""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count

from swath.client.continuity import Continuity
from swath.errors import InputError, ServerError, TooLargeError
from swath.frames import Answer, Frame, Options, Packet
from swath.imaging.decode import named
from swath.results import Result
from swath.rpc import wire
from swath.v1 import swath_pb2 as pb

MOST_UNANSWERED = 44
"""Packets are small, so gRPC's own buffers would hide seconds of backlog. A decoder holds 32."""
_REPLAYED = 5
_MOST_KEPT_BYTES = 64 << 20
"""Of packets that were answered. A video may have no keyframe after its first."""
_KEEP = pb.StreamRequest(keep=True).SerializeToString()
_DECODE_ONLY = pb.StreamRequest(frame={"packet": {"decode_only": True}}).SerializeToString()


@dataclass
class _Sent:
    frame: Frame
    content: bytes
    refusal: InputError | None


class Ledger:
    """`add` may be called from another thread than the rest."""

    def __init__(self, options: Options, live: bool, max_message_bytes: int) -> None:
        self._options, self._max_message_bytes = options, max_message_bytes
        self._mode = pb.STREAM_MODE_LIVE if live else pb.STREAM_MODE_LOSSLESS
        self._numbers, self._lock, self._continuity = count(), threading.Lock(), Continuity()
        self._unanswered: dict[int, _Sent] = {}
        self._recent: dict[int, tuple[bytes, Result]] = {}
        self._packets: deque[tuple[int, bytes]] = deque()
        self._keyframes, self._packet_bytes = deque[int](), 0
        self._source_error: Exception | None = None
        self.outbox: deque[bytes] | None = None
        """What the present call has yet to send."""
        self.is_complete = False
        """The source has ended."""

    @property
    def is_settled(self) -> bool:
        return self.is_complete and not self._unanswered

    @contextmanager
    def guarding_source(self) -> Iterator[None]:
        """Keep the source's error for `close`. gRPC would hide it and cancel the frames in work."""
        try:
            yield
        except Exception as error:
            self._source_error, self.is_complete = error, True

    def _packed(self, frame: Frame, number: int) -> _Sent:
        head = pb.StreamRequest(mode=self._mode, frame={"id": number}).SerializeToString()
        try:
            content = wire.pack_request(frame, self._options, head)
            if len(content) + len(_DECODE_ONLY) > self._max_message_bytes:
                raise TooLargeError(
                    f"the image takes {len(content):,} bytes, and the server reads at most "
                    f"{self._max_message_bytes:,}; start it with a larger --max-message-mb"
                )
        except InputError as error:
            return _Sent(frame, head, error)  # an empty frame keeps its place in line
        return _Sent(frame, content, None)

    def add(self, frame: Frame | None) -> None:
        """Put the source's next frame in the outbox. None is its end."""
        if frame is None:
            self.is_complete = True
            return
        sent = self._packed(frame, number := next(self._numbers))
        with self._lock:
            self._unanswered[number] = sent
            if isinstance(packet := frame.image, Packet) and not sent.refusal:
                self._packets.append((number, sent.content))
                self._packet_bytes += len(sent.content)
                self._keyframes.extend([number] * (packet.keyframe or packet.first))
            if self.outbox is not None:
                self.outbox.append(sent.content)

    def open(self) -> deque[bytes]:
        """Return the outbox of a new call."""
        with self._lock:
            if self.outbox is not None:
                self._continuity.restart()
            again = {number: content + _DECODE_ONLY for number, content in self._packets}
            again |= {number: content + _KEEP for number, (content, _) in self._recent.items()}
            again |= {number: sent.content for number, sent in self._unanswered.items()}
            self.outbox = deque(again[number] for number in sorted(again))
            return self.outbox

    def _forget_packets(self) -> None:
        """Keep two keyframes before the oldest frame needed, which may refer back past one."""
        oldest = min((*self._recent, *self._unanswered), default=self._packets[-1][0])
        while len(self._keyframes) > 2 and self._keyframes[2] <= oldest:
            self._keyframes.popleft()
        start = self._keyframes[0] if self._keyframes else 0
        while self._packets and (
            self._packets[0][0] < start or self._packet_bytes > _MOST_KEPT_BYTES
        ):
            self._packet_bytes -= len(self._packets.popleft()[1])

    def answer(self, content: bytes) -> Answer | None:
        """Return the answer that a response holds, unless its frame has had one."""
        response = pb.StreamResponse.FromString(content)
        has_result = response.HasField("result")
        result = wire.unpack_result(response.result, streamed=True) if has_result else None
        with self._lock:
            if (sent := self._unanswered.pop(response.id, None)) is None:
                if result and response.id in self._recent:
                    self._continuity.join(self._recent[response.id][1], result)
                return None
            is_video = sent.frame.capture_time_s is not None
            result = result and self._continuity.follow(result, is_video=is_video)
            if result and is_video:
                self._recent[response.id] = sent.content, result
                if len(self._recent) > _REPLAYED:
                    del self._recent[next(iter(self._recent))]
            if self._packets:
                self._forget_packets()
        if result or (not sent.refusal and response.HasField("dropped")):
            return Answer(sent.frame, result)
        error = sent.refusal or wire.error_of(response.error.code, response.error.message)
        return Answer(sent.frame, error=named(error, sent.frame.image))

    def close(self) -> None:
        """Raise whatever kept the stream from being complete."""
        if self._source_error:
            raise self._source_error
        if not self.is_settled:
            raise ServerError(
                f"the server ended the stream with {len(self._unanswered)} frames unanswered"
            )
