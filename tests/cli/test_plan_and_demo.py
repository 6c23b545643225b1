import re

import pytest

from swath.imaging.decode import read_pixels
from tests.support.commands import json_lines, swath
from tests.support.images import save, write_video

POSE = "--altitude", 60, "--pitch", -30, "--hfov", 74


def test_plan_prints_its_saving_and_draws(tmp_path, frame):
    (tmp_path / "a.jpg").write_bytes(frame.image)
    text = swath("plan", "a.jpg", *POSE, "--out", "plan.png", cwd=tmp_path).stdout
    (data,) = json_lines("plan", *POSE)
    assert f"saving: {1 - data['plan']['pixels'] / data['grid_pixels']:.0%}" in text
    changed = (read_pixels(tmp_path / "plan.png") != read_pixels(frame.image)).any(axis=2)
    assert 0.001 < changed.mean() < 0.1


def test_plan_says_why_it_is_a_grid():
    assert "lacks pitch_deg, hfov_deg" in swath("plan", "--altitude", 60).stdout


@pytest.mark.parametrize("command", ["plan", "demo"])
def test_the_input_is_never_overwritten(tmp_path, frame, command):
    (path := tmp_path / "a.jpg").write_bytes(frame.image)
    assert "never overwritten" in swath(command, path, "--out", path, status=1).stderr
    assert path.read_bytes() == frame.image


def test_demo_streams_a_rendered_flight(tmp_path):
    text = swath("demo", "--frames", 3, cwd=tmp_path).stdout
    assert re.search(r"3 frames of a rendered flight: 3840x2160, [\d.]+ frames/s", text)
    assert int(re.search(r"(\d+) car", text)[1]) > 40
    assert read_pixels(tmp_path / "swath-demo.jpg").shape == (2160, 3840, 3)


@pytest.mark.parametrize("name", ["mine.png", "mine.mp4"])
def test_demo_runs_on_the_users_own_file(tmp_path, car_park, name):
    (tmp_path / "mine.png").write_bytes(save(car_park, "PNG"))
    write_video(tmp_path / "mine.mp4", [car_park] * 4)
    text = swath("demo", name, "--frames", 4, cwd=tmp_path).stdout
    assert name in text
    assert "rendered" not in text
    assert read_pixels(tmp_path / "swath-demo.jpg").shape == car_park.shape
