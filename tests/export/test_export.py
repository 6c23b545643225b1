import numpy as np
import onnx
import pytest

import swath
from swath.errors import ModelError
from swath.geometry.overlap import rotated_iou
from swath.model.file import FLOAT_MODEL, read_model
from swath_export import export as exporting
from tests.support.commands import swath as run_swath


@pytest.fixture
def images(tmp_path, frame):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/a.jpg").write_bytes(frame.image)
    return tmp_path / "mine"


@pytest.mark.parametrize(
    ("precision", "weights", "backend"),
    [("fp16", onnx.TensorProto.FLOAT16, "torch"), ("int8", onnx.TensorProto.INT8, "openvino")],
)
def test_a_smaller_precision_finds_the_same_boxes(
    tmp_path, images, car_park, precision, weights, backend
):
    out = tmp_path / "small.onnx"
    done = run_swath(
        "export", FLOAT_MODEL, "--out", out, "--precision", precision, "--images", images
    )
    assert "boxes on 24 tiles agree" in done.stderr
    assert max(onnx.load(out).graph.initializer, key=lambda t: np.prod(t.dims)).data_type == weights
    with swath.Detector(out, backend, "cpu") as small, swath.Detector(FLOAT_MODEL) as full:
        expected = full.detect(car_park, min_score=0.6).detections.boxes
        found = small.detect(car_park).detections.boxes
    assert len(expected) > 10
    assert np.median(rotated_iou(expected, found).max(axis=1)) > 0.9


@pytest.mark.parametrize("channel", [7, 1, 3, 8], ids=["score", "x", "length", "class"])
def test_an_export_that_disagrees_writes_nothing(tmp_path, monkeypatch, channel):
    def spoil(proto):
        name = [node for node in proto.graph.node if node.op_type == "Conv"][-1].input[2]
        bias = next(tensor for tensor in proto.graph.initializer if tensor.name == name)
        values = onnx.numpy_helper.to_array(bias).copy()
        values[channel] += 8 if channel == 8 else 0.6
        bias.raw_data = values.tobytes()

    monkeypatch.setattr(exporting, "to_half", spoil)
    (out := tmp_path / "kept.onnx").write_bytes(b"an earlier export")
    with pytest.raises(ModelError, match=r"nothing written: only \d+ of"):
        exporting.export(exporting.Request(FLOAT_MODEL, out, "fp16"), print)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"an earlier export"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--precision", "int8"], "--images"),
        (["--precision", "int4"], "fp32, fp16, int8"),
        (["--out", FLOAT_MODEL], "that is the source"),
        (["--out", "x.txt"], ".onnx or .engine"),
        (["--out", "x.engine", "--device", "cuda:63"], "tensorrt backend cannot run"),
    ],
)
def test_a_bad_request_names_its_cause(tmp_path, arguments, cause):
    assert cause in run_swath("export", FLOAT_MODEL, *arguments, status=1, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


def test_gsd_goes_into_the_card(tmp_path):
    run_swath("export", FLOAT_MODEL, "--out", tmp_path / "x.onnx", "--gsd", 0.07)
    assert read_model(tmp_path / "x.onnx").card.target_gsd_m == 0.07
