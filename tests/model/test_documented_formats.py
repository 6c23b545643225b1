"""Other projects' formats, on graphs built from their documentation."""

import math

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import swath
from swath.backends.choose import load_backend
from swath.errors import ModelError
from swath.model.candidates import Cells, decode_cells
from swath.model.file import read_model
from swath.model.foreign import Hints
from swath.planning.plan import Tile
from tests.support import oracle
from tests.support.commands import json_lines
from tests.support.commands import swath as run_swath
from tests.support.images import save

BOX = (100, 60, 40, 20, 30)
ROW = [*BOX[:4], math.radians(30)]
RED = np.full((256, 256, 3), (255, 0, 0), np.uint8)
NAMES = {"names": "{0: 'car', 1: 'bus'}"}


def write(
    path, outputs, *, metadata=None, image="images", half=False, nms=None, extra=(), probe=None
):
    """Write a graph whose outputs are constants, plus `probe` times the mean of input channel 0."""
    kind, dtype = (TensorProto.FLOAT16, np.float16) if half else (TensorProto.FLOAT, np.float32)
    weights = {"first": np.array([0]), "flat": np.array([1])}
    nodes = [
        helper.make_node("Gather", [image, "first"], ["plane"], axis=1),
        helper.make_node("ReduceMean", ["plane"], ["mean4"]),
        helper.make_node("Reshape", ["mean4", "flat"], ["mean"]),
    ]
    for name, values in outputs.items():
        values = np.array(values, dtype)
        weights |= {f"{name}_base": values, f"{name}_gain": values * 0 + (probe or {}).get(name, 0)}
        weights[f"{name}_gain"] = weights[f"{name}_gain"].astype(dtype)
        nodes.append(helper.make_node("Mul", ["mean", f"{name}_gain"], [f"{name}_seen"]))
        nodes.append(helper.make_node("Add", [f"{name}_seen", f"{name}_base"], [name]))
    shapes = {name: np.shape(values) for name, values in outputs.items()}
    if nms:
        nodes.append(helper.make_node(nms, list(outputs), ["dets", "labels"], domain="mmdeploy"))
        shapes = {"dets": [1, None, 6], "labels": [1, None]}
    inputs = {image: [1, 3, 256, 256], **dict(extra)}
    graph = helper.make_graph(
        nodes,
        "test",
        *(
            [helper.make_tensor_value_info(n, kind, s) for n, s in io.items()]
            for io in (inputs, shapes)
        ),
        [numpy_helper.from_array(value, name) for name, value in weights.items()],
    )
    opsets = [helper.make_opsetid("", 11), helper.make_opsetid("mmdeploy", 1)][: 1 + bool(nms)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=7)
    helper.set_model_props(model, metadata or {})
    onnx.save(model, path)
    return path


def cells(*rows):
    """Return (1, 20, columns): the rows, then empty ones."""
    return np.pad(np.array(rows, float), ((0, 20 - len(rows)), (0, 0)))[None]


def turned(array):
    return array.transpose(0, 2, 1)


def only_box(path, backend="openvino"):
    with swath.Detector(path, backend, "cpu") as detector:
        found = detector.detect(RED).detections
    assert len(found) == 1
    return found.boxes[0], found.labels[0], round(float(found.scores[0]), 2)


@pytest.mark.parametrize("backend", ["openvino", "onnxruntime"])
@pytest.mark.parametrize(
    ("output", "metadata", "half", "angle"),
    [
        (turned(cells([*ROW[:4], 0.1, 0.8, ROW[4]])), NAMES, False, 30),
        (turned(cells([*ROW[:4], 0.1, 0.8, ROW[4]])), NAMES, True, 30),
        (turned(cells([100, 60, 20, 40, 0.1, 0.8, ROW[4] + 4.5 * math.pi])), NAMES, False, 30),
        (turned(cells([*ROW[:4], 0.1, 0.8])), NAMES, False, 0),
        (cells([*ROW[:4], 0.8, 1, ROW[4]], [9, 9, 9, 9, 0, 0, 0]), NAMES, False, 30),
        (cells([80, 50, 120, 70, 0.8, 1]), NAMES | {"end2end": "True"}, False, 0),
        (cells([*np.divide(BOX[:4], 256), 0.8, 1]), NAMES | {"head": "RTDETRDecoder"}, False, 0),
    ],
    ids=["obb", "float16", "unbounded angle", "detect", "obb rows", "detect rows", "rt-detr"],
)
def test_ultralytics_layouts(tmp_path, output, metadata, half, angle, backend):
    path = write(tmp_path / "m.onnx", {"output0": output}, metadata=metadata, half=half)
    box, label, score = only_box(path, backend)
    assert oracle.iou(box, (*BOX[:4], angle)) > 0.99
    assert (label, score) == ("bus", 0.8)


