"""The calls of `swath.v1.Swath`."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import asdict
from typing import Any, TypeAlias

import grpc

from swath.errors import SwathError
from swath.frames import Options
from swath.imaging.decode import Image
from swath.pipeline.engine import MAX_FRAMES, STREAM_WINDOW, Engine
from swath.pose import Pose
from swath.rpc import streams, wire
from swath.v1 import swath_pb2 as pb

Context: TypeAlias = "grpc.aio.ServicerContext[Any, Any]"


def _echo(frame: pb.Frame) -> dict[str, Any]:
    timed = frame.HasField("capture_time_s")
    return {"id": frame.id, "capture_time_s": frame.capture_time_s if timed else None}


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

    async def _detect(self, unpacked: list[tuple[Image, Pose, Options]]) -> pb.Result:
        """Takes the frame out of its list, so that only the engine holds the image."""
        engine = await self._engine()
        async with self._admission:
            future = engine.submit(*unpacked.pop())
            try:
                return wire.pack_result(await asyncio.wrap_future(future))
            finally:
                future.cancel()

    async def _answer(self, request: pb.StreamRequest) -> pb.StreamResponse:
        echo = _echo(request.frame)
        try:
            unpacked = [wire.unpack_frame(request)]
            del request  # it holds a second copy of the image
            return pb.StreamResponse(**echo, result=await self._detect(unpacked))
        except SwathError as error:
            failure = pb.Error(code=wire.status_of(error).value[0], message=str(error))
            return pb.StreamResponse(**echo, error=failure)

    async def Detect(self, request: pb.DetectRequest, context: Context) -> pb.DetectResponse:
        try:
            result = await self._detect([wire.unpack_frame(request)])
        except SwathError as error:
            await context.abort(wire.status_of(error), str(error))
        return pb.DetectResponse(**_echo(request.frame), result=result)

    async def Stream(self, requests: AsyncIterator[pb.StreamRequest], context: Context) -> None:
        self._streams_open += 1
        try:
            first = [request] if (request := await anext(requests, None)) is not None else []
            is_live = request is not None and request.mode == pb.STREAM_MODE_LIVE
            del request

            async def every_request() -> AsyncIterator[pb.StreamRequest]:
                while first:
                    yield first.pop()
                async for later in requests:
                    yield later
                    del later

            def dropped(request: pb.StreamRequest) -> pb.StreamResponse:
                return pb.StreamResponse(**_echo(request.frame), dropped=pb.Dropped())

            if is_live:
                await streams.live(every_request(), self._answer, context.write, dropped)
            else:
                await streams.lossless(every_request(), self._answer, context.write, STREAM_WINDOW)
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
