"""The calls of `swath.v1.Swath`."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from dataclasses import asdict
from typing import Any, TypeAlias

import grpc

from swath.errors import SwathError
from swath.pipeline.engine import MAX_FRAMES, Engine
from swath.results import Result
from swath.rpc import wire
from swath.rpc.stream_call import StreamCall, echo
from swath.v1 import swath_pb2 as pb

Context: TypeAlias = "grpc.aio.ServicerContext[Any, Any]"


class Servicer:
    """Calls wait until `engine` has loaded."""

    def __init__(self, engine: "asyncio.Future[Engine]", max_message_bytes: int) -> None:
        self._loading = engine
        self._max_message_bytes = max_message_bytes
        self._streams_open = 0
        # Waiting here, first come first served, keeps the engine's own admission from blocking.
        self._admission = asyncio.Semaphore(MAX_FRAMES)

    async def _engine(self) -> Engine:
        return await asyncio.shield(self._loading)

    async def _detect(self, submit: Callable[[], Future[Result]]) -> Result:
        async with self._admission:
            future = submit()
            try:
                return await asyncio.wrap_future(future)
            finally:
                future.cancel()

    async def Detect(self, request: pb.DetectRequest, context: Context) -> pb.DetectResponse:
        engine = await self._engine()
        try:
            result = await self._detect(lambda: engine.submit(*wire.unpack_frame(request)))
        except SwathError as error:
            await context.abort(wire.status_of(error), str(error))
        return pb.DetectResponse(**echo(request.frame), result=wire.pack_result(result))

    async def Stream(self, requests: AsyncIterator[pb.StreamRequest], context: Context) -> None:
        self._streams_open += 1
        try:
            await StreamCall(await self._engine(), self._detect, context.write).run(requests)
        except grpc.aio.InternalError:
            pass  # the client left while an answer was being written
        finally:
            self._streams_open -= 1

    async def GetModel(self, request: pb.GetModelRequest, context: Context) -> pb.Model:
        engine = await self._engine()
        return pb.Model(
            card_json=engine.card.model_dump_json(),
            backend=engine.backend.description,
            max_message_bytes=self._max_message_bytes,
        )

    async def GetStatus(self, request: pb.GetStatusRequest, context: Context) -> pb.Status:
        engine = await self._engine()
        return pb.Status(
            streams_open=self._streams_open,
            frames_in_flight=engine.frames_in_flight,
            sheets_queued=engine.sheets_queued,
            **asdict(engine.counters),
        )
