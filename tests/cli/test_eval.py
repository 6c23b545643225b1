import json

import pytest

from tests.support.commands import json_lines, swath
from tests.support.datasets import write
from tests.support.images import save

NAME = "<b>_60m_90c_frame_1"


@pytest.fixture(scope="module")
def data(tmp_path_factory, detector, car_park):
    """A picture whose labels are what the model finds in it, and one car that is not there."""
    root, found = tmp_path_factory.mktemp("data"), detector.detect(car_park).detections
    quads = [*found[found.labels == "car"].corners.reshape(-1, 8), [0, 0, 9, 0, 9, 4, 0, 4]]
    write(root / f"images/{NAME}.png", save(car_park, "PNG"))
    write(root / f"labels/{NAME}.txt", "".join(f"{' '.join(map(str, q))} Auto 0\n" for q in quads))
    return root


def figures(*arguments):
    return json.loads(swath("eval", *arguments, "--map", "auto=car", "--json").stdout)


def test_a_model_and_its_saved_results_score_alike(data, tmp_path):
    live = figures(data, "--out", tmp_path)
    car = live["classes"]["car"]
    assert car["found"] == car["labels"] - 1 > 5
    assert list(live["by"]["viewpoint"]) == ["60 m, 90 deg"]
    assert json.loads((tmp_path / "scores.json").read_text()) == live

    lines = json_lines("detect", data / "images", "--score", 0.05)
    write(tmp_path / "saved.jsonl", "\n".join(map(json.dumps, lines)))
    for results in (["Task1"], ["Task2", "--task", "upright"], ["saved.jsonl"]):
        saved = figures(data, "--results", tmp_path / results[0], *results[1:])
        assert saved["classes"]["car"]["ap50"] == pytest.approx(car["ap50"], abs=0.005)

    page = (tmp_path / "report.html").read_text()
    assert page.count("<img") == 3  # curves, confusion, and the one image
    assert "&lt;b&gt;_60m" in page
    assert "<b>" not in page


def test_dotas_preset_merges_its_crops(tmp_path, detector, raw_frame):
    pixels = raw_frame.image[:1400:, 1400:3000].copy()
    found = detector.detect(pixels).detections
    quads = found[found.labels == "car"].corners.reshape(-1, 8)
    write(tmp_path / "a.png", save(pixels, "PNG", compress_level=1))
    write(tmp_path / "a.txt", "".join(f"{' '.join(map(str, q))} car 0\n" for q in quads))
    summary = figures(tmp_path, "--preset", "dota")
    assert summary["metric"] == "voc07"
    assert summary["classes"]["car"]["ap50"] > 0.8


def test_labels_that_the_model_lacks_ask_for_a_map(data):
    assert "pair them with --map" in swath("eval", data, status=1).stderr


def test_a_bad_line_of_results_is_named(data, tmp_path):
    write(tmp_path / "Task1_car.txt", f"{NAME} 0.9 0 0 9 0 9 4 0 4\n{NAME} 0.9 0 0\n")
    assert "Task1_car.txt:2" in swath("eval", data, "--results", tmp_path, status=1).stderr
