"""The client for asyncio."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Iterable
from typing import Any

import grpc
from typing_extensions import Unpack

from swath.client.connection import Connection
from swath.client.ledger import MOST_UNANSWERED, Ledger
from swath.frames import Answer, Frame, Keywords, Options
from swath.imaging.decode import Image
from swath.model.card import Card
from swath.pose import Pose
from swath.results import Result
from swath.rpc import wire
from swath.v1 import swath_pb2 as pb


async def _each(frames: Iterable[Frame]) -> AsyncIterator[Frame]:
    for frame in frames:
        yield frame


class AsyncClient(Connection):
    """As `Client`. Create it inside the event loop that uses it."""

    _grpc = grpc.aio

    async def _call(self, method: Any, request: object) -> Any:
        retries, start = self._retries(), time.monotonic()
        while True:
            try:
                call = method(request, timeout=self._left_s(start), metadata=self._metadata)
                response = await call
            except grpc.RpcError as error:
                await asyncio.sleep(self._after_call(error, retries, start))
            else:
                self._has_answered = True
                return response

    async def model(self) -> pb.Model:
        with self._plain_errors():
            model: pb.Model = await self._call(self._stub.GetModel, pb.GetModelRequest())
        return model

    async def card(self) -> Card:
        return Card.model_validate_json((await self.model()).card_json)

    async def detect(
        self,
        image: Image,
        pose: Pose | None = None,
        **keywords: Unpack[Keywords],
    ) -> Result:
        with self._plain_errors(image):
            request = wire.pack_request(Frame(image, pose), Options(**keywords))
            content = await self._call(self._detect, request)
        return wire.unpack_result(pb.DetectResponse.FromString(content).result)

    async def stream(
        self,
        frames: Iterable[Frame] | AsyncIterable[Frame],
        *,
        live: bool = False,
        **keywords: Unpack[Keywords],
    ) -> AsyncIterator[Answer]:
        ledger = Ledger(Options(**keywords), live, (await self.model()).max_message_bytes)
        source = aiter(frames) if isinstance(frames, AsyncIterable) else _each(frames)
        room, retries = asyncio.Semaphore(MOST_UNANSWERED), self._retries()
        reading: asyncio.Future[None] = asyncio.Future()
        reading.set_result(None)

        async def read() -> None:
            await room.acquire()
            with ledger.guarding_source():
                ledger.add(await anext(source, None))

        async def requests(outbox: deque[bytes]) -> AsyncIterator[bytes]:
            """gRPC cancels this when a call breaks, which must not end the source."""
            nonlocal reading
            while outbox is ledger.outbox and (outbox or not ledger.is_complete):
                if outbox:
                    yield outbox.popleft()
                else:
                    reading = asyncio.ensure_future(read()) if reading.done() else reading
                    await asyncio.shield(reading)

        call = None
        try:
            while True:
                call = self._stream(requests(ledger.open()), metadata=self._metadata)
                with self._plain_errors():
                    try:
                        async for content in call:
                            if answer := ledger.answer(content):
                                retries.succeeded()
                                room.release()
                                if answer.frame.is_wanted:
                                    yield answer
                        break
                    except grpc.RpcError as error:
                        if ledger.is_settled:
                            break
                        await asyncio.sleep(self._after_break(error, retries))
        finally:
            reading.cancel()
            if call:
                call.cancel()
        ledger.close()

    async def close(self) -> None:
        self._is_closed = True
        await self._channel.close()

    async def __aenter__(self) -> "AsyncClient":
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()
