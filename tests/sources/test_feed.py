import json
import signal
import socket
import subprocess
from itertools import islice

import numpy as np
import pytest

from tests.support.commands import SWATH, json_lines, swath
from tests.support.feeds import MEDIAMTX, PASSWORD, rtsp_server, sending
from tests.support.images import write_video
from tests.support.servers import free_port

needs_rtsp = pytest.mark.skipif(not MEDIAMTX, reason="mediamtx is not on PATH")


@pytest.fixture(scope="module")
def clip(tmp_path_factory, car_park):
    path = tmp_path_factory.mktemp("feed") / "v.mp4"
    frames = [np.tile(np.roll(car_park, n, axis=1), (2, 2, 1)) for n in range(20)]
    tuning = {"preset": "ultrafast", "tune": "zerolatency", "crf": "28"}
    write_video(path, frames, codec="libx264", tuning=tuning)
    return path


@needs_rtsp
@pytest.mark.parametrize("remote", [False, True])
def test_a_feed_drops_frames_and_resumes_after_its_server_restarts(tmp_path, clip, server, remote):
    port, lines = free_port(), []
    with rtsp_server(tmp_path, port) as address, sending(clip, address, 100):
        where = ["--server", server.address] * remote
        command = [*SWATH, "stream", address, "--json", "--out", "a.csv", "--out", "seen", *where]
        run = subprocess.Popen(
            command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        lines += islice(run.stdout, 5)
    with run:
        try:
            with rtsp_server(tmp_path, port) as address, sending(clip, address, 100):
                said = ""
                while "connected again" not in said:
                    said += (line := run.stderr.readline())
                    assert line, said
                before = len((tmp_path / "a.csv").read_text().splitlines())
                lines += islice(run.stdout, 12)
                run.send_signal(signal.SIGINT)
                lines, said = lines + run.stdout.readlines(), said + run.stderr.read()
                assert run.wait(30) == 0, said
        finally:
            run.kill()
    frames = [json.loads(line) for line in lines]
    assert all(frame["detections"] for frame in frames)
    assert np.all(np.diff([frame["frame"] for frame in frames]) > 0)
    assert len((tmp_path / "a.csv").read_text().splitlines()) > before
    assert "dropped" in said
    written = [(tmp_path / "a.csv").read_text(), *map(str, tmp_path.glob("seen/*"))]
    assert PASSWORD not in "".join([said, *lines, *written])


@needs_rtsp
def test_a_wrong_password_is_an_error_that_does_not_show_it(tmp_path):
    with rtsp_server(tmp_path, free_port()) as address:
        done = swath("stream", address.replace(PASSWORD, "wr0ng"), "--json", status=1)
    assert "401" in done.stderr
    assert "wr0ng" not in done.stdout + done.stderr


@pytest.mark.parametrize("command", ["stream", "detect"])
def test_a_mistyped_address_does_not_show_its_password(command):
    assert "s3cret" not in swath(command, "rstp://me:s3cret@127.0.0.1/a", status=1).stderr


def test_mpeg_ts_over_udp_runs_until_its_end(clip):
    address = f"udp://127.0.0.1:{free_port(socket.SOCK_DGRAM)}"
    with sending(clip, f"{address}?pkt_size=1316", 20):
        lines = json_lines("stream", address, "--end", 2, "--fps", 2)
    assert 2 <= len(lines) <= 4
    assert all(line["detections"] for line in lines)
