"""One call of `Stream`: its decoder, its mode, and what it remembers."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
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
        self._decoder: Decoder[_Work] | None = None
        self.was_cut_short = False

    async def run(self) -> None:
        frames = self._decoded(await self._read())
        if self._mode == pb.STREAM_MODE_LIVE:
            await streams.live(frames, self._work, self._send, self._done, _LIVE_WINDOW)
        else:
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

    async def _push(
        self, work: _Work, request: pb.StreamRequest
    ) -> Sequence[tuple[_Work, Picture]]:
        from swath.imaging.packets import Decoder  # a server may run without PyAV

        self._decoder = self._decoder or Decoder(at_once=self._mode == pb.STREAM_MODE_LIVE)
        work.request, packet = wire.without_image(request), wire.unpack_packet(request.frame.packet)
        ready = await asyncio.to_thread(self._decoder.push, packet, work)
        self._recharge(work, 0)  # its picture may wait for later packets, which need room
        return ready

    async def _decoded(self, work: _Work | None) -> AsyncIterator[_Work]:
        """Every packet is decoded here, before a live stream chooses what to drop."""
        while work:
            if work.request and work.request.frame.packet.codec in CODECS:
                for pair in await self._push(work, work.request):
                    yield self._shown(*pair)
            else:
                yield work
            work = await self._read()
        for pair in await asyncio.to_thread(self._decoder.flush) if self._decoder else ():
            yield self._shown(*pair)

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
