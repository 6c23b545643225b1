"""The stream modes on a simulated clock."""

import asyncio
import selectors

from swath.server import streams


class SimulatedLoop(asyncio.SelectorEventLoop):
    """Jumps to the next timer instead of waiting for it."""

    def __init__(self):
        loop, self.now = self, 0.0

        class Selector(selectors.DefaultSelector):
            def select(self, timeout=None):
                assert timeout is not None, "every task is stuck"
                loop.now += timeout
                return []

        super().__init__(Selector())

    def time(self):
        return self.now


def simulate(mode, work_s, send_s, last):
    """Feed 25 frames a second for 60 s. Return each (time, answer), and each read's time."""
    loop, answers, reads = SimulatedLoop(), [], []

    async def camera():
        for number in range(1500):
            await asyncio.sleep(number / 25 - loop.time())
            reads.append(loop.time())
            yield number

    async def work(number):
        await asyncio.sleep(work_s(number))
        return "result", number

    async def send(answer):
        await asyncio.sleep(send_s)
        answers.append((loop.time(), *answer))

    loop.run_until_complete(mode(camera(), work, send, last))
    loop.close()
    return answers, reads


def test_a_live_stream_stays_fresh_and_answers_every_frame():
    answers, _ = simulate(streams.live, lambda _: 0.1, 0, lambda number: ("dropped", number))
    ages = [time - number / 25 for time, kind, number in answers if kind == "result"]
    assert sorted(number for *_, number in answers) == list(range(1500))
    assert len(ages) >= 600
    assert max(ages) < 0.2
    assert answers[-1][1:] == ("result", 1499)


def test_a_live_stream_stops_reading_for_a_client_that_does():
    answers, reads = simulate(streams.live, lambda _: 0.1, 1, lambda number: ("dropped", number))
    assert len(answers) == 1500
    assert all(reads[n + 4] >= answers[n][0] for n in range(1496))


def test_a_lossless_stream_keeps_order_within_its_window():
    answers, reads = simulate(streams.lossless, lambda n: 0.05 + n % 3 / 4, 0, 4)
    assert [number for *_, number in answers] == list(range(1500))
    assert all(reads[n + 4] >= answers[n][0] for n in range(1496))
    assert answers[-1][0] < 1500 * 0.3 / 2  # frames overlapped
