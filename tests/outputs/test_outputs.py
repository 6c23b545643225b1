import csv
import json
import shutil
import signal
import subprocess
from xml.etree import ElementTree

import av
import numpy as np
import pytest
import shapely

from swath.geometry.boxes import from_corners
from swath_models.labels.folder import read_dataset
from tests.support.commands import SWATH, eventually, swath
from tests.support.images import save, write_video

POSE = "--altitude", 42, "--pitch", -90, "--hfov", 74, "--yaw", 0, "--lat", 10, "--lon", 180
FILES = ("a.jsonl", "a.csv", "a.geojson", "a.kml", "a.mp4")
NAME = "=<v>.mp4"


def outs(*names):
    return [part for name in names for part in ("--out", name)]


def read_all(folder):
    lines = [json.loads(line) for line in (folder / "a.jsonl").read_text().splitlines()]
    rows = list(csv.DictReader((folder / "a.csv").read_text().splitlines()))
    features = json.loads((folder / "a.geojson").read_text())["features"]
    marks = ElementTree.parse(folder / "a.kml").findall(".//{*}Placemark")
    with av.open(str(folder / "a.mp4")) as film:
        times = [frame.time for frame in film.decode(video=0)]
    return lines, rows, features, marks, times


@pytest.mark.parametrize("remote", [False, True])
def test_every_output_holds_the_same_objects(tmp_path, car_park, server, remote):
    write_video(tmp_path / NAME, [car_park] * 6, codec="libx264")
    where = ["--server", server.address] * remote
    done = swath(
        "stream", NAME, *POSE, *where, *outs(*FILES, "a.dota", "a.yolo", "a.png"), cwd=tmp_path
    )
    lines, rows, features, marks, times = read_all(tmp_path)
    boxes = [box for line in lines for box in line["detections"]]
    assert times == pytest.approx([line["time_s"] for line in lines], abs=0.001)
    assert [(r["source"], float(r["lat"])) for r in rows] == [
        (f"'{NAME}", b["ground"]["lat"]) for b in boxes
    ]
    assert f"distinct objects: {lines[-1]['counts']['car']} car" in done.stdout

    outline, *objects = features
    assert {f["properties"]["track_id"] for f in objects} == {box["track_id"] for box in boxes}
    assert len(marks) == len(features) == len({box["track_id"] for box in boxes}) + 1
    area = shapely.geometry.shape(outline["geometry"])
    assert area.is_valid
    assert area.exterior.is_ccw
    assert area.bounds[2] - area.bounds[0] < 0.001  # not round the world
    assert len(list(tmp_path.glob("a*.png"))) == 6

    centres = np.array([(box["cx"], box["cy"]) for box in lines[0]["detections"]])
    for name in ("a.dota", "a.yolo"):
        first, *others = read_dataset(tmp_path / name)
        assert len(others) == 5
        assert first.labels.names == [box["label"] for box in lines[0]["detections"]]
        assert np.median(np.abs(from_corners(first.labels.quads)[:, :2] - centres)) < 0.1


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_leaves_readable_files(tmp_path, car_park, sent):
    write_video(tmp_path / "v.mp4", [car_park[:256, :384]] * 900)
    command = [*SWATH, "stream", "v.mp4", *map(str, POSE), *outs(*FILES)]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as run:
        eventually(
            lambda: (tmp_path / "a.kml").exists() and "car" in (tmp_path / "a.kml").read_text(), 60
        )
        run.send_signal(sent)
    assert run.returncode == (-9 if sent == signal.SIGKILL else 130)
    lines, rows, features, marks, times = read_all(tmp_path)
    assert 0 < len(times) <= len(lines) < 900
    assert min(len(rows), len(features), len(marks)) > 1


def test_objects_with_no_position_stay_in_a_map(tmp_path, car_park):
    (tmp_path / "a.jpg").write_bytes(save(car_park, "JPEG"))
    done = swath("detect", "a.jpg", "a.jpg", *outs("a.geojson"), cwd=tmp_path)
    features = json.loads((tmp_path / "a.geojson").read_text())["features"]
    assert f"{len(features)} objects have no position" in done.stderr
    assert done.stderr.count("--yaw") == done.stderr.count("--altitude") == 1


@pytest.mark.parametrize(
    ("out", "cause"),
    [
        ("v.mp4", "never overwritten"),
        ("link.mp4", "never overwritten"),
        ("log.csv", "never overwritten"),
        ("old.yolo", "may have been corrected"),
        ("a.gpx", "ends in one of"),
    ],
)
def test_an_output_that_would_do_harm_is_refused_before_any_is_opened(
    tmp_path, car_park, out, cause
):
    write_video(tmp_path / "v.mp4", [car_park])
    (tmp_path / "link.mp4").hardlink_to(tmp_path / "v.mp4")
    (tmp_path / "log.csv").write_text("time_s,pitch_deg\n0,-90\n")
    (tmp_path / "old.yolo").mkdir()
    shutil.copy(tmp_path / "log.csv", tmp_path / "old.yolo")
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    done = swath(
        "stream", "v.mp4", "--telemetry", "log.csv", *outs("a.csv", out), status=1, cwd=tmp_path
    )
    assert cause in done.stderr
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before
