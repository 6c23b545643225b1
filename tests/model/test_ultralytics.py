"""Files that Ultralytics really exports, against its own decoding of them."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import swath
from swath.backends.choose import load_backend
from swath.geometry.overlap import rotated_iou
from swath.model.candidates import decode_cells
from swath.model.file import read_model
from tests.support.images import save

pytestmark = [
    pytest.mark.skipif(not find_spec("ultralytics"), reason="Ultralytics is not installed"),
    pytest.mark.timeout(900),
]
EXPORTS = {
    "obb-raw": ("yolo11n-obb.yaml", {}),
    "obb-raw-dynamic": ("yolo26n-obb.yaml", {"dynamic": True}),
    "obb-end2end-batch": ("yolo26n-obb.yaml", {"nms": False, "batch": 2}),
    "obb-nms": ("yolov8n-obb.yaml", {"nms": True}),
    "detect-raw-dynamic": ("yolov8n.yaml", {"dynamic": True}),
    "detect-end2end-dynamic": ("yolo26n.yaml", {"nms": False, "dynamic": True}),
    "detect-nms-dynamic": ("yolo11n.yaml", {"nms": True, "dynamic": True}),
}


@pytest.fixture(scope="module")
def tiles(car_park):
    """Random weights give usable boxes only on images with the statistics that they were given."""
    return [car_park[:256, :256].copy(), car_park[255::-1, :256].copy()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, tiles):
    folder = tmp_path_factory.mktemp("ultralytics")
    for number, tile in enumerate(tiles):
        (folder / f"{number}.png").write_bytes(save(tile, "PNG"))
    script = Path(__file__).parents[1] / "support/ultralytics_exports.py"
    subprocess.run([sys.executable, script, folder, json.dumps(EXPORTS)], check=True)
    return folder


@pytest.mark.parametrize("backend", ["openvino", "onnxruntime"])
@pytest.mark.parametrize("name", EXPORTS)
def test_each_of_its_boxes_is_among_swaths_in_any_batch(folder, tiles, name, backend):
    loaded = load_backend(backend, read_model(folder / f"{name}.onnx"), "cpu")
    expected = json.loads((folder / f"{name}.json").read_text())
    assert loaded.card.labels[1] == "thing 1"
    for order in ([0], [1, 0, 1], [0, 1, 1, 0, 1, 0, 0, 1]):
        for which, cells in zip(order, loaded.infer([tiles[i] for i in order], 0.2), strict=True):
            ours = decode_cells(cells, loaded.card, 256, 256)
            boxes, scores, classes = map(np.array, expected[which])
            boxes = np.pad(boxes, ((0, 0), (0, 5 - boxes.shape[1]))) * (1, 1, 1, 1, 180 / np.pi)
            if "detect" in name:  # it clips upright boxes to the image
                low, high = (ours.boxes[:, :2] + s * ours.boxes[:, 2:4] for s in (-0.5, 0.5))
                low, high = low.clip(0, 256), high.clip(0, 256)
                ours.boxes[:, :4] = np.hstack([(low + high) / 2, high - low])
            real = (boxes[:, 2:4] > 0.5).all(axis=1) & (scores < 0.999)  # at 1, classes tie
            same = rotated_iou(boxes, ours.boxes) > 0.98
            same &= np.abs(scores[:, None] - ours.scores) < 0.005
            same &= classes[:, None] == ours.class_ids
            assert real.sum() >= 3
            assert same.any(axis=1)[real].all()


@pytest.mark.parametrize("name", EXPORTS)
def test_a_frame_runs_through_the_whole_pipeline(folder, car_park, name):
    pose = swath.Pose(altitude_m=40, pitch_deg=-40, hfov_deg=74)
    with swath.Detector(folder / f"{name}.onnx") as detector:
        result = detector.detect(car_park, pose, gsd_m=0.1)
    assert result.plan.mode == "pose"
    assert len(result.detections)
