"""The load generator. It is open-loop: when a frame is due never depends on an earlier answer."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import Literal

import grpc

from swath.client.asynchronous import AsyncClient
from swath.client.connection import Credentials
from swath.loadtest.workload import Workload
from swath.v1 import swath_pb2 as pb

Mode = Literal["live", "lossless", "single"]
_PATIENCE_S, _BEAT_S = 30.0, 0.01


@dataclass(frozen=True)
class Load:
    streams: int
    seconds: float
    mode: Mode
    deadline_s: float
    """For `single` calls, counted from when the frame was due."""


@dataclass
class Record:
    """One frame that was wanted. Times are seconds from the start of the run."""

    due_s: float
    outcome: str = "unsent"
    """Then `unanswered`, and at last `result`, `dropped` or `error`."""
    ended_s: float = math.nan


@dataclass
class Flown:
    """What a run recorded."""

    streams: list[dict[int, Record]] = field(default_factory=list)
    errors: Counter[str] = field(default_factory=Counter)
    repeated: int = 0
    totals: dict[str, float] = field(default_factory=dict)
    """Over the results: each stage's milliseconds, and the megapixels planned."""
    lags_s: list[float] = field(default_factory=list)
    """How late the generator's own timers fired."""
    busy: float = 0.0
    """The share of the run in which its thread was on a core."""
    ended_s: float = 0.0


class Drone(AsyncClient):
    """One connection, which sends requests as they were packed and unpacks no boxes."""

    async def fly(
        self, workload: Workload, load: Load, place: int, start: float, into: Flown
    ) -> None:
        self._workload, self._load, self._start, self._flown = workload, load, start, into
        shots, phase = workload.shots, place / load.streams
        self._first = 0 if workload.is_video else round(phase * len(shots))
        wanted_s = workload.interval_s * len(shots) / sum(shot.is_wanted for shot in shots)
        count = max(1, math.ceil(load.seconds / workload.interval_s - 1e-9))
        self._dues = {
            self._first + step: phase * wanted_s + step * workload.interval_s
            for step in range(count)
        }
        self._records = {
            n: Record(due_s) for n, due_s in self._dues.items() if shots[n % len(shots)].is_wanted
        }
        into.streams.append(self._records)
        await (self._call_for_each() if load.mode == "single" else self._stream_all())

    def _now_s(self) -> float:
        return time.perf_counter() - self._start

    async def _requests(self) -> AsyncIterator[tuple[int, bytes]]:
        """Yield each when it is due, or as soon after as it is asked for, until the run ends."""
        shots, last_s = self._workload.shots, max(self._dues.values())
        for number, due_s in self._dues.items():
            await asyncio.sleep(due_s - self._now_s())
            if self._now_s() > last_s + self._load.deadline_s:
                return
            loops, shot = number // len(shots), shots[number % len(shots)]
            tail = pb.StreamRequest(frame={"id": number})
            tail.mode = (
                pb.STREAM_MODE_LIVE if self._load.mode == "live" else pb.STREAM_MODE_LOSSLESS
            )
            if shot.time_s is not None:
                tail.frame.capture_time_s = (
                    shot.time_s + loops * len(shots) * self._workload.interval_s
                )
            if record := self._records.get(number):
                record.outcome = "unanswered"
            yield number, shot.content + tail.SerializeToString()

    def _note(self, number: int, outcome: str, result: pb.Result, error: str = "") -> None:
        if not (record := self._records.get(number)):
            return
        if record.outcome != "unanswered":
            self._flown.repeated += 1
            return
        record.outcome, record.ended_s = outcome, self._now_s()
        self._flown.errors.update([error] if outcome == "error" else [])
        sheets = {tile.sheet: tile.width * tile.height / 1e6 for tile in result.plan.tiles}
        for name, value in (*result.times_ms.items(), ("megapixels", sum(sheets.values()))):
            self._flown.totals[name] = self._flown.totals.get(name, 0) + value

    async def _stream_all(self) -> None:
        call = self._stream((c async for _, c in self._requests()), metadata=self._metadata)
        try:
            async for content in call:
                answer = pb.StreamResponse.FromString(content)
                outcome = answer.WhichOneof("outcome") or "error"
                self._note(answer.id, outcome, answer.result, answer.error.message)
        except grpc.RpcError as error:
            self._flown.errors[f"the stream ended: {error.details()}"] += 1
        finally:
            call.cancel()

    async def _call_for(self, number: int, content: bytes) -> None:
        left_s = self._dues[number] + self._load.deadline_s - self._now_s()
        try:
            answer = await self._detect(content, timeout=left_s, metadata=self._metadata)
        except grpc.RpcError as error:
            is_late = error.code() == grpc.StatusCode.DEADLINE_EXCEEDED
            self._note(
                number, "dropped" if is_late else "error", pb.Result(), error.details() or ""
            )
        else:
            self._note(number, "result", pb.DetectResponse.FromString(answer).result)

    async def _call_for_each(self) -> None:
        calls = [asyncio.ensure_future(self._call_for(*pair)) async for pair in self._requests()]
        await asyncio.gather(*calls)

    async def warm_up(self, workload: Workload) -> None:
        """Show the server each pose once: the first frame of a shape is slower."""
        contents = list(dict.fromkeys(shot.content for shot in workload.shots[:20]))
        with self._plain_errors():
            async for _ in self._stream(iter(contents), metadata=self._metadata):
                pass


async def _beat(lags_s: list[float]) -> None:
    while True:
        before = time.perf_counter()
        await asyncio.sleep(_BEAT_S)
        lags_s.append(time.perf_counter() - before - _BEAT_S)


async def fly(address: str, credentials: Credentials, workload: Workload, load: Load) -> Flown:
    flown, drones = Flown(), []
    async with AsyncExitStack() as stack:
        for _ in range(load.streams):
            drones.append(drone := Drone(address, reconnect_s=0, credentials=credentials))
            await stack.enter_async_context(drone)
            await drone.model()  # connects, before the clock starts
        start, used_s = time.perf_counter(), time.thread_time()
        beating = asyncio.ensure_future(_beat(flown.lags_s))
        flights = [
            asyncio.ensure_future(drone.fly(workload, load, place, start, flown))
            for place, drone in enumerate(drones)
        ]
        landed, lost = await asyncio.wait(
            flights, timeout=load.seconds + load.deadline_s + _PATIENCE_S
        )
        flown.ended_s = time.perf_counter() - start
        flown.busy = (time.thread_time() - used_s) / flown.ended_s
        for task in (beating, *lost):
            task.cancel()
        await asyncio.gather(*landed)
    return flown
