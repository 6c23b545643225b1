"""Each benchmark's recipe, from its own layout through train, eval and export to a server."""

import json
from pathlib import Path

import pytest
import torch

import swath
from swath.model.file import read_model
from swath.server.process import server_process
from tests.support import datasets
from tests.support.commands import swath as run_swath

pytestmark = pytest.mark.timeout(900)


def train_and_export(data, out, recipe, *options, **fields):
    fields = {"batch": 8, "crop": 96, "learning_rate": 0.002} | fields
    settings = [f"--set={name}={value}" for name, value in fields.items()]
    recipe = ["--recipe", recipe] if recipe else []
    run_swath("train", data, *recipe, "--out", out, *options, *settings)
    assert (out / "losses.png").stat().st_size
    run_swath("export", out / "checkpoint.pt", "--out", out / "model.onnx")
    assert str(Path(torch.__file__).parent).encode() not in (out / "model.onnx").read_bytes()
    return out / "model.onnx"


def figures(*arguments):
    return json.loads(run_swath("eval", *arguments, "--json").stdout)


@pytest.mark.parametrize(
    ("recipe", "training", "scoring", "names"),
    [
        ("dota", [], ["--preset", "dota"], {"plane", "ship"}),
        ("codrone", ["--gsd", 0.1], [], {"car", "bus"}),
        ("mar20", [], ["--metric", "voc07"], {"A1", "A2"}),
    ],
)
def test_a_detectors_recipe(tmp_path, recipe, training, scoring, names):
    data = getattr(datasets, recipe)(tmp_path / "data")
    model = train_and_export(data, tmp_path, recipe, "--from", "default", *training, steps=80)
    score = figures(data, "--model", model, "--recipe", recipe, *scoring)["map50"]
    assert score > 0.7
    assert read_model(model).card.training_data[-1].name.lower() == recipe
    with server_process("--model", str(model)) as server, swath.Client(server.address) as client:
        found = client.detect(datasets.scene(99)[0], min_score=0.1).detections
    assert found.labels[0] in names


def test_ones_own_labels_need_no_recipe(tmp_path):
    data = datasets.dota(tmp_path / "data")
    settings = "--steps", 80, "--set", "batch=8", "--set", "crop=96", "--set", "learning_rate=0.002"
    run_swath("train", data, "--out", tmp_path, "--gsd", 0.1, *settings)
    score = figures(data, "--model", tmp_path / "checkpoint.pt")["map50"]
    run_swath("export", tmp_path / "checkpoint.pt", "--data", data)
    card = read_model(tmp_path / "checkpoint.onnx").card
    assert (card.labels, card.target_gsd_m) == (("plane", "ship"), 0.1)
    assert card.classes[0].length_m == pytest.approx(4.5, abs=0.05)
    assert score > 0.7
    assert (card.accuracy["AP50 of plane"] + card.accuracy["AP50 of ship"]) / 2 == pytest.approx(
        score, abs=0.01
    )


@pytest.mark.parametrize(
    ("recipe", "layout", "levels"),
    [
        ("fgvc-aircraft", datasets.fgvc, ["variant", "family", "manufacturer"]),
        ("mar20-types", datasets.mar20, ["type"]),
    ],
)
def test_a_classifiers_recipe(tmp_path, car_park, detector, recipe, layout, levels):
    data = layout(tmp_path / "data")
    fields = {"steps": 100, "crop": 32, "batch": 16, "pretrained": False}
    model = train_and_export(data, tmp_path, recipe, backbone="test_resnet", **fields)
    scores = figures(data, "--model", model)["levels"]
    assert list(scores) == levels
    assert all(row["accuracy"] > 0.8 for row in scores.values())

    with swath.Detector(classifier=model) as own:
        local = own.detect(car_park).detections
    with (
        server_process("--classifier", str(model)) as server,
        swath.Client(server.address) as client,
    ):
        served = client.detect(car_park).detections
    assert served.to_dicts() == local.to_dicts()
    assert {row["type"]["level"] for row in served.to_dicts() if "type" in row} & set(levels)
    assert served.boxes.tolist() == detector.detect(car_park).detections.boxes.tolist()
