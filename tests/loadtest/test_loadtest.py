import json
import shutil
import signal
import subprocess
import threading

import psutil
import pytest

from swath.loadtest.drones import Flown, Load, Record
from swath.loadtest.figures import Target, summarise
from swath.server.process import server_process
from tests.support.commands import SWATH, eventually, swath
from tests.support.images import noise, save, write_video
from tests.support.servers import needs, status


@pytest.fixture
def tiny(tmp_path):
    (path := tmp_path / "a.jpg").write_bytes(save(noise(64, 64), "JPEG"))
    return path


def report_with_stall(address, tiny, victim, *flags):
    """Stop the server, or else the generator, for 1.5 s of a run of 4 s at 20 frames/s."""
    command = [*SWATH, "loadtest", tiny, "--pose", "none", "--server", address, "--json"]
    command += ["--seconds", "4", "--fps", "20", "--p99", "700", *flags]
    before = status(address).frames_done
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as generator:
        eventually(lambda: status(address).frames_done > before + 10, 60)
        victim = psutil.Process((victim or generator).pid)
        victim.suspend()
        (timer := threading.Timer(1.5, victim.send_signal, [signal.SIGCONT])).start()
        report = json.loads(generator.communicate()[0])
        timer.join()
    assert generator.returncode == 1
    return report


@pytest.mark.parametrize("mode", ["live", "lossless"])
def test_a_stalled_server_shows_in_the_latency_of_every_frame_that_was_due(tiny, mode):
    with server_process() as server:
        (run,) = report_with_stall(server.address, tiny, server.process, "--mode", mode)["runs"]
    latency = run["latency_ms"]
    assert 1400 < latency["max"] < 2200
    assert latency["p95"] == pytest.approx(latency["max"] - 200, abs=150)  # four frames later
    assert latency["p50"] < 400
    assert run["frames"]["result"] + run["frames"]["dropped"] == 80
    assert (run["frames"]["dropped"] > 15) == (mode == "live")
    assert not run["generator_was_limit"]


def test_a_stalled_generator_says_that_it_was_the_limit(server, tiny):
    report = report_with_stall(server.address, tiny, None)
    assert report["runs"][0]["generator_was_limit"]
    assert "the generator itself was the limit" in report["verdict"][-1]


def test_figures_follow_from_the_records():
    outcomes = [("result", 0.1), ("dropped", 1.2), ("result", 4.0), ("error", 3.5), ("unsent", 0)]
    records = {n: Record(n, *outcome) for n, outcome in enumerate(outcomes)}
    flown = Flown([records], totals={"infer": 30.0}, ended_s=6)
    run = summarise(flown, Load(1, 5, "live", 1), Target())
    assert (run.offered_fps, run.throughput_fps, run.goodput_fps) == (1, 0.4, 0.2)
    assert [each["max_ms"] for each in run.by_second] == [100, 3000, 2000, 3000, 2000]
    assert run.stages_ms["infer"] == 15
    assert [miss.split()[0] for miss in run.misses(Target())] == ["p99", "20.0%", "1"]


def test_a_video_is_sent_as_packets_at_its_own_rate(server, tmp_path, car_park):
    write_video(tmp_path / "a.mp4", [car_park[:192, :256]] * 10, codec="libx264")
    flags = "--server", server.address, "--seconds", 2, "--fps", 5, "--streams", 2, "--json"
    (run,) = json.loads(swath("loadtest", tmp_path / "a.mp4", *flags, "--mode", "lossless").stdout)[
        "runs"
    ]
    assert (run["frames"]["result"], run["offered_fps"]) == (20, 10)
    assert run["stages_ms"]["track"] > 0


@needs("chromium")
def test_a_sweep_starts_its_own_server_and_writes_a_page_that_loads_nothing(tmp_path, frame):
    from playwright.sync_api import sync_playwright

    write_video(clip := tmp_path / "<img src=x>.mp4", [noise(720, 1280)] * 3, codec="mpeg4")
    reports = "--out", tmp_path / "r.html", "--out", tmp_path / "new/r.json"
    said = swath(
        "loadtest", clip, "--sweep", "--seconds", 1, "--fps", 4, "--p99", 1500, *reports
    ).stdout
    report = json.loads((tmp_path / "new/r.json").read_text())
    counts = [run["streams"] for run in report["runs"]]
    assert f"{report['most_streams']} stream" in said
    assert counts[0] <= report["most_streams"] < counts[-1]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "r.html").as_uri())
        assert page.locator("svg").count() == 4
        assert page.locator("table").first.locator("tr").count() == 1 + len(counts)
        assert clip.name in page.inner_text("body")
    assert len(requests) == 1


def test_sigterm_stops_its_own_server_too(tiny):
    with subprocess.Popen([*SWATH, "loadtest", tiny], stdout=subprocess.PIPE) as generator:
        generator.stdout.readline()
        (child,) = psutil.Process(generator.pid).children()
        generator.terminate()
        assert generator.wait(30) == 143
    assert not child.is_running()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--pose", "60"), "--pose is like"),
        (("--pose", "60,-30,74,1"), "--pose is like"),
        (("--pose", "60,-300"), "pitch_deg"),
        (("--fps", "nan"), "--fps"),
        (("--out", "r.txt"), "ends in .json or .html"),
        (("missing.jpg",), "missing.jpg: cannot read"),
        (("--server", "127.0.0.1:1", "--model", "thermal"), "with --server"),
    ],
)
def test_bad_input_is_named_before_a_server_starts(flags, cause):
    said = swath("loadtest", *flags, status=1).stderr
    assert cause in said
    assert "starting a server" not in said
