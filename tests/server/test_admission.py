"""Admission on a simulated clock, in front of one worker that takes frames in turn."""

import asyncio
import random
from collections import Counter
from itertools import count

import pytest

from swath.server.admission import Admission
from tests.support.clock import now, simulated

MB = 10**6


def shares(parties, seconds=120):
    """`parties` maps a connection's name to its calls at once and its seconds a frame."""
    admission, worker, used, names = Admission(4, 100 * MB), asyncio.Lock(), Counter(), count()

    async def caller(name, frame_s):
        with admission.call(name):  # keeps the party, as a stream does
            while now() < seconds:
                connection = f"new {next(names)}" if name == "newcomers" else name
                with admission.call(connection) as account:
                    async with admission.turn(account.party) as turn, worker:
                        await asyncio.sleep(frame_s)
                        turn.work_s = frame_s
                used[name] += frame_s * (now() <= seconds)

    async def main():
        callers = [caller(n, cost) for n, (calls, cost) in parties.items() for _ in range(calls)]
        await asyncio.gather(*callers)

    simulated(main())
    assert admission.frames == admission.frames_waiting == admission.calls == 0
    return {name: spent / seconds for name, spent in used.items()}


@pytest.mark.parametrize("greedy", [(200, 0.1), (3, 0.8)], ids=["many frames", "large frames"])
def test_busy_parties_get_equal_time(greedy):
    got = shares({"greedy": greedy, **dict.fromkeys("abc", (3, 0.1))})
    assert got == pytest.approx(dict.fromkeys(got, 0.25), abs=0.03)


def test_a_stream_of_one_frame_at_a_time_is_not_starved():
    assert shares({"greedy": (200, 0.1), "live": (1, 0.1)})["live"] > 0.19
    assert shares({"newcomers": (8, 0.1), "live": (1, 0.1)})["live"] > 0.04


def test_a_party_alone_gets_it_all():
    assert shares({"alone": (3, 0.1)})["alone"] > 0.99


async def hold(admission, name, size, seconds, arrives_s=0.0):
    """Return when the message was read."""

    async def read():
        await asyncio.sleep(arrives_s)
        return range(size)

    with admission.call(name) as account:
        await admission.read(account, read)
        read_s = now()
        await asyncio.sleep(seconds)
    return read_s


def test_reading_stops_at_the_limit_and_goes_first_to_who_holds_least():
    admission, peak = Admission(4, 100 * MB), 0

    async def main():
        nonlocal peak
        flood = asyncio.gather(*(hold(admission, "flood", 25 * MB, 1, 0.01) for _ in range(200)))
        await asyncio.sleep(0.5)
        read_s = await hold(admission, "other", 25 * MB, 0)
        while not flood.done():
            peak = max(peak, admission.held)
            await asyncio.sleep(0.003)
        return read_s

    assert simulated(main()) < 1.1
    assert (peak, admission.held) == (100 * MB, 0)


def test_an_idle_stream_holds_no_room_and_a_message_over_the_limit_goes_alone():
    admission = Admission(4, 30 * MB)

    async def main():
        idle, large = hold(admission, "idle", 1, 0, 3600), hold(admission, "large", 90 * MB, 5)
        return await asyncio.gather(idle, large, hold(admission, "next", 1, 0))

    assert simulated(main()) == pytest.approx([3600, 1, 6])


def test_calls_cancelled_at_any_moment_leave_nothing():
    admission, rng = Admission(2, 60 * MB), random.Random(0)

    async def call():
        with admission.call(rng.choice(["a", "b", None])) as account:
            await admission.read(account, lambda: asyncio.sleep(0.1, range(20 * MB)))
            async with admission.turn(account.party):
                await asyncio.sleep(0.2)

    async def main():
        calls = [asyncio.wait_for(call(), rng.randrange(100) / 10) for _ in range(300)]
        return await asyncio.gather(*calls, return_exceptions=True)

    kinds = {type(outcome) for outcome in simulated(main())}
    assert kinds == {type(None), asyncio.TimeoutError}
    assert admission.held == admission.frames == admission.frames_waiting == admission.calls == 0
