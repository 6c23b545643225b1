import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch

import swath
from swath.backends.openvino import OpenVinoNetwork
from swath.model import layout
from swath.model.candidates import decode_cells, pick_cells
from swath.model.file import read_model
from swath_models.checkpoint import load_checkpoint
from swath_models.labels.folder import read_dataset
from swath_models.labels.splits import in_split
from swath_models.network import Network, Reporter, silence_dead_channels
from swath_models.recipe import RECIPES, SIZES, Recipe, read_recipe
from swath_models.training.crops import Crop
from swath_models.training.loop import train
from swath_models.training.loss import losses, targets
from swath_models.training.prepare import Request, prepare
from swath_models.training.samples import training_samples
from swath_models.training.warm_start import warm_start
from tests.support import datasets, oracle
from tests.support.images import noise, painted, save

TINY = {"steps": "4", "batch": "4", "crop": "96", "pretrained": "false"}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return datasets.dota(tmp_path_factory.mktemp("data"))


def tiny(data, **settings):
    recipe, task = prepare(Request(data, "dota", size="small", settings=TINY | settings))
    return task, recipe


def test_a_stopped_run_resumes_to_the_same_weights(data, tmp_path, monkeypatch):
    monkeypatch.setattr("swath_models.training.loop._SAVE_EVERY", 2)
    list(train(*tiny(data), tmp_path / "whole"))
    stopped = train(*tiny(data), tmp_path / "resumed")
    assert [next(stopped)[0] for _ in range(3)] == [1, 2, 3]
    assert [step for step, _ in train(*tiny(data), tmp_path / "resumed")] == [3, 4]
    whole, resumed = (
        load_checkpoint(tmp_path / n / "checkpoint.pt")[1] for n in ("whole", "resumed")
    )
    torch.testing.assert_close(resumed["average"], whole["average"], rtol=0, atol=0)
    with pytest.raises(swath.InputError, match="another recipe"):
        next(train(*tiny(data, seed="1"), tmp_path / "whole"))


