"""One call of `Stream`: its decoder, its mode, and what it remembers."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from swath.errors import SwathError
from swath.frames import CODECS
from swath.imaging.decode import Picture
from swath.pipeline.engine import STREAM_WINDOW, Engine
from swath.pipeline.survey import Survey
from swath.results import Result
from swath.rpc import streams, wire
from swath.v1 import swath_pb2 as pb

if TYPE_CHECKING:
    from swath.imaging.packets import Decoder


def echo(frame: pb.Frame) -> dict[str, Any]:
    timed = frame.HasField("capture_time_s")
    return {"id": frame.id, "capture_time_s": frame.capture_time_s if timed else None}


@dataclass
class _Work:
    echo: dict[str, Any]
    wanted: bool
    content: list[tuple[pb.StreamRequest, Picture | None]]
    """Emptied on submission, so that only the engine holds the image."""
    outcome: Result | SwathError | None = None

    @classmethod
    def of(cls, request: pb.StreamRequest, picture: Picture | None = None) -> "_Work":
        return cls(echo(request.frame), not request.frame.packet.decode_only, [(request, picture)])


class StreamCall:
    def __init__(
        self,
        engine: Engine,
        detect: Callable[[Callable[[], Future[Result]]], Awaitable[Result]],
        write: Callable[[pb.StreamResponse], Awaitable[None]],
    ) -> None:
        self._survey, self._detect, self._write = Survey(engine), detect, write

    async def run(self, requests: AsyncIterator[pb.StreamRequest]) -> None:
        first = [request] if (request := await anext(requests, None)) is not None else []
        is_live = request is not None and request.mode == pb.STREAM_MODE_LIVE
        del request
        work = _decoded(first, requests, is_live)
        if is_live:
            await streams.live(work, self._work, self._send, lambda w: w, lambda w: w.wanted)
        else:
            await streams.lossless(work, self._work, self._send, STREAM_WINDOW)

    async def _work(self, work: _Work) -> _Work:
        def submit() -> Future[Result]:
            unpacked = wire.unpack_frame(*work.content.pop())
            return self._survey.submit(*unpacked, work.echo["capture_time_s"])

        try:
            work.outcome = await self._detect(submit) if work.wanted else None
        except SwathError as error:
            work.outcome = error
        return work

    async def _send(self, work: _Work) -> None:
        response, time_s = pb.StreamResponse(**work.echo), work.echo["capture_time_s"]
        if isinstance(outcome := work.outcome, Result):
            if time_s is None:
                result = self._survey.follow(outcome, None)
            else:  # tracking takes milliseconds, which other streams must not wait for
                result = await asyncio.to_thread(self._survey.follow, outcome, time_s)
            response.result.CopyFrom(wire.pack_result(result))
        elif outcome:
            response.error.code, response.error.message = (
                wire.status_of(outcome).value[0],
                str(outcome),
            )
        else:
            response.dropped.SetInParent()
        await self._write(response)


async def _decoded(
    first: list[pb.StreamRequest], later: AsyncIterator[pb.StreamRequest], is_live: bool
) -> AsyncIterator[_Work]:
    """Every packet is decoded here, before a live stream chooses what to drop."""
    decoder: Decoder[pb.StreamRequest] | None = None
    while (request := first.pop() if first else await anext(later, None)) is not None:
        ready: list[tuple[pb.StreamRequest, Any]] = [(request, None)]
        if request.frame.packet.codec in CODECS:
            from swath.imaging import packets  # a server may run without PyAV

            decoder = decoder or packets.Decoder(at_once=is_live)
            packet = wire.unpack_packet(request.frame.packet)
            ready = await asyncio.to_thread(decoder.push, packet, request)
        del request
        while ready:
            yield _Work.of(*ready.pop(0))
    for pair in await asyncio.to_thread(decoder.flush) if decoder else ():
        yield _Work.of(*pair)
