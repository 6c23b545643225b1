"""A real server process, through the generated stubs."""

import json
import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

import swath
from swath.model.file import DEFAULT_MODEL
from swath.server.process import server_process
from swath.v1 import swath_pb2 as pb
from swath.v1.swath_pb2_grpc import SwathStub
from tests.support.commands import SWATH, eventually
from tests.support.commands import swath as run_swath
from tests.support.images import noise, save
from tests.support.servers import free_port, status, wait_until_idle

Code = grpc.StatusCode
TINY = save(noise(64, 64), "JPEG")


@pytest.fixture
def stub(server):
    with grpc.insecure_channel(server.address) as channel:
        yield SwathStub(channel)


def test_a_result_has_the_frames_id_its_plan_and_each_stages_time(stub, frame):
    sent = pb.Frame(id=7, capture_time_s=1.5, encoded=frame.image, pose=frame.pose.known())
    answer = stub.Detect(pb.DetectRequest(frame=sent))
    result = answer.result
    assert (answer.id, answer.capture_time_s, result.width, result.height) == (7, 1.5, 3840, 2160)
    assert result.plan.tiles
    assert not result.plan.HasField("reason")
    assert len(result.detections.boxes) == 5 * len(result.detections.scores) > 0
    assert all(result.times_ms[stage] > 0 for stage in ("decode", "cut", "infer", "merge", "total"))


def test_the_card_is_served(stub, card):
    assert json.loads(stub.GetModel(pb.GetModelRequest()).card_json) == card.model_dump(mode="json")


BAD_FRAMES = [
    (pb.Frame(), "no image"),
    (pb.Frame(encoded=b"junk"), "not a JPEG"),
    (pb.Frame(encoded=TINY[:900]), "cut off"),
    (pb.Frame(encoded=TINY, pose={"pitch_deg": float("nan")}), "pitch_deg"),
    (pb.Frame(raw={"width": 2, "height": 2, "channels": 5, "data": bytes(20)}), "channels"),
    (pb.Frame(raw={"width": 9, "height": 9, "channels": 3, "data": bytes(20)}), "20 bytes"),
]


@pytest.mark.parametrize(("bad", "cause"), BAD_FRAMES, ids=[cause for _, cause in BAD_FRAMES])
def test_a_bad_frame_is_an_invalid_argument_and_ends_no_stream(stub, bad, cause):
    with pytest.raises(grpc.RpcError) as refusal:
        stub.Detect(pb.DetectRequest(frame=bad))
    assert refusal.value.code() == Code.INVALID_ARGUMENT
    assert cause in refusal.value.details()
    frames = [pb.Frame(encoded=TINY), bad, pb.Frame(encoded=TINY)]
    answers = list(stub.Stream(pb.StreamRequest(frame=frame) for frame in frames))
    assert [answer.WhichOneof("outcome") for answer in answers] == ["result", "error", "result"]
    assert answers[1].error.code == Code.INVALID_ARGUMENT.value[0]


def test_a_message_that_is_no_request_is_an_invalid_argument(server):
    with grpc.insecure_channel(server.address) as channel:
        for method, messages in (("Detect", [b"\xff"]), ("Stream", [b"\xff"]), ("Detect", [])):
            call = channel.stream_stream(f"/swath.v1.Swath/{method}")(iter(messages))
            with pytest.raises(grpc.RpcError):
                next(call)
            assert call.code() == Code.INVALID_ARGUMENT


def test_an_empty_stream_ends_cleanly(stub):
    assert list(stub.Stream(iter([]))) == []


def test_a_raw_4k_frame_fits_by_default(stub, raw_frame):
    raw = {"width": 3840, "height": 2160, "channels": 3, "data": raw_frame.image.tobytes()}
    assert len(raw["data"]) == 24_883_200
    assert stub.Detect(pb.DetectRequest(frame={"raw": raw})).result.detections.scores


def test_a_message_above_the_limit_is_refused_and_the_next_succeeds():
    with server_process("--max-message-mb", "1") as server:
        with grpc.insecure_channel(server.address) as channel:
            stub = SwathStub(channel)
            with pytest.raises(grpc.RpcError) as refusal:
                stub.Detect(pb.DetectRequest(frame={"encoded": bytes(2**20 + 1)}))
            assert refusal.value.code() == Code.RESOURCE_EXHAUSTED
            assert stub.Detect(pb.DetectRequest(frame={"encoded": TINY})).result.width == 64
        with swath.Client(server.address) as client:
            large, small = client.stream([swath.Frame(noise(700, 700)), swath.Frame(TINY)])
        assert "--max-message-mb" in str(large.error)
        assert small.result.width == 64