def test_two_processes_share_each_batch(data, tmp_path):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command = [
        "-m",
        "swath",
        "train",
        data,
        "--recipe",
        "dota",
        "--size",
        "small",
        "--out",
        tmp_path,
    ]
    done = subprocess.run(
        [*torchrun, *loopback, *command, *(f"--set={name}={v}" for name, v in TINY.items())],
        capture_output=True,
        text=True,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"},
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("the checkpoint is") == 1
    shared = load_checkpoint(tmp_path / "checkpoint.pt")[1]["curve"]
    alone = [terms for _, terms in train(*tiny(data), tmp_path / "alone")]
    assert len(shared) == 4
    assert shared[0] != alone[0]  # the first process saw half of the batch


class Trap:
    def __reduce__(self):
        return pytest.fail, ("loading the checkpoint ran its code",)


@pytest.mark.parametrize(
    "content", [b"", b"junk", save(noise(8, 8), "PNG"), pickle.dumps(Trap(), 2)]
)
def test_a_file_that_is_no_checkpoint_is_refused(tmp_path, content):
    (tmp_path / "x.pt").write_bytes(content)
    with pytest.raises(swath.InputError, match=r"x\.pt: not a"):
        load_checkpoint(tmp_path / "x.pt")


@pytest.mark.parametrize("size", SIZES)
def test_each_size_has_one_cell_for_eight_pixels(size):
    recipe = read_recipe("dota").model_copy(update=SIZES[size])
    maps = Network(recipe, pretrained=False).eval()(torch.from_numpy(noise(64, 96)[None]))
    assert maps.shape == (1, layout.FIRST_CLASS + 15, 8, 12)


@pytest.mark.parametrize("name", ["default", "thermal"])
def test_fine_tuning_starts_from_what_the_shipped_model_computes(name, car_park):
    recipe, model = read_recipe(name), read_model(name, in_float=True)
    images = np.stack([car_park[:128, x : x + 128] for x in range(0, 512, 128)])
    warm_start(
        network := Network(recipe, pretrained=False), model, recipe.learns, torch.tensor(images)
    )
    with torch.no_grad():
        ours = Reporter(network, recipe).eval()(torch.tensor(images))
    np.testing.assert_allclose(ours, OpenVinoNetwork(model, exact=True).run(images), atol=5e-3)


def test_a_channel_that_never_varied_cannot_swamp_the_output():
    norm = torch.nn.BatchNorm2d(2).eval()
    norm.running_var[0] = 0
    silence_dead_channels(norm)
    assert norm(torch.ones(1, 2, 1, 1)).flatten().tolist() == pytest.approx([0, 1], abs=1e-4)


def test_labels_follow_the_pixels_through_augmentation(data, monkeypatch):
    monkeypatch.setattr("swath_models.training.crops.vary_light", lambda pixels, rng: pixels)
    sampler, rng = tiny(data)[0]._sampler, np.random.default_rng(0)
    shared = either = 0
    for crop in (sampler.draw(rng) for _ in range(60)):
        lit, labelled = (p.max(axis=2) > 142 for p in (crop.pixels, painted(crop.boxes, (96, 96))))
        shared, either = shared + (lit & labelled).sum(), either + (lit | labelled).sum()
    assert shared / either > 0.88


def test_crops_are_resampled_to_the_target_gsd(data):
    def median_length(gsd_m):
        request = Request(data, "dota", size="small", gsd_m=gsd_m, settings={"crop": "256"})
        sampler, rng = prepare(request)[1]._sampler, np.random.default_rng(0)
        return np.median(np.concatenate([sampler.draw(rng).boxes[:, 2] for _ in range(40)]))

    assert median_length(0.1) == pytest.approx(45, rel=0.2)
    assert median_length(0.3) == pytest.approx(15, rel=0.2)


def target_of(boxes, classes, oriented=True):
    crop = Crop(
        noise(128, 128), np.array(boxes), np.array(classes, bool), np.ones(2, bool), oriented
    )
    return targets(crop, 8)


def perfect_maps(target):
    maps = np.full((layout.FIRST_CLASS + 2, 16, 16), -30, np.float32)
    maps[: layout.FIRST_CLASS] = target[: layout.FIRST_CLASS].reshape(-1, 16, 16)
    maps[[layout.SCORE, layout.FIRST_CLASS]] = torch.logit(torch.tensor(maps[layout.SCORE]), 1e-6)
    return maps


def terms(maps, target, labelled=(True, True)):
    return losses(torch.tensor(maps)[None], torch.tensor(target)[None], torch.tensor([labelled]), 8)


def test_targets_decode_to_their_labels_at_no_loss(card):
    boxes = [(41.0, 50, 45, 19, 30), (100, 100, 30, 30, 0)]
    target = target_of(boxes, [(1, 0), (0, 0)])
    found = decode_cells(pick_cells(maps := perfect_maps(target), 0), card, 128, 128)
    assert len(found.boxes)
    assert all(oracle.iou(box, boxes[0]) > 0.999 for box in found.boxes)
    maps[layout.FIRST_CLASS, 12, 12] = 9  # inside the ignored label
    assert sum(terms(maps, target).values()) < 1e-3


def test_an_unlabelled_class_is_not_background():
    maps = perfect_maps(target := target_of([(41.0, 50, 45, 19, 30)], [(1, 0)]))
    maps[layout.FIRST_CLASS + 1, 12, 12] = 9
    assert terms(maps, target, (True, False))["score"] < 1e-3 < 1 < terms(maps, target)["score"]


def test_an_upright_label_prefers_the_box_that_it_encloses():
    def loss(box):
        label, guess = (
            target_of([b], [(1, 0)], oriented=False) for b in ((64.0, 64, 44, 35, 0), box)
        )
        return terms(perfect_maps(guess), label)["box"]

    assert loss((64.0, 64, 45, 19, 30)) < loss((64.0, 64, 45, 19, 70)) / 3


def test_no_shipped_recipe_trains_on_a_validation_image(aerial):
    held_out = {aerial / line for line in (aerial / "splits/val.txt").read_text().splitlines()}
    items = in_split(read_dataset(aerial), "train", aerial)
    recipes = [read_recipe(path) for path in RECIPES.glob("*.yaml")]
    for recipe in (r for r in recipes if isinstance(r, Recipe) and "hit-uav" in r.sources):
        used = {sample.path for sample in training_samples(aerial, items, recipe)}
        assert len(used) >= 450
        assert not used & held_out
