"""What every call that carries frames does: read them within bounds, and work on them in turn."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeAlias, TypeVar

import grpc
from google.protobuf.message import DecodeError

from swath.errors import InputError, LateError, SwathError
from swath.results import Result
from swath.server.admission import Account, Admission
from swath.server.metrics import Metrics
from swath.v1 import swath_pb2 as pb

Context: TypeAlias = "grpc.aio.ServicerContext[Any, Any]"
Request = TypeVar("Request", pb.DetectRequest, pb.StreamRequest)
_MARGIN = 1.3
"""On the usual time of a frame, which varies."""


def echo(frame: pb.Frame) -> dict[str, Any]:
    timed = frame.HasField("capture_time_s")
    return {"id": frame.id, "capture_time_s": frame.capture_time_s if timed else None}


class Call:
    def __init__(
        self, context: Context, admission: Admission, account: Account, metrics: Metrics
    ) -> None:
        self.context, self.account, self.frames = context, account, Counter[str]()
        self._admission, self._metrics = admission, metrics

    async def _content(self) -> bytes | None:
        content = await self.context.read()
        return content if isinstance(content, bytes) else None

    async def read(self, kind: type[Request]) -> Request | None:
        """Return the next request, if any. `account.last_size` was charged for it."""
        if (content := await self._admission.read(self.account, self._content)) is None:
            return None
        self.frames["read"] += 1
        try:
            return kind.FromString(content)
        except DecodeError:
            raise InputError(f"the message is no {kind.DESCRIPTOR.full_name}") from None

    def _need(self, seconds: float) -> None:
        if (left_s := self.context.time_remaining()) is not None and left_s <= seconds:
            raise LateError("the server is too busy to answer within the deadline")

    def refuse_if_late(self) -> None:
        """Spare a busy server the reading of a frame that it could not answer in time."""
        if wait_s := self._admission.wait_s(self.account.party):
            self._need(wait_s + self._admission.usual_s * _MARGIN)

    async def detect(self, submit: Callable[[], Future[Result]]) -> Result:
        """Wait for a turn, and only then call `submit`, unless the result would come too late."""
        async with self._admission.turn(self.account.party) as turn:
            self._need(self._admission.usual_s * _MARGIN * turn.had_to_wait)
            future = submit()
            try:
                result = await asyncio.wrap_future(future)
            finally:
                future.cancel()
            turn.work_s = (result.times_ms["total"] - result.times_ms["wait"]) / 1000
            return result

    def answered(self, outcome: Result | SwathError | None, arrived_s: float) -> None:
        self._metrics.answered(outcome, time.perf_counter() - arrived_s)
        kind = "results" if isinstance(outcome, Result) else "errors" if outcome else "dropped"
        self.frames[kind] += 1

    def close(self) -> None:
        unanswered = 2 * self.frames["read"] - self.frames.total()
        self._metrics.frames.labels("cancelled").inc(max(0, unanswered))
