import pytest
from onnx import numpy_helper

from swath.gpu.engine_cache import cached, engine_path
from swath.gpu.load import in_half
from swath.model.file import FLOAT_MODEL, read_model

SHAPES = [(1, 640, 2048, 3)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SWATH_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


class Builder:
    builds = 0

    def __call__(self):
        self.builds += 1
        return b"plan %d" % self.builds


def test_each_change_rebuilds_and_no_change_reuses(folder):
    model, build = read_model(FLOAT_MODEL), Builder()
    proto = model.proto()
    weights = numpy_helper.to_array(proto.graph.initializer[0]).copy()
    weights.flat[0] += 1
    proto.graph.initializer[0].raw_data = weights.tobytes()
    keys = [
        (model.graph, "10.3.0", "Orin", SHAPES),
        (proto.SerializeToString(), "10.3.0", "Orin", SHAPES),
        (model.graph, "11.4.0", "Orin", SHAPES),
        (model.graph, "10.3.0", "H100", SHAPES),
        (model.graph, "10.3.0", "Orin", [*SHAPES, (2, 640, 2048, 3)]),
        (in_half(model).graph, "10.3.0", "Orin", SHAPES),
    ]
    plans = [cached(engine_path(*key), build, bytes) for key in keys * 2]
    assert plans == [b"plan %d" % n for n in range(1, 7)] * 2
    assert len(list(folder.iterdir())) == 6


@pytest.mark.parametrize("damage", [lambda b: b[:-1], lambda b: b"", lambda b: b[:-1] + b"?"])
def test_a_corrupt_entry_is_rebuilt(damage):
    path, build = engine_path(b"", "", "", SHAPES), Builder()
    cached(path, build, bytes)
    path.write_bytes(damage(path.read_bytes()))
    assert [cached(path, build, bytes) for _ in range(2)] == [b"plan 2"] * 2


def test_an_entry_that_tensorrt_refuses_is_rebuilt():
    path, build = engine_path(b"", "", "", SHAPES), Builder()
    cached(path, build, bytes)
    assert cached(path, build, lambda plan: None if plan == b"plan 1" else plan) == b"plan 2"


def test_a_folder_that_cannot_be_written_only_costs_the_next_build(folder):
    folder.write_text("a file is in the way")
    assert cached(engine_path(b"", "", "", SHAPES), Builder(), bytes) == b"plan 1"
