"""Clients of a swath server. They return the same types as `Detector`."""

import threading
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from contextlib import contextmanager

import grpc
from typing_extensions import Unpack

from swath.errors import ServerError, SwathError
from swath.frames import Answer, Frame, Keywords, Options
from swath.imaging.decode import Image, named
from swath.model.card import Card
from swath.pose import Pose
from swath.results import Result
from swath.rpc import wire
from swath.rpc.address import DEFAULT_ADDRESS, split_address
from swath.rpc.ledger import Ledger
from swath.v1 import swath_pb2 as pb
from swath.v1.swath_pb2_grpc import SwathStub

_CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    # Connect to the address given and nowhere else: no proxy, no look-up of a service config.
    ("grpc.enable_http_proxy", 0),
    ("grpc.service_config_disable_resolution", 1),
    # gRPC would otherwise keep a copy of each frame in case it has to send it again.
    ("grpc.enable_retries", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 2000),
]
_MOST_UNANSWERED = 44
"""Packets are small, so gRPC's own buffers would hide seconds of backlog. A decoder holds 32."""


class _Connection:
    def __init__(self, address: str, timeout_s: float | None) -> None:
        split_address(address)
        self.address, self._timeout_s = address, timeout_s

    @contextmanager
    def _plain_errors(self, image: Image | None = None) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            raise named(self._translate(error.code(), error.details() or ""), image) from None
        except SwathError as error:
            if image is None:
                raise
            raise named(error, image) from None

    def _translate(self, code: grpc.StatusCode, details: str) -> SwathError:
        if code in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.UNIMPLEMENTED):
            return ServerError(
                f"no swath server answers at {self.address}; "
                f"start one with `swath serve` ({details})"
            )
        if code == grpc.StatusCode.DEADLINE_EXCEEDED:
            return ServerError(f"{self.address} did not answer within {self._timeout_s} s")
        return wire.error_of(code.value[0], details)


def _detect_request(frame: Frame, options: Options) -> pb.DetectRequest:
    request = pb.DetectRequest()
    wire.pack_frame(frame, options, request)
    return request


class Client(_Connection):
    """A blocking client. `timeout_s` bounds each call other than a stream."""

    def __init__(self, address: str = DEFAULT_ADDRESS, *, timeout_s: float | None = 60) -> None:
        super().__init__(address, timeout_s)
        self._channel = grpc.insecure_channel(address, _CHANNEL_OPTIONS)
        self._stub = SwathStub(self._channel)

    def _model(self) -> pb.Model:
        with self._plain_errors():
            model: pb.Model = self._stub.GetModel(pb.GetModelRequest(), timeout=self._timeout_s)
        return model

    @property
    def backend(self) -> str:
        """What runs the network on the server."""
        return self._model().backend

    def card(self) -> Card:
        return Card.model_validate_json(self._model().card_json)

    def detect(
        self,
        image: Image,
        pose: Pose | None = None,
        **keywords: Unpack[Keywords],
    ) -> Result:
        """As `Detector.detect`. A file is sent as it is, and an array as raw pixels."""
        with self._plain_errors(image):
            request = _detect_request(Frame(image, pose), Options(**keywords))
            return wire.unpack_result(self._stub.Detect(request, timeout=self._timeout_s).result)

    def stream(
        self,
        frames: Iterable[Frame],
        *,
        live: bool = False,
        **keywords: Unpack[Keywords],
    ) -> Iterator[Answer]:
        """As `Detector.stream`. H.264 and H.265 packets travel as they are."""
        ledger = Ledger(Options(**keywords), live, self._model().max_message_bytes)
        room = threading.Semaphore(_MOST_UNANSWERED)

        def requests() -> Iterator[pb.StreamRequest]:
            with ledger.guarding_source():
                for frame in frames:
                    yield ledger.request(frame)
                    room.acquire()

        call = self._stub.Stream(requests())
        try:
            with self._plain_errors():
                for answer in map(ledger.answer, call):
                    room.release()
                    if answer.frame.is_wanted:
                        yield answer
        finally:
            room.release()
            call.cancel()
        ledger.close()

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncClient(_Connection):
    """`Client` for asyncio. Create it inside the event loop that uses it."""

    def __init__(self, address: str = DEFAULT_ADDRESS, *, timeout_s: float | None = 60) -> None:
        super().__init__(address, timeout_s)
        self._channel = grpc.aio.insecure_channel(address, _CHANNEL_OPTIONS)
        self._stub = SwathStub(self._channel)

    async def _model(self) -> pb.Model:
        with self._plain_errors():
            call = self._stub.GetModel(pb.GetModelRequest(), timeout=self._timeout_s)
            model: pb.Model = await call
        return model

    async def card(self) -> Card:
        return Card.model_validate_json((await self._model()).card_json)

    async def detect(
        self,
        image: Image,
        pose: Pose | None = None,
        **keywords: Unpack[Keywords],
    ) -> Result:
        with self._plain_errors(image):
            request = _detect_request(Frame(image, pose), Options(**keywords))
            response = await self._stub.Detect(request, timeout=self._timeout_s)
        return wire.unpack_result(response.result)

    async def stream(
        self,
        frames: Iterable[Frame] | AsyncIterable[Frame],
        *,
        live: bool = False,
        **keywords: Unpack[Keywords],
    ) -> AsyncIterator[Answer]:
        ledger = Ledger(Options(**keywords), live, (await self._model()).max_message_bytes)

        async def requests() -> AsyncIterator[pb.StreamRequest]:
            with ledger.guarding_source():
                if isinstance(frames, AsyncIterable):
                    async for frame in frames:
                        yield ledger.request(frame)
                else:
                    for frame in frames:
                        yield ledger.request(frame)

        call = self._stub.Stream(requests())
        try:
            with self._plain_errors():
                async for response in call:
                    if (answer := ledger.answer(response)).frame.is_wanted:
                        yield answer
        finally:
            call.cancel()
        ledger.close()

    async def close(self) -> None:
        await self._channel.close()

    async def __aenter__(self) -> "AsyncClient":
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()
