import http.client
import shutil
import socket
import subprocess
from contextlib import closing
from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright

from swath.outputs.base import Record
from swath.view.server import View
from tests.support.commands import SWATH
from tests.support.images import write_video

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
NAME = "<img src=x onerror=alert(1)>.mp4"
CYAN_PIXELS = """(id) => {
  const canvas = document.getElementById(id);
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return new Uint32Array(data.buffer).filter((pixel) => pixel == 0xffffe100).length;
}"""


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
def test_the_page_shows_a_run(tmp_path, car_park):
    write_video(tmp_path / NAME, [car_park] * 1500)
    pose = "--altitude=42", "--pitch=-90", "--hfov=74", "--yaw=30", "--lat=10", "--lon=180"
    command = [*SWATH, "stream", NAME, "--view", *pose]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        faults, asked = [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.on("request", lambda request: asked.append(request.url))
        pipes = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.PIPE,
        }
        with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as run:
            try:
                page.goto(url := next(line for line in run.stderr if "http" in line).split()[-1])
                expect(page.locator("#counts")).to_contain_text("car", timeout=30_000)
                expect(page.locator("#source")).to_have_text(NAME)
                expect(page.locator("#figures")).to_contain_text("frames/s")
                assert page.evaluate(CYAN_PIXELS, "map") > 500
                assert page.evaluate(CYAN_PIXELS, "picture") == 0
                page.get_by_label("tile plan").check()
                assert page.evaluate(CYAN_PIXELS, "picture") > 500
            finally:
                run.terminate()
        expect(page.locator("#status")).to_have_text("the run has ended", timeout=30_000)
    assert not faults
    assert all(each.startswith((url, "data:")) for each in asked)


def test_a_browser_that_does_not_read_holds_nothing_up(detector, frame):
    (answer,) = detector.stream([replace(frame, capture_time_s=None)])
    with closing(View(0)) as view:
        port = int(view.url.split(":")[2].strip("/"))
        with socket.create_connection(("127.0.0.1", port)) as stalled:
            stalled.sendall(b"GET /state?after=0 HTTP/1.1\r\nHost: localhost\r\n\r\n")
            for _ in range(500):
                view.add(Record(answer, {"source": "a.jpg"}))
            assert view.state.after(0, 0)["frames"] == 500
        for host, status in (("localhost", 200), ("other.example", 403)):
            with closing(http.client.HTTPConnection("127.0.0.1", port)) as browser:
                browser.request("GET", "/", headers={"Host": host})
                assert browser.getresponse().status == status
