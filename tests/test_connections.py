"""A run opens no connection but the one asked for. strace sees native code's attempts too."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.commands import SWATH
from tests.support.images import save

pytestmark = pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")


def destinations(tmp_path, *command, status=0):
    """Run a command as on a user's machine; return the (port, address) pairs that it tried."""
    quiet = ("CI", "ORT_DISABLE_TELEMETRY", "OPENVINO_TELEMETRY_OPTOUT", "NO_PROXY", "no_proxy")
    env = {name: value for name, value in os.environ.items() if name not in quiet}
    env |= {"HOME": str(tmp_path), "http_proxy": "http://127.0.0.1:9"}
    trace = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-e",
        "connect,sendto,sendmsg,sendmmsg",
        "-o",
        "trace",
    ]
    done = subprocess.run([*trace, *command], cwd=tmp_path, env=env, capture_output=True)
    assert done.returncode == status, done.stderr
    pattern = r'sin6?_port=htons\((\d+)\)[^"]*"(?:::ffff:)?([^"]+)"'
    return {
        f"{host}:{port}" for port, host in re.findall(pattern, (tmp_path / "trace").read_text())
    }


@pytest.fixture
def image(tmp_path, car_park):
    (tmp_path / "a.jpg").write_bytes(save(car_park, "JPEG"))
    return "a.jpg"


@pytest.mark.parametrize("backend", ["openvino", "onnxruntime"])
def test_detection_in_process_opens_none(tmp_path, image, backend):
    # Usage data is sent in the background, so the process stays for a while.
    code = (
        f"import swath, time; swath.Detector(backend='{backend}').detect('{image}'); time.sleep(3)"
    )
    assert destinations(tmp_path, sys.executable, "-c", code) == set()


def test_a_client_opens_only_the_one_to_its_server(tmp_path, image, server):
    opened = destinations(tmp_path, *SWATH, "detect", image, "--server", server.address)
    assert opened == {server.address}


def test_the_demo_and_its_server_open_only_the_one_between_them(tmp_path, image):
    (only,) = destinations(tmp_path, *SWATH, "demo", image, "--frames", "2")
    assert only.startswith("127.0.0.1:")


def test_a_playlist_posing_as_a_video_opens_none(tmp_path, server):
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://{server.address}/a.ts\n"
    (tmp_path / "v.m3u8").write_text(playlist + "#EXT-X-ENDLIST\n")
    assert destinations(tmp_path, *SWATH, "stream", "v.m3u8", status=1) == set()
