"""The stream modes on a simulated clock."""

import asyncio
from types import SimpleNamespace

from swath.server import streams
from tests.support.clock import now, simulated


def simulate(mode, work_s, send_s=0, turn_s=0, kept=()):
    """Feed 25 frames a second for 60 s. Return each (time, kind, number), and each read's time."""
    answers, reads = [], []

    async def camera():
        for number in range(1500):
            await asyncio.sleep(number / 25 - now())
            reads.append(now())
            yield SimpleNamespace(number=number, is_wanted=True, is_kept=number in kept)

    async def work(take):
        await asyncio.sleep(turn_s)
        await asyncio.sleep(work_s(number := take().number))
        return "result", number

    async def send(answer):
        await asyncio.sleep(send_s)
        answers.append((now(), *answer))

    simulated(mode(camera(), work, send, lambda request: ("dropped", request.number), 4))
    return answers, reads


def ages(answers):
    return [time - number / 25 for time, kind, number in answers if kind == "result"]


def test_a_live_stream_stays_fresh_and_answers_every_frame():
    answers, _ = simulate(streams.live, lambda _: 0.1)
    assert sorted(number for *_, number in answers) == list(range(1500))
    assert len(ages(answers)) >= 600
    assert max(ages(answers)) < 0.2
    assert answers[-1][1:] == ("result", 1499)


def test_a_live_stream_takes_the_frame_that_is_newest_when_its_turn_comes():
    answers, _ = simulate(streams.live, lambda _: 0.1, turn_s=2)
    assert max(ages(answers)[:-2]) < 0.15


def test_a_live_stream_drops_no_frame_that_is_to_be_kept():
    answers, _ = simulate(streams.live, lambda _: 0.1, kept=range(20))
    assert [number for _, kind, number in answers if kind == "result"][:20] == list(range(20))


def test_a_live_stream_stops_reading_for_a_client_that_does():
    answers, reads = simulate(streams.live, lambda _: 0.1, send_s=1)
    assert len(answers) == 1500
    assert all(reads[n + 4] >= answers[n][0] for n in range(1496))


def test_a_lossless_stream_keeps_order_within_its_window():
    answers, reads = simulate(streams.lossless, lambda n: 0.05 + n % 3 / 4)
    assert [number for *_, number in answers] == list(range(1500))
    assert all(reads[n + 4] >= answers[n][0] for n in range(1496))
    assert answers[-1][0] < 1500 * 0.3 / 2  # frames overlapped
