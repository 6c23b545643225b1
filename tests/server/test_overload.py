"""A real server with more to do than it can."""

import json
import threading
import time
from contextlib import ExitStack
from itertools import count

import grpc
import psutil
import pytest

import swath
from swath.server.process import server_process
from swath.v1 import swath_pb2 as pb
from swath.v1.swath_pb2_grpc import SwathStub
from tests.support.commands import eventually
from tests.support.commands import swath as run_swath
from tests.support.images import noise, save
from tests.support.servers import status, wait_until_idle

Code = grpc.StatusCode


@pytest.mark.parametrize("mode", ["live", "single"])
def test_eight_4k_streams_far_over_capacity_get_one_answer_each_in_under_1_gb(
    mode, frame, tmp_path
):
    (tmp_path / "a.jpg").write_bytes(frame.image)
    load = "--streams", 8, "--fps", 12, "--seconds", 3, "--pose", "100,-30", "--p99", 4000
    with server_process() as server:
        flags = *load, "--mode", mode, "--json", "--server", server.address, "--max-dropped", 0
        done = run_swath("loadtest", tmp_path / "a.jpg", *flags, status=1)
        wait_until_idle(server.address)
        size = psutil.Process(server.process.pid).memory_info().rss
    (run,) = json.loads(done.stdout)["runs"]
    assert run["frames"]["result"] > 0
    assert run["frames"]["repeated"] == run["frames"]["unanswered"] == 0
    assert all("--max-calls" in text for text in run["errors"])
    assert size < 1e9


def test_a_flood_of_calls_does_not_starve_a_stream(server, client, car_park):
    image = save(car_park, "JPEG")
    with grpc.insecure_channel(server.address) as channel:
        request = pb.DetectRequest(frame={"encoded": image})
        flood = [SwathStub(channel).Detect.future(request) for _ in range(200)]
        eventually(lambda: status(server.address).frames_waiting > 100)
        before = sum(call.done() for call in flood)
        assert all(answer.result for answer in client.stream([swath.Frame(image)] * 10))
        overtaken = sum(call.done() for call in flood) - before
    assert overtaken < 60  # first come, first served would finish all 200 first
    wait_until_idle(server.address)


def test_a_frame_that_would_be_late_is_refused_and_not_started(server, frame):
    request = pb.DetectRequest(frame={"encoded": frame.image})
    with grpc.insecure_channel(server.address) as channel:
        detect, start = SwathStub(channel).Detect, time.monotonic()
        for call in [detect.future(request) for _ in range(4)]:
            call.result()
        timeout_s = (time.monotonic() - start) * 1.5
        errors = [c.exception() for c in [detect.future(request, timeout_s) for _ in range(40)]]
    assert None in errors
    assert {error.code() for error in errors if error} == {Code.DEADLINE_EXCEEDED}
    assert any("too busy" in error.details() for error in errors if error)
    wait_until_idle(server.address)


def test_held_bytes_stay_under_the_limit_and_a_call_too_many_is_refused():
    raw = {"width": 1000, "height": 1000, "channels": 3, "data": bytes(3_000_000)}
    request, peak = pb.DetectRequest(frame={"raw": raw}), 0
    with (
        server_process("--max-held-mb", 10, "--max-calls", 30) as server,
        grpc.insecure_channel(server.address) as channel,
    ):
        SwathStub(channel).Detect(request)
        calls = [SwathStub(channel).Detect.future(request) for _ in range(60)]
        while not all(call.done() for call in calls):
            peak = max(peak, status(server.address).bytes_held)
    codes = [call.code() for call in calls]
    assert 6e6 <= peak <= 10 * 2**20
    assert codes.count(Code.OK) >= 30
    assert set(codes) == {Code.OK, Code.RESOURCE_EXHAUSTED}


@pytest.mark.parametrize("mode", [pb.STREAM_MODE_LOSSLESS, pb.STREAM_MODE_LIVE])
def test_a_client_that_stops_reading_stops_being_read_and_holds_no_frame(server, client, mode):
    request = pb.StreamRequest(frame={"encoded": save(noise(64, 64), "JPEG")}, mode=mode)
    sent, stop, seen = count(), threading.Event(), []
    window = [("grpc.http2.bdp_probe", 0), ("grpc.http2.lookahead_bytes", 4096)]

    def requests():
        while not stop.is_set():
            next(sent)
            yield request

    def has_stalled():
        seen.append(next(sent) - len(seen))
        time.sleep(0.3)
        return len(seen) > 3 and seen[-1] == seen[-4]

    with ExitStack() as stack:
        stack.callback(stop.set)
        call = SwathStub(stack.enter_context(grpc.insecure_channel(server.address, window))).Stream(
            requests()
        )
        eventually(has_stalled, 60)
        now = status(server.address)
        assert (now.streams_open, now.bytes_held, now.frames_in_flight) == (1, 0, 0)
        assert client.detect(noise(64, 64)).width == 64
        assert next(call).WhichOneof("outcome")
    wait_until_idle(server.address)
