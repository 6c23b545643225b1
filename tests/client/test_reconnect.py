"""A stream outlives its server: nothing is lost or repeated, and ids and counts go on."""

import asyncio
import time
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest

import swath
from swath.server.process import server_process
from tests.support.flights import OBLIQUE, flight
from tests.support.images import save, write_video
from tests.support.servers import Replicas, free_port, needs, status

POSE = replace(OBLIQUE, altitude_m=50, pitch_deg=-80)


@pytest.fixture(scope="module")
def frames():
    return [frame for frame, _ in flight(POSE, 9, 10, (960, 544), traffic=True)]


@pytest.fixture(scope="module")
def sources(frames, tmp_path_factory):
    clip = tmp_path_factory.mktemp("clip") / "a.mp4"
    tuning = {"preset": "veryfast", "x264-params": "keyint=12:bframes=2:open-gop=1"}
    write_video(clip, [frame.image for frame in frames], codec="libx264", tuning=tuning)
    jpegs = [replace(frame, image=save(frame.image, "JPEG", quality=95)) for frame in frames]
    photos = [replace(frame, capture_time_s=None) for frame in jpegs]
    return {"jpeg": jpegs, "photos": photos, "h264": swath.Video(clip, POSE)}


def assert_as_if_unbroken(answers, expected):
    assert [answer.frame.id for answer in answers] == [answer.frame.id for answer in expected]
    assert all(answer.result for answer in answers)
    names, agree = {}, []
    for ours, theirs in zip(answers, expected, strict=True):
        found, truth = ours.result.detections, theirs.result.detections
        ids = dict(zip(map(bytes, truth.boxes), truth.track_ids, strict=True))
        assert len(set(found.track_ids)) == len(found)
        for box, number in zip(map(bytes, found.boxes), found.track_ids, strict=True):
            agree.append(names.setdefault(ids.get(box), number) == number)
    assert np.mean(agree) > 0.95
    ours, theirs = (sum(each[-1].result.counts.values()) for each in (answers, expected))
    assert theirs > 30
    assert ours == pytest.approx(theirs, abs=3)


class Restarting(ExitStack):
    def __init__(self):
        super().__init__()
        self.address, self.server = f"127.0.0.1:{free_port()}", None
        self.restart()

    def restart(self):
        if self.server:
            self.server.process.kill()
            self.server.process.wait()
        self.server = self.enter_context(server_process("--listen", self.address))


@pytest.fixture(scope="module")
def place():
    with Restarting() as place:
        yield place


@pytest.mark.parametrize("kind", ["jpeg", "photos", "h264"])
def test_a_lossless_stream_outlives_a_kill(place, sources, kind):
    answers = []
    with swath.Client(place.address) as client:
        expected = list(client.stream(sources[kind]))
        for answer in client.stream(sources[kind]):
            if len(answers := [*answers, answer]) == 40:
                place.restart()
    assert 20 < status(place.address).frames_done < 65
    assert_as_if_unbroken(answers, expected)


def test_an_async_stream_does_too_and_its_source_goes_on(place, sources):
    async def source():
        for frame in sources["jpeg"]:
            await asyncio.sleep(0.03)
            yield frame

    async def run(restart_at):
        async with swath.AsyncClient(place.address) as client:
            answers = []
            async for answer in client.stream(source()):
                if len(answers := [*answers, answer]) == restart_at:
                    await asyncio.to_thread(place.restart)
            return answers

    assert_as_if_unbroken(asyncio.run(run(30)), asyncio.run(run(None)))


def test_a_live_stream_answers_each_frame_once_and_keeps_its_ids(place, sources):
    def paced():
        for frame in sources["jpeg"]:
            time.sleep(0.05)
            yield frame

    answers = []
    with swath.Client(place.address) as client:
        for answer in client.stream(paced(), live=True):
            if len(answers := [*answers, answer]) == 30:
                place.restart()
    assert sorted(answer.frame.id for answer in answers) == list(range(90))
    totals = [sum(answer.result.counts.values()) for answer in answers if answer.result]
    assert min(np.diff(totals)) >= -1


def test_a_single_call_waits_for_a_server_that_it_knows(place, car_park):
    async def main():
        async with swath.AsyncClient(place.address) as client:
            await client.card()
            place.server.process.kill()
            restart = asyncio.to_thread(place.restart)
            return (await asyncio.gather(client.detect(car_park), restart))[0]

    assert len(asyncio.run(main()).detections) > 10


def test_a_server_that_stays_away_is_an_error(car_park):
    with server_process() as server, swath.Client(server.address, reconnect_s=0.5) as client:
        answers = client.stream([swath.Frame(car_park)] * 500)
        next(answers)
        server.process.kill()
        with pytest.raises(swath.ServerError, match="no swath server answers"):
            list(answers)


@needs("haproxy")
def test_behind_haproxy_streams_spread_and_survive_a_kill_and_a_rolling_restart(tmp_path, sources):
    with Replicas(tmp_path) as replicas:
        for number in (0, 1):
            replicas.start(number)
        replicas.start_proxy()
        client = swath.Client(
            replicas.address, credentials=swath.Credentials(ca=replicas.files.ca_crt)
        )
        replicas.enter_context(client)
        streams = [client.stream(sources["jpeg"]) for _ in range(2)]  # on one connection
        firsts = [next(stream) for stream in streams]
        assert [status(each.address).streams_open for each in replicas.servers.values()] == [1, 1]
        streams[1].close()
        expected, answers = [firsts[0], *streams[0]], []
        for answer in client.stream(sources["jpeg"]):
            if len(answers := [*answers, answer]) in (10, 35, 60):
                process = replicas.servers[number := replicas.busy()].process
                process.kill() if len(answers) == 10 else process.terminate()
                assert process.wait(30) == (-9 if len(answers) == 10 else 0)
                replicas.start(number)
                time.sleep(1.2)  # until the proxy's next check
    assert_as_if_unbroken(answers, expected)
