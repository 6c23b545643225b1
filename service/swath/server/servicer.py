"""The calls of `swath.v1.Swath`."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import asdict
from operator import methodcaller
from typing import Any, NoReturn

import grpc

from swath.errors import InputError, SwathError
from swath.rpc import wire
from swath.server.admission import Admission
from swath.server.call import Call, Context, echo
from swath.server.engines import Engines
from swath.server.logs import event
from swath.server.metrics import Metrics
from swath.server.settings import Settings
from swath.server.stream_call import StreamCall
from swath.v1 import swath_pb2 as pb


async def _abort(context: Context, code: grpc.StatusCode, message: str) -> NoReturn:
    try:
        await context.abort(code, message)
    except grpc.aio.InternalError:  # the client has just left, which is no error to log
        raise asyncio.CancelledError from None


class Servicer:
    """Calls wait until `engines` is set. Streams read no more once `closing` is."""

    def __init__(self, settings: Settings, admission: Admission, metrics: Metrics) -> None:
        self._settings, self._admission, self._metrics = settings, admission, metrics
        self.engines: asyncio.Future[Engines] = asyncio.Future()
        self.closing: asyncio.Future[None] = asyncio.Future()

    def handler(self) -> grpc.GenericRpcHandler:
        """`Detect` is taken as a stream of one, so that gRPC does not read it before there is room.

        Frames come as bytes, whose size admission needs.
        """
        packed, unary = methodcaller("SerializeToString"), grpc.unary_unary_rpc_method_handler
        handlers: dict[str, Any] = {
            "Detect": grpc.stream_unary_rpc_method_handler(self._detect, None, packed),
            "Stream": grpc.stream_stream_rpc_method_handler(self._stream, None, packed),
            "GetModel": unary(self._get_model, None, packed),
            "GetStatus": unary(self._get_status, None, packed),
        }
        return grpc.method_handlers_generic_handler(wire.SERVICE_NAME, handlers)

    @asynccontextmanager
    async def _call(self, context: Context, *, is_stream: bool) -> AsyncIterator[Call]:
        if self._admission.calls >= self._settings.max_calls:
            self._metrics.refused.labels("calls").inc()
            await _abort(context, grpc.StatusCode.RESOURCE_EXHAUSTED, wire.TOO_MANY_CALLS)
        with (
            self._admission.call(None if is_stream else context.peer()) as account,
            closing(Call(context, self._admission, account, self._metrics)) as call,
        ):
            await asyncio.shield(self.engines)
            try:
                yield call
            except SwathError as error:
                call.answered(error, 0)
                event("call failed", logging.DEBUG, peer=context.peer(), error=error)
                await _abort(context, wire.status_of(error), wire.message_of(error))

    async def _detect(self, _: object, context: Context) -> pb.DetectResponse:
        async with self._call(context, is_stream=False) as call:
            call.refuse_if_late()
            if (request := await call.read(pb.DetectRequest)) is None:
                raise InputError("the call has no request")
            arrived_s, head, content = time.perf_counter(), echo(request.frame), [request]
            del request  # once it is submitted, only the engine holds the image
            engines = self.engines.result()
            try:
                result = await call.detect(
                    lambda: engines.current.submit(*wire.unpack_frame(content.pop()))
                )
            finally:
                content.clear()  # an error's traceback would keep it until the next collection
            call.answered(result, arrived_s)
            return pb.DetectResponse(**head, result=wire.pack_result(result))

    async def _stream(self, _: object, context: Context) -> None:
        async with self._call(context, is_stream=True) as call:
            engines, peer, start = self.engines.result(), context.peer(), time.monotonic()
            event("stream opened", peer=peer)
            try:
                with engines.streaming() as labels:
                    stream = StreamCall(call, lambda: engines.with_classes(labels), self.closing)
                    await stream.run()
            except grpc.aio.InternalError:
                return  # the client left while an answer was being written
            finally:
                seconds = round(time.monotonic() - start, 1)
                event("stream closed", peer=peer, seconds=seconds, **call.frames)
            if stream.was_cut_short:
                await _abort(context, grpc.StatusCode.UNAVAILABLE, "the server is stopping")

    async def _get_model(self, _: bytes, context: Context) -> pb.Model:
        engine = (await asyncio.shield(self.engines)).current
        return pb.Model(
            card_json=engine.card.model_dump_json(),
            backend=engine.backend.description,
            max_message_bytes=self._settings.max_message_mb << 20,
        )

    async def _get_status(self, _: bytes, context: Context) -> pb.Status:
        engine = (await asyncio.shield(self.engines)).current
        return pb.Status(
            streams_open=self._admission.streams,
            frames_waiting=self._admission.frames_waiting,
            bytes_held=self._admission.held,
            frames_in_flight=engine.frames_in_flight,
            sheets_queued=engine.sheets_queued,
            **asdict(engine.counters),
        )
