"""A client's record of a stream: which frame each answer belongs to."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

from swath.errors import InputError, ServerError, TooLargeError
from swath.frames import Answer, Frame, Options
from swath.imaging.decode import named
from swath.rpc import wire
from swath.v1 import swath_pb2 as pb

_ENVELOPE_BYTES = 256
"""More than everything in a request but its image."""


def _check_fits(request: pb.StreamRequest, max_message_bytes: int) -> None:
    frame, raw = request.frame, request.frame.raw
    size = raw.width * raw.height * raw.channels or len(frame.encoded) or len(frame.packet.data)
    if size + _ENVELOPE_BYTES > max_message_bytes:
        raise TooLargeError(
            f"the image takes {size:,} bytes, and the server reads at most {max_message_bytes:,}; "
            "start it with a larger --max-message-mb"
        )


class Ledger:
    """Numbers the frames that go out, and pairs each answer with its frame."""

    def __init__(self, options: Options, live: bool, max_message_bytes: int) -> None:
        self._options = options
        self._mode = pb.STREAM_MODE_LIVE if live else pb.STREAM_MODE_LOSSLESS
        self._max_message_bytes = max_message_bytes
        self._numbers = count()
        self._open: dict[int, tuple[Frame, InputError | None]] = {}
        self._source_error: Exception | None = None

    @contextmanager
    def guarding_source(self) -> Iterator[None]:
        """Keep the source's error for `close`. gRPC would hide it and cancel the frames in work."""
        try:
            yield
        except Exception as error:
            self._source_error = error

    def request(self, frame: Frame) -> pb.StreamRequest:
        request, refusal = pb.StreamRequest(), None
        try:
            wire.pack_frame(frame, self._options, request)
            _check_fits(request, self._max_message_bytes)
        except InputError as error:
            request, refusal = pb.StreamRequest(), error  # an empty frame keeps its place in line
        request.mode, request.frame.id = self._mode, next(self._numbers)
        self._open[request.frame.id] = frame, refusal
        return request

    def answer(self, response: pb.StreamResponse) -> Answer:
        frame, refusal = self._open.pop(response.id)
        if response.HasField("result"):
            return Answer(frame, result=wire.unpack_result(response.result, streamed=True))
        if not refusal and response.HasField("dropped"):
            return Answer(frame)
        error = refusal or wire.error_of(response.error.code, response.error.message)
        return Answer(frame, error=named(error, frame.image))

    def close(self) -> None:
        """Raise whatever kept the stream from being complete."""
        if self._source_error:
            raise self._source_error
        if self._open:
            raise ServerError(
                f"the server ended the stream with {len(self._open)} frames unanswered"
            )
