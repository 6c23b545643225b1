import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from swath_models.crops import Crop, CropSampler
from swath_models.dataset import IGNORE_ID, read_split
from swath_models.loss import losses, targets
from swath_models.train import train

import swath
from swath.backends.choose import load_backend
from swath.geometry.boxes import corners
from swath.model import layout
from swath.model.candidates import decode_cells, pick_cells
from swath.model.file import read_model
from swath_export.from_checkpoint import TrainedNetwork
from swath_models.checkpoint import load_checkpoint
from swath_models.recipe import DEFAULT_RECIPE, read_recipe
from tests.support import oracle
from tests.support.commands import swath as run_swath
from tests.support.images import noise, painted, save


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """A data set of red boxes, with a recipe for it."""
    root, rng = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    (root / "red").mkdir()
    (root / "empty").mkdir()
    (root / "empty/0.jpg").write_bytes(save(painted([], (300, 300)), "JPEG"))
    rows = ["image\tlabel\tformat\tsplit\twidth\theight"]
    for n in range(6):
        boxes = [(x, y, 45, 19, rng.uniform(-90, 90)) for x in (60, 160, 260) for y in (60, 190)]
        (root / f"red/{n}.png").write_bytes(save(painted(boxes, (320, 256)), "PNG"))
        lines = [" ".join(map(str, points.ravel())) + " auto 0" for points in corners(boxes)]
        (root / f"red/{n}.txt").write_text("\n".join(["gsd:0.1", *lines]))
        rows.append(f"red/{n}.png\tred/{n}.txt\tdota-txt\t{'train' if n else 'val'}\t320\t256")
    (root / "index.tsv").write_text("\n".join(rows))
    recipe = yaml.safe_load(DEFAULT_RECIPE.read_text())
    recipe |= {"pretrained": False, "steps": 250, "batch": 8, "crop": 96, "width": 16}
    recipe["learning_rate"] = 0.005
    recipe["sources"] = {
        "red": {"weight": 9, "classes": {"auto": "car"}, "credit": "generated"},
        "empty": {"weight": 1, "negatives": True},
    }
    (root / "recipe.yaml").write_text(yaml.safe_dump(recipe))
    return root


@pytest.mark.timeout(900)
def test_train_then_export_gives_a_model_that_has_learnt(data, tmp_path):
    run_swath("train", data, "--recipe", data / "recipe.yaml", "--out", tmp_path)
    run_swath("export", tmp_path / "checkpoint.pt", "--data", data)
    model = read_model(tmp_path / "checkpoint.onnx")
    assert model.card.accuracy["red, no pose"] > 0.5
    assert model.card.training_data[0].credit == "generated"
    assert str(Path(torch.__file__).parent).encode() not in model.graph

    batch = np.stack([noise(96, 224, seed) for seed in range(3)])
    expected = TrainedNetwork(tmp_path / "checkpoint.pt").run(batch)
    np.testing.assert_allclose(
        load_backend("onnxruntime", model, "cpu").network.run(batch), expected, atol=5e-3
    )


def test_a_stopped_run_resumes_to_the_same_weights(data, tmp_path, monkeypatch):
    monkeypatch.setattr("swath_models.train._SAVE_EVERY", 2)
    recipe = read_recipe(data / "recipe.yaml").model_copy(update={"steps": 4})
    list(train(data, recipe, tmp_path / "whole"))
    stopped = train(data, recipe, tmp_path / "resumed")
    assert [next(stopped)[0] for _ in range(3)] == [1, 2, 3]
    assert [step for step, _ in train(data, recipe, tmp_path / "resumed")] == [3, 4]
    whole, resumed = (
        load_checkpoint(tmp_path / n / "checkpoint.pt")[1] for n in ("whole", "resumed")
    )
    torch.testing.assert_close(resumed["average"], whole["average"])
    with pytest.raises(swath.InputError, match="another recipe"):
        next(train(data, recipe.model_copy(update={"seed": 1}), tmp_path / "whole"))


