"""One call of `Stream`: its decoder, its mode, and what it remembers."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from swath.errors import SwathError
from swath.frames import CODECS
from swath.imaging.decode import Picture
from swath.pipeline.engine import STREAM_WINDOW, Engine
from swath.pipeline.survey import Survey
from swath.results import Result
from swath.rpc import wire
from swath.server import streams
from swath.server.call import Call, echo
from swath.v1 import swath_pb2 as pb

if TYPE_CHECKING:
    from swath.imaging.packets import Decoder

_LIVE_WINDOW = 32


@dataclass
class _Work:
    request: pb.StreamRequest | None
    """Let go on submission, so that only the engine holds the image."""
    size: int
    """The bytes that the call is charged for it."""
    echo: dict[str, Any]
    is_wanted: bool
    is_kept: bool
    picture: Picture | None = None
    outcome: Result | SwathError | None = None
    arrived_s: float = field(default_factory=time.perf_counter)


class StreamCall:
    def __init__(
        self, call: Call, engine: Callable[[], Engine], closing: "asyncio.Future[None]"
    ) -> None:
        self._call, self._engine, self._closing = call, engine, closing
        self._survey = Survey(engine())
        self._mode: int | None = None
        self.was_cut_short = False

    async def run(self) -> None:
        first = [work] if (work := await self._read()) else []
        del work
        if self._mode == pb.STREAM_MODE_LIVE:
            frames = self._decoded(first, at_once=True)
            await streams.live(frames, self._work, self._send, self._done, _LIVE_WINDOW)
        else:
            frames = self._decoded(first, at_once=False)
            await streams.lossless(frames, self._work, self._send, self._done, STREAM_WINDOW)

    async def _read(self) -> _Work | None:
        reading = asyncio.ensure_future(self._call.read(pb.StreamRequest))
        try:
            if not self._closing.done():
                await streams.first_of(reading, self._closing)
            self.was_cut_short = not reading.done()
        finally:
            reading.cancel()
        if self.was_cut_short or (request := reading.result()) is None:
            return None
        self._mode = request.mode if self._mode is None else self._mode
        frame, size = request.frame, self._call.account.last_size
        return _Work(request, size, echo(frame), not frame.packet.decode_only, request.keep)

    def _recharge(self, work: _Work, size: int) -> None:
        change, work.size = size - work.size, size
        self._call.account.charge(change)

    def _done(self, work: _Work) -> _Work:
        work.request = work.picture = None
        self._recharge(work, 0)
        return work

    def _shown(self, work: _Work, picture: Picture) -> _Work:
        work.picture = picture
        self._recharge(work, picture.width * picture.height * 3 // 2)
        return work

    async def _decoded(self, first: list[_Work], *, at_once: bool) -> AsyncIterator[_Work]:
        """Every packet is decoded here, before a live stream chooses what to drop."""
        decoder: Decoder[_Work] | None = None
        while True:
            work = first.pop() if first else await self._read() if self._mode is not None else None
            if work and work.request and work.request.frame.packet.codec in CODECS:
                from swath.imaging import packets  # a server may run without PyAV

                decoder = decoder or packets.Decoder(at_once=at_once)
                packet = wire.unpack_packet(work.request.frame.packet)
                work.request = wire.without_image(work.request)
                ready = await asyncio.to_thread(decoder.push, packet, work)
                del packet
                self._recharge(work, 0)  # its picture may wait for later packets, which need room
            elif work:
                yield work
                continue
            else:
                ready = await asyncio.to_thread(decoder.flush) if decoder else []
            while ready:
                yield self._shown(*ready.pop(0))
            if not work:
                return

    async def _work(self, take: Callable[[], _Work]) -> _Work:
        taken: list[_Work] = []

        def submit() -> Future[Result]:
            taken.append(work := take())
            assert work.request
            unpacked = wire.unpack_frame(work.request, work.picture)
            work.request = work.picture = None
            self._survey.engine = self._engine()
            return self._survey.submit(*unpacked, work.echo["capture_time_s"])

        outcome: Result | SwathError
        try:
            outcome = await self._call.detect(submit)
        except SwathError as error:
            outcome = type(error)(str(error))  # its traceback would keep the image
        work = taken[0] if taken else take()
        work.outcome = outcome
        return self._done(work)

    async def _send(self, work: _Work) -> None:
        response, time_s = pb.StreamResponse(**work.echo), work.echo["capture_time_s"]
        outcome, work.outcome = work.outcome, None
        if isinstance(outcome, Result):
            if time_s is None:
                outcome = self._survey.follow(outcome, None)
            else:  # tracking takes milliseconds, which other streams must not wait for
                outcome = await asyncio.to_thread(self._survey.follow, outcome, time_s)
            response.result.CopyFrom(wire.pack_result(outcome))
        elif outcome:
            response.error.code = wire.status_of(outcome).value[0]
            response.error.message = wire.message_of(outcome)
        else:
            response.dropped.SetInParent()
        await self._call.context.write(response)
        self._call.answered(outcome, work.arrived_s)
