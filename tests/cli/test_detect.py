import json
import shutil

import numpy as np
import pytest

from swath.imaging.decode import read_pixels
from tests.support.commands import flags, json_lines, swath
from tests.support.images import save, write_video


def test_json_has_the_public_fields(tmp_path, frame):
    (tmp_path / "a.jpg").write_bytes(frame.image)
    (line,) = json_lines("detect", "a.jpg", *flags(frame.pose), cwd=tmp_path)
    assert (line["source"], line["width"], line["height"]) == ("a.jpg", 3840, 2160)
    assert line["pose"] == frame.pose.known()
    assert set(line["plan"]) == {"mode", "tiles", "pixels"}
    assert line["plan"]["mode"] == "pose"
    first = line["detections"][0]
    assert set(first) == {"label", "score", "cx", "cy", "w", "h", "angle_deg", "ground", "track_id"}
    assert set(first["ground"]) == {"lat", "lon", "length_m", "width_m", "bearing_deg"}
    lengths = [d["ground"]["length_m"] for d in line["detections"] if d["label"] == "car"]
    assert 4 < np.median(lengths) < 5.2


@pytest.mark.parametrize("remote", [False, True])
def test_bad_files_are_named_and_the_others_go_on(tmp_path, car_park, server, remote):
    good = save(car_park, "JPEG")
    files = {"a.JPG": good, "b.jpg": b"", "c.jpg": good[:5000], "d.png": b"text", "e/f.jpg": good}
    for name, content in (files | {"._a.JPG": b"junk", "notes.txt": b""}).items():
        (tmp_path / "in" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "in" / name).write_bytes(content)
    (tmp_path / "none").mkdir()
    where = ["--server", server.address] * remote
    done = swath("detect", "in", "gone.jpg", "none", "--json", *where, status=1, cwd=tmp_path)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [line["source"] for line in lines] == [*(f"in/{n}" for n in files), "gone.jpg", "none"]
    for line in lines[1:4] + lines[5:]:
        assert set(line) == {"source", "error"}
        assert line["source"] in line["error"]
    assert len(lines[0]["detections"]) == len(lines[4]["detections"]) > 0
    assert lines[0]["plan"]["reason"] == "no pose"
    assert "ground" not in lines[0]["detections"][0]
    assert "1 .txt" in done.stderr


def test_a_server_finds_the_same_real_vehicles(aerial, server):
    command = "detect", aerial / "songdo/images", "--altitude", 128, "--pitch", -90, "--hfov", 72
    local, remote = json_lines(*command), json_lines(*command, "--server", server.address)
    assert [line["detections"] for line in remote] == [line["detections"] for line in local]
    assert [len(line["detections"]) for line in local] == pytest.approx([56, 78], abs=10)


def test_pictures_overwrite_neither_inputs_nor_each_other(tmp_path, car_park):
    content = save(car_park, "JPEG")
    for name in ("x.jpg", "x.png", "x.swath.jpg"):
        (tmp_path / name).write_bytes(content)
    done = swath("detect", ".", "x.swath.jpg", "--out", ".", cwd=tmp_path)
    assert done.stdout.count(" car") == 4  # and once in the totals
    assert (tmp_path / "x.swath.jpg").read_bytes() == content
    drawn = [path for path in tmp_path.iterdir() if path.read_bytes() != content]
    assert len(drawn) == 3
    assert np.abs(read_pixels(drawn[0]).astype(int) - car_park).max() > 100


def test_a_files_name_stays_text(tmp_path, car_park):
    (tmp_path / "[red]\x1b[2J.jpg").write_bytes(save(car_park, "JPEG"))
    assert "[red]\\x1b[2J.jpg" in swath("detect", tmp_path).stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--altitude", "nan"], "altitude_m"),
        (["--pitch", "-200"], "pitch_deg"),
        (["--score", "7"], "min_score"),
        (["--backend", "tpu"], "unknown backend"),
        (["--model", "gone.onnx"], "gone.onnx"),
        (["--server", "127.0.0.1:1", "--model", "x.onnx"], "swath serve"),
    ],
)
def test_a_bad_flag_names_its_cause(arguments, cause):
    done = swath("detect", "a.jpg", "--json", *arguments, status=1)
    assert cause in done.stderr
    assert not done.stdout


@pytest.mark.parametrize("remote", [False, True])
def test_stream_answers_every_frame_of_a_video(tmp_path, car_park, server, remote):
    write_video(tmp_path / "v.mp4", [car_park, car_park * 0] * 5)
    where = ["--server", server.address] * remote
    pose = "--altitude", 30, "--pitch", -90, "--hfov", 74
    lines = json_lines("stream", "v.mp4", *pose, *where, "--out", "seen", cwd=tmp_path)
    assert [(line["frame"], line["time_s"]) for line in lines] == [(n, n / 10) for n in range(10)]
    assert [bool(line["detections"]) for line in lines] == [True, False] * 5
    assert lines[0]["plan"]["mode"] == "pose"
    assert len(list((tmp_path / "seen").iterdir())) == 10


def test_a_cut_off_video_gives_its_frames_and_then_an_error(tmp_path, car_park):
    path = tmp_path / "v.mp4"
    write_video(path, [np.roll(car_park, 9 * n, axis=1) for n in range(30)], movflags="faststart")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    *frames, last = json_lines("stream", path, status=1)
    assert 5 < len(frames) < 30
    assert "v.mp4" in last["error"]


def test_a_file_that_is_no_video_is_named(tmp_path):
    shutil.copy(__file__, tmp_path / "v.mp4")
    assert "v.mp4" in swath("stream", tmp_path / "v.mp4", status=1).stderr