def test_a_live_stream_skips_to_the_newest_frame(client, frame):
    frames = [swath.Frame(frame.image, id=number) for number in range(40)]
    answers = list(client.stream(frames, live=True))
    results = [answer.frame.id for answer in answers if answer.result]
    assert sorted(answer.frame.id for answer in answers) == list(range(40))
    assert sum(answer.dropped for answer in answers) == 40 - len(results) > 0
    assert results == sorted(results)
    assert results[-1] == 39


def test_streams_share_batches_and_keep_their_own_results(stub, server, car_park, detector):
    crops = [car_park[y : y + 192, x : x + 256] for y in (0, 250) for x in (50, 300)]

    def counts(crop):
        with swath.Client(server.address) as client:
            return {len(a.result.detections) for a in client.stream([swath.Frame(crop)] * 30)}

    before = status(server.address)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(counts, crops)) == [
            {len(detector.detect(c).detections)} for c in crops
        ]
    assert status(server.address).shared_batches > before.shared_batches


def test_a_deadline_frees_the_work(stub, server):
    large = save(noise(100, 100).repeat(90, axis=0).repeat(90, axis=1), "JPEG")  # 70 tiles
    before = status(server.address)
    with pytest.raises(grpc.RpcError) as late:
        stub.Detect(pb.DetectRequest(frame={"encoded": large}), timeout=0.1)
    assert late.value.code() == Code.DEADLINE_EXCEEDED
    wait_until_idle(server.address)
    time.sleep(1)  # abandoned work would go on now
    assert status(server.address).sheets_run - before.sheets_run < 10
    assert status(server.address).frames_done == before.frames_done


def test_cancelled_streams_leave_nothing_behind(stub, server):
    def cancel(count):
        for number in range(count):
            done = threading.Event()

            def requests(done=done, mode=number % 2):
                yield from [pb.StreamRequest(frame={"encoded": TINY}, mode=mode)] * 3
                done.wait(30)

            call = stub.Stream(requests())
            next(call)
            call.cancel()
            done.set()
        wait_until_idle(server.address)
        return psutil.Process(server.process.pid).memory_info().rss

    warm = cancel(200)
    assert cancel(2000) - warm < 20e6


def test_one_stream_of_changing_poses_holds_under_600_mb(frame):
    poses = [
        swath.Pose(altitude_m=altitude, pitch_deg=pitch, hfov_deg=74)
        for altitude in (0, 30, 45, 60, 80, 100, 130)
        for pitch in (-20, -30, -45, -60, -90)
    ]
    with server_process() as server, swath.Client(server.address) as client:
        process, peak = psutil.Process(server.process.pid), 0
        for answer in client.stream(swath.Frame(frame.image, pose) for pose in poses):
            assert answer.result
            peak = max(peak, process.memory_info().rss)
    assert peak < 600e6


def test_reflection_describes_the_service(server):
    with grpc.insecure_channel(server.address) as channel:
        database = ProtoReflectionDescriptorDatabase(channel)
        assert {"swath.v1.Swath", "grpc.health.v1.Health"} <= set(database.get_services())
        assert database.FindFileContainingSymbol("swath.v1.Swath").service[0].method


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_second_server_on_the_port_fails(server, host):
    address = server.address.replace("127.0.0.1", host)
    assert "port is in use" in run_swath("serve", "--listen", address, status=1, timeout=60).stderr


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="holds the load back with a named pipe")
def test_health_is_not_serving_until_the_model_is_warm(tmp_path):
    os.mkfifo(model := tmp_path / "slow.onnx")
    address = f"127.0.0.1:{free_port()}"
    command = [*SWATH, "serve", "--listen", address, "--model", model]
    with subprocess.Popen(command) as process, grpc.insecure_channel(address) as channel:
        try:

            def health(name):
                request = health_pb2.HealthCheckRequest(service=name)
                check = health_pb2_grpc.HealthStub(channel).Check
                return check(request, wait_for_ready=True, timeout=60).status

            states = health_pb2.HealthCheckResponse
            assert health("") == health("swath.v1.Swath") == states.NOT_SERVING
            early = SwathStub(channel).Detect.future(pb.DetectRequest(frame={"encoded": TINY}))
            model.write_bytes(DEFAULT_MODEL.read_bytes())
            eventually(lambda: health("") == health("swath.v1.Swath") == states.SERVING, 120)
            assert early.result().result.width == 64
            process.terminate()
            assert process.wait(30) == 0
        finally:
            process.kill()
