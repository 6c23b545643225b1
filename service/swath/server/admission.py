"""Decides whose request is read next, and whose frame is worked on next.

Both are bounded, one in bytes and one in frames. Where there is not room for all, the party that
holds the fewest bytes reads first, and the one that has had the least time goes first.
"""

import asyncio
import math
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field

_RAW_4K_BYTES = 3840 * 2160 * 3
_EXPECTED_FOR_S = 1.0
"""Room is kept for a message that is due for this long, so that an idle stream holds none."""
_MOST_AHEAD_S = 1.0
"""A party with this much work in the pipeline adds no more, since others could not overtake it."""
_MOST_SAVED_S = 1.0
"""Of the time that a party had no use for."""


@dataclass(eq=False)
class Party:
    """A stream, or the single-frame calls of one connection."""

    held: int = 0
    frames: int = 0
    served_s: float = 0.0
    frame_s: float = math.inf
    """The work of its last frame."""

    @property
    def ahead_s(self) -> float:
        return self.frames * self.frame_s if self.frames else 0.0


@dataclass(eq=False)
class Turn:
    party: Party
    granted: asyncio.Event = field(default_factory=asyncio.Event)
    had_to_wait: bool = False
    work_s: float | None = None
    """Set by its holder, if the frame gave a result."""


class Admission:
    def __init__(self, most_frames: int, most_bytes: int) -> None:
        self._most_frames, self._most_bytes = most_frames, most_bytes
        self.held = self.frames = self.streams = 0
        self.usual_s = 0.0
        """How long a frame has lately taken from its turn to its result."""
        self._usual_bytes = _RAW_4K_BYTES
        self._parties: dict[Hashable, Party] = {}
        self._calls = Counter[Hashable]()
        self._readers: list[Account] = []
        self._turns: list[Turn] = []
        self._clock_s = 0.0
        """The time that a party which was always busy would have had."""

    @property
    def calls(self) -> int:
        return self._calls.total()

    @property
    def frames_waiting(self) -> int:
        return len(self._turns)

    @contextmanager
    def call(self, connection: str | None) -> Iterator["Account"]:
        """Open a stream, or a single-frame call of a connection. Leaving frees what it holds."""
        key = connection or object()
        account = Account(self, self._parties.setdefault(key, Party()))
        self._calls[key] += 1
        self.streams += not connection
        try:
            yield account
        finally:
            account.close()
            self.streams -= not connection
            self._calls[key] -= 1
            if not self._calls[key]:
                del self._calls[key], self._parties[key]

    def let_read(self) -> None:
        while self._readers:
            account = min(self._readers, key=lambda each: each.party.held)
            size = account.last_size or self._usual_bytes
            if self.held and self.held + size > self._most_bytes:
                return
            self._readers.remove(account)
            account.expect(size)

    async def read(
        self, account: "Account", read: Callable[[], Awaitable[bytes | None]]
    ) -> bytes | None:
        """Read a message once there is room, and charge it. Its size is known only afterwards."""
        self._readers.append(account)
        try:
            self.let_read()
            await account.may_read.wait()
            if (content := await read()) is not None:
                account.last_size = len(content)
                self._usual_bytes = max(len(content), self._usual_bytes // 2)
                account.charge(len(content))
            return content
        finally:
            if account in self._readers:
                self._readers.remove(account)
            account.may_read.clear()
            account.expect(0)

    def wait_s(self, party: Party) -> float:
        """Return about how long one more frame of this party would wait for its turn."""
        queued = Counter([turn.party for turn in self._turns] + [r.party for r in self._readers])
        ahead = sum(min(count, queued[party] + 1) for count in queued.values())
        return ahead * self.usual_s / self._most_frames

    def _let_work(self) -> None:
        while self.frames < self._most_frames:
            able = (turn for turn in self._turns if turn.party.ahead_s < _MOST_AHEAD_S)
            turn = min(able, key=lambda t: t.party.served_s + t.party.ahead_s, default=None)
            if turn is None:
                return
            self._turns.remove(turn)
            self._clock_s = max(self._clock_s, turn.party.served_s)
            self.frames += 1
            turn.party.frames += 1
            turn.granted.set()

    def _settle(self, turn: Turn, took_s: float) -> None:
        self.frames -= 1
        turn.party.frames -= 1
        if turn.work_s is not None:
            turn.party.frame_s = turn.work_s
            self.usual_s += 0.2 * (took_s - self.usual_s)
        turn.party.served_s += turn.work_s or took_s
        self._clock_s += (turn.work_s or took_s) / max(1, len(self._parties))

    @asynccontextmanager
    async def turn(self, party: Party) -> AsyncIterator[Turn]:
        party.served_s = max(party.served_s, self._clock_s - _MOST_SAVED_S)
        self._turns.append(turn := Turn(party))
        self._let_work()
        turn.had_to_wait, start = not turn.granted.is_set(), math.inf
        try:
            await turn.granted.wait()
            start = time.perf_counter()
            yield turn
        finally:
            if turn.granted.is_set():
                self._settle(turn, max(0, time.perf_counter() - start))
            else:
                self._turns.remove(turn)
            self._let_work()


class Account:
    """The bytes that one call holds."""

    def __init__(self, admission: Admission, party: Party) -> None:
        self.party, self.last_size, self.may_read = party, 0, asyncio.Event()
        self._admission, self._held, self._expected, self._is_closed = admission, 0, 0, False
        self._lapse: asyncio.TimerHandle | None = None

    def charge(self, size: int) -> None:
        """A negative size gives bytes back."""
        if not self._is_closed:
            self._held += size
            self.party.held += size
            self._admission.held += size
            if size < 0:
                self._admission.let_read()

    def expect(self, size: int) -> None:
        """Keep room for the next message, for a while; or with 0, no longer."""
        if self._lapse:
            self._lapse.cancel()
        if size:
            self._lapse = asyncio.get_running_loop().call_later(_EXPECTED_FOR_S, self.expect, 0)
            self.may_read.set()
        change, self._expected = size - self._expected, size
        self.charge(change)

    def close(self) -> None:
        held, self._held, self._is_closed = self._held, 0, True
        self.party.held -= held
        self._admission.held -= held
        self._admission.let_read()