@pytest.mark.parametrize("content", [b"", b"junk", save(noise(8, 8), "PNG")])
def test_a_file_that_is_no_checkpoint_is_refused(tmp_path, content):
    (tmp_path / "x.pt").write_bytes(content)
    with pytest.raises(swath.InputError, match=r"x\.pt: not a"):
        load_checkpoint(tmp_path / "x.pt")


def test_labels_follow_the_pixels_through_augmentation(data, monkeypatch):
    monkeypatch.setattr("swath_models.crops._vary_light", lambda pixels, rng: pixels)
    monkeypatch.setattr("swath_models.crops.add_clutter", lambda pixels, *_: pixels)
    recipe = read_recipe(data / "recipe.yaml")
    sampler, rng = CropSampler(read_split(data, "train", recipe), recipe), np.random.default_rng(0)
    shared = either = 0
    for crop in (sampler.draw(rng) for _ in range(60)):
        red, labelled = (p[..., 0] > 142 for p in (crop.pixels, painted(crop.boxes, (96, 96))))
        shared, either = shared + (red & labelled).sum(), either + (red | labelled).sum()
    assert shared / either > 0.88


def perfect_maps(target):
    maps = np.zeros((layout.FIRST_CLASS + 2, 16, 16), np.float32)
    maps[: layout.FIRST_CLASS] = target[: layout.FIRST_CLASS].reshape(-1, 16, 16)
    maps[layout.SCORE] = torch.logit(torch.from_numpy(maps[layout.SCORE]), 1e-6)
    return maps


def test_targets_decode_to_their_labels_at_no_loss(card):
    boxes = np.array([(41.0, 50, 45, 19, 30), (100, 100, 30, 30, 0)])
    target = targets(Crop(noise(128, 128), boxes, np.array([0, IGNORE_ID]), oriented=True))
    found = decode_cells(pick_cells(maps := perfect_maps(target), 0), card, 128, 128)
    assert len(found.boxes)
    assert all(oracle.iou(box, boxes[0]) > 0.999 for box in found.boxes)
    maps[layout.SCORE, 12, 12] = 9  # inside the ignored label
    terms = losses(torch.from_numpy(maps)[None], torch.from_numpy(target)[None])
    assert terms["score"] + terms["box"] < 1e-3


def test_an_upright_label_prefers_the_box_that_it_encloses():
    def loss(box):
        label, guess = (
            targets(Crop(noise(128, 128), np.array([b]), np.array([0]), oriented=False))
            for b in ((64.0, 64, 44, 35, 0), box)
        )
        return losses(torch.from_numpy(perfect_maps(guess))[None], torch.from_numpy(label)[None])[
            "box"
        ]

    assert loss((64.0, 64, 45, 19, 30)) < loss((64.0, 64, 45, 19, 70)) / 3


def test_a_bad_label_line_is_named(data, tmp_path):
    shutil.copytree(data, tmp_path, dirs_exist_ok=True)
    (tmp_path / "red/1.txt").write_text("gsd:0.1\n1 2 3 auto\n")
    with pytest.raises(swath.InputError, match=r"1\.txt:2"):
        read_split(tmp_path, "train", read_recipe(data / "recipe.yaml"))


def test_an_index_as_a_spreadsheet_saves_it_reads_the_same(data, tmp_path):
    shutil.copytree(data, tmp_path, dirs_exist_ok=True)
    recipe, text = read_recipe(data / "recipe.yaml"), (data / "index.tsv").read_text()
    saved = text.replace("image", "Image ").replace("train", "Train").replace("\n", "\r\n\t\t\r\n")
    (tmp_path / "index.tsv").write_bytes(saved.encode("utf-8-sig"))
    assert len(read_split(tmp_path, "train", recipe)) == 6
    (tmp_path / "index.tsv").write_text(text.replace("train", "trian", 1))
    with pytest.raises(swath.InputError, match=r"'red/1\.png' and 'trian'"):
        read_split(tmp_path, "train", recipe)


def test_the_real_train_split_holds_no_validation_image(aerial):
    used = {sample.path for sample in read_split(aerial, "train", read_recipe(DEFAULT_RECIPE))}
    held_out = {aerial / line for line in (aerial / "splits/val.txt").read_text().splitlines()}
    assert len(used) == 908 - 1 + 131
    assert not used & held_out
