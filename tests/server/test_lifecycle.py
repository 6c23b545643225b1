"""Draining and reloading, with real signals."""

import ctypes
import json
import shutil
import signal
import sys
import threading
import time
import urllib.error
from contextlib import contextmanager

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

import swath
from swath.model.card import InputContract
from swath.model.file import SHIPPED, read_model
from swath.server.process import server_process
from swath.v1 import swath_pb2 as pb
from swath.v1.swath_pb2_grpc import SwathStub
from tests.support.commands import eventually
from tests.support.images import save
from tests.support.servers import fetch, free_port, metrics, status

States = health_pb2.HealthCheckResponse


def test_sigterm_turns_health_off_answers_what_was_accepted_and_exits(tmp_path, frame, car_park):
    probes, image = f"127.0.0.1:{free_port()}", save(car_park, "JPEG")
    with (
        (tmp_path / "log").open("w") as log,
        server_process("--grace-s", 1, "--metrics-listen", probes, log=log) as server,
        grpc.insecure_channel(server.address) as channel,
    ):
        stub, endless = SwathStub(channel), range(10**9)
        watch = health_pb2_grpc.HealthStub(channel).Watch(health_pb2.HealthCheckRequest())
        assert next(watch).status == States.SERVING
        assert fetch(f"http://{probes}/ready") == ""
        stream = stub.Stream(pb.StreamRequest(frame={"id": n, "encoded": image}) for n in endless)
        ids = [next(stream).id]
        request = pb.DetectRequest(frame={"encoded": frame.image})
        calls = [stub.Detect.future(request) for _ in range(3)]
        eventually(lambda: status(server.address).bytes_held > 3 * len(frame.image))
        server.process.terminate()
        assert next(watch).status == States.NOT_SERVING
        with pytest.raises(urllib.error.HTTPError, match="503"):
            fetch(f"http://{probes}/ready")
        with pytest.raises(grpc.RpcError, match="the server is stopping"):
            ids += (answer.id for answer in stream if answer.HasField("result"))
        assert stream.code() == grpc.StatusCode.UNAVAILABLE
        assert all(call.result().result.detections.scores for call in calls)
        assert server.process.wait(15) == 0  # although health is still being watched
    events = [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]
    names = ["ready", "stream opened", "draining", "stream closed", "stopped"]
    assert [each["event"] for each in events] == names
    assert ids == list(range(events[3]["read"]))


@pytest.mark.skipif(sys.platform != "linux", reason="signals one thread, by tgkill")
def test_an_idle_server_stops_whichever_thread_gets_the_signal():
    with server_process() as server:
        time.sleep(0.3)  # until its loop sleeps
        pid, last = server.process.pid, psutil.Process(server.process.pid).threads()[-1].id
        assert ctypes.CDLL(None).tgkill(pid, last, signal.SIGTERM) == 0
        assert server.process.wait(10) == 0


@contextmanager
def streaming(address, image):
    """Yield the answers so far of a tracked stream that cannot reconnect."""
    answers, stop = [], threading.Event()

    def frames():
        for number in range(10**9):
            if stop.wait(0.02):
                return
            yield swath.Frame(image, id=number, capture_time_s=number / 10)

    def run():
        with swath.Client(address, reconnect_s=0) as client:
            answers.extend(client.stream(frames()))
        answers.append("ended")

    (thread := threading.Thread(target=run)).start()
    try:
        eventually(lambda: len(answers) > 3)
        yield answers
    finally:
        stop.set()
        thread.join()
    assert answers.pop() == "ended"
    assert [answer.frame.id for answer in answers if answer.result] == list(range(len(answers)))


def test_sighup_swaps_the_model_under_a_stream_and_refuses_a_bad_one(tmp_path, car_park):
    model, probes = tmp_path / "model.onnx", f"127.0.0.1:{free_port()}"
    shutil.copy(SHIPPED["default"], model)
    second = read_model().with_card(name="second", input=InputContract(multiple=96))

    def reload(content, outcome, count):
        model.write_bytes(content)
        server.process.send_signal(signal.SIGHUP)
        eventually(lambda: metrics(probes)[f"swath_reloads_total {outcome}"] == count, 60)
        seen = len(answers)
        eventually(lambda: len(answers) > seen + 12)
        return answers[-1].result

    with (
        server_process("--model", model, "--metrics-listen", probes) as server,
        swath.Client(server.address) as client,
        streaming(server.address, car_park) as answers,
    ):
        before = answers[-1].result
        kept = reload(model.read_bytes()[:100_000], "refused", 1)
        assert client.card().name == "swath-default"
        same = reload(second.to_bytes(), "done", 1)
        assert [each.plan.tiles[0].width % 96 for each in (kept, same)] == [64, 0]
        assert client.card().name == "second"
        for after in (kept, same):  # the tracks go on
            assert set(after.detections.track_ids) == set(before.detections.track_ids)
        other = reload(SHIPPED["thermal"].read_bytes(), "done", 2)
        assert other.detections.class_names == before.detections.class_names
        assert "person" in client.detect(car_park).detections.class_names
        assert status(server.address).frames_done >= len(answers) - 1
