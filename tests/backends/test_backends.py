import sys

import numpy as np
import onnx
import pytest

import swath
from swath.backends.choose import gpu_present, load_backend
from swath.errors import BackendError, ModelError
from swath.geometry.overlap import rotated_iou
from swath.model.card import METADATA_KEY
from swath.model.file import DEFAULT_MODEL, FLOAT_MODEL, read_model


def test_the_backends_find_the_same_boxes(frame):
    found = []
    for name in ("openvino", "onnxruntime"):
        with swath.Detector(backend=name) as detector:
            assert detector.backend.startswith(name)
            found.append(detector.detect(frame.image, frame.pose, min_score=0.3).detections)
    for these, those in (found, found[::-1]):
        clear = these[these.scores > 0.6]
        assert len(clear) > 30
        assert np.quantile(rotated_iou(clear.boxes, those.boxes).max(axis=1), 0.05) > 0.9


@pytest.mark.parametrize("name", ["openvino", "onnxruntime"])
def test_a_tile_gives_the_same_maps_in_any_batch(name, car_park):
    backend = load_backend(name, read_model(), "cpu").network
    tiles = np.stack([car_park[:224, :320], car_park[224:448, 320:]])
    alone = np.stack([backend.run(tile[None])[0].copy() for tile in tiles])
    order = [0, 1, 1, 0, 1, 0, 0, 1]
    np.testing.assert_allclose(backend.run(tiles[order]), alone[order], atol=0.1)


def hide(monkeypatch, name):
    monkeypatch.setitem(sys.modules, name, None)
    for module in [m for m in sys.modules if m.startswith(("swath.gpu", f"swath.backends.{name}"))]:
        monkeypatch.delitem(sys.modules, module)


@pytest.mark.parametrize("name", ["openvino", "onnxruntime", "tensorrt", "torch"])
def test_a_backend_that_cannot_run_says_what_to_install(monkeypatch, name):
    hide(monkeypatch, name)
    with pytest.raises(BackendError, match="pip install"):
        load_backend(name, read_model())


@pytest.mark.skipif(gpu_present(), reason="this machine has a GPU")
def test_auto_takes_the_fastest_that_is_present(monkeypatch):
    assert load_backend("auto", read_model()).description.startswith("openvino")
    hide(monkeypatch, "openvino")
    assert load_backend("auto", read_model()).description.startswith("onnxruntime")


@pytest.mark.skipif(gpu_present(), reason="this machine has a GPU")
@pytest.mark.parametrize(
    ("name", "device"),
    [
        ("torch", None),
        ("tensorrt", None),
        ("onnxruntime", "cuda"),
        ("auto", "1"),
        ("openvino", "0"),
    ],
)
def test_a_gpu_that_was_asked_for_never_becomes_a_cpu(name, device):
    with pytest.raises(BackendError, match="cuda"):
        load_backend(name, read_model(), device)


def with_card(text):
    model = onnx.load(DEFAULT_MODEL)
    onnx.helper.set_model_props(model, {METADATA_KEY: text} if text else {})
    return model.SerializeToString()


def test_a_bad_model_file_is_refused_with_its_cause(tmp_path, card):
    one_class = card.model_copy(update={"classes": card.classes[:1]})
    cases = {
        "not an ONNX model": DEFAULT_MODEL.read_bytes()[:100_000],
        "no swath card": with_card(None),
        "not an ONNX": b"",
        "newer swath: format_version": with_card(card.model_dump_json().replace(":1,", ":2,", 1)),
        "where its card implies": with_card(one_class.model_dump_json()),
    }
    path = tmp_path / "mine.onnx"
    for cause, content in cases.items():
        path.write_bytes(content)
        with pytest.raises(ModelError, match=rf"mine\.onnx: .*{cause}"):
            swath.Detector(path)


def test_the_shipped_model_is_small_standard_and_credited(card):
    model = onnx.load(DEFAULT_MODEL)
    assert DEFAULT_MODEL.stat().st_size + FLOAT_MODEL.stat().st_size <= 10_000_000
    assert {node.domain for node in model.graph.node} == {""}
    assert model.graph.input[0].type.tensor_type.elem_type == onnx.TensorProto.UINT8
    assert card.training_data
    assert all(source.credit for source in card.training_data)