def test_the_task_tells_one_class_obb_from_two_class_detect(tmp_path):
    output = {"output0": turned(cells([*ROW[:4], 0.4, 0.9]))}
    obb, detect = (
        write(tmp_path / f"{t}.onnx", output, metadata={"task": t}) for t in ("obb", "detect")
    )
    assert only_box(obb)[1:] == ("class 0", 0.4)
    assert only_box(detect)[1:] == ("class 1", 0.9)
    with pytest.raises(
        ModelError, match=r"inputs are images \[1, 3, 256, 256\].*output0 \[1, 6, 20\]"
    ):
        read_model(write(tmp_path / "bare.onnx", output))


def test_a_segmenter_is_not_taken_for_a_detector(tmp_path):
    outputs = {"output0": np.zeros((1, 38, 20))}
    with pytest.raises(ModelError, match=r"output0 \[1, 38, 20\]"):
        read_model(write(tmp_path / "m.onnx", outputs, metadata=NAMES | {"task": "segment"}))


def first_channel_seen(model):
    """The probe puts the mean of the first input channel into the box's x."""
    return load_backend("onnxruntime", model, "cpu").network.run(RED[None])[0, 2, 0] - 100


def test_red_reaches_an_rgb_model_as_one(tmp_path):
    output = {"output0": turned(cells([*ROW[:4], 0.1, 0.8]))}
    path = write(tmp_path / "m.onnx", output, metadata=NAMES, probe={"output0": 1})
    assert first_channel_seen(read_model(path)) == pytest.approx(1)


@pytest.mark.parametrize("nms", ["NMSRotated", "TRTBatchedRotatedNMS"])
def test_mmdeploy_is_cut_at_its_nms_by_export(tmp_path, nms):
    boxes, scores = cells(ROW), cells([0.1, 0.8])
    outputs = {"boxes": boxes, "scores": turned(scores)}
    if nms.startswith("TRT"):
        outputs = {"boxes": boxes[:, :, None], "scores": scores}
    path = write(tmp_path / "end2end.onnx", outputs, image="input", nms=nms)
    with pytest.raises(ModelError, match="swath export --names"):
        read_model(path)
    out = tmp_path / "cut.onnx"
    run_swath(
        "export", path, "--out", out, "--names", "car, bus", "--channels", "rgb", "--gsd", 0.2
    )
    box, label, _ = only_box(out)
    assert (oracle.iou(box, BOX) > 0.99, label) == (True, "bus")

    write(path, outputs, image="input", nms=nms, probe={"boxes": 1})
    rgb, bgr = (
        first_channel_seen(read_model(path, Hints(("a", "b"), bgr))) for bgr in (False, True)
    )
    assert (rgb, bgr) == pytest.approx(((255 - 123.675) / 58.395, -103.53 / 57.375), abs=1e-2)


def test_ppyoloe_r_loads_as_it_is(tmp_path):
    points = np.ravel(oracle.polygon(BOX).exterior.coords[:4])
    outputs = {"boxes": cells(points), "scores": turned(cells([0.1, 0.8]))}
    path = write(tmp_path / "m.onnx", outputs, image="image", extra={"scale_factor": [1, 2]})
    box, label, _ = only_box(path)
    assert (oracle.iou(box, BOX) > 0.99, label) == (True, "class 1")


def test_gsd_lets_a_model_without_a_card_plan_by_the_pose(tmp_path):
    write(tmp_path / "m.onnx", {"output0": turned(cells([*ROW[:4], 0.1, 0.8]))}, metadata=NAMES)
    (tmp_path / "a.png").write_bytes(save(RED, "PNG"))
    command = "detect", "a.png", "--model", "m.onnx", "--altitude", 60, "--pitch", -90, "--hfov", 74
    assert "--gsd" in json_lines(*command, cwd=tmp_path)[0]["plan"]["reason"]
    assert json_lines(*command, "--gsd", 0.05, cwd=tmp_path)[0]["plan"]["mode"] == "pose"


def test_a_cap_that_is_reached_shows_in_the_result(tmp_path):
    rows = [[20 + 10 * n, 60, 8, 4, 0.9, 0, 0] for n in range(20)]
    for count, warnings in ((19, 0), (20, 1)):
        path = write(tmp_path / "m.onnx", {"output0": cells(*rows[:count])}, metadata=NAMES)
        with swath.Detector(path) as detector:
            line = detector.detect(RED).to_dict()
        assert len(line["detections"]) == count
        assert sum("cap of 20 boxes" in text for text in line.get("warnings", [])) == warnings


def test_float16_boxes_are_widened_before_the_tiles_offset(card):
    values = np.array([[0.9, 0, 185.25, 50, 40, 20, 0]], np.float16).T
    found = decode_cells(
        Cells(np.array([0]), values), card.model_copy(update={"output": "oriented"}), 1024, 1024
    )
    assert Tile((2816, 0, 3840, 1024), 1.0, 1024, 1024).to_frame(found.boxes)[0, 0] == 3001.25
