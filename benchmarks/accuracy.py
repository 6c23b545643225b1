"""Scores the default model with wrong poses, and in each precision."""

import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from measure import table

from swath.backends.host import HostBackend
from swath.backends.openvino import OpenVinoNetwork
from swath.frames import Options
from swath.gpu.device import Device
from swath.gpu.load import in_half
from swath.gpu.torch_network import TorchNetwork
from swath.model.file import read_model
from swath.pipeline.engine import Engine
from swath.pose import FOR_A_PLAN
from swath_models.evaluation.found import Found
from swath_models.evaluation.predict import CURVE_MIN_SCORE
from swath_models.evaluation.run import Request, chosen_images
from swath_models.evaluation.scorer import Scorer
from swath_models.evaluation.vocabulary import Vocabulary
from swath_models.recipe import read_recipe

VOCABULARY = Vocabulary(recipe=read_recipe("default"))
DEFAULT, FULL = read_model(), read_model(in_float=True)
THRESHOLDS = dict(zip(DEFAULT.card.labels, DEFAULT.card.thresholds(), strict=True))


class WideSums(torch.overrides.TorchFunctionMode):
    """Sums each convolution in 32 bits, as a GPU does; in 16, most CPUs take minutes a frame."""

    def __torch_function__(self, function, _, arguments=(), keywords=None):
        if function is not torch.conv2d:
            return function(*arguments, **keywords or {})
        widened = (each.float() if torch.is_tensor(each) else each for each in arguments)
        return function(*widened, **keywords or {}).half()


class HalfOnTorch(TorchNetwork):
    """Weights and every layer's output in float16, which the CPU runtimes would widen."""

    description = "torch"

    def run(self, batch):
        with WideSums():
            return super().run(torch.tensor(batch)).numpy()


def all_images(data):
    return chosen_images(Request(data, vocabulary=VOCABULARY))


def posed_images(data):
    return [item for item in all_images(data) if item.pose.known().keys() >= set(FOR_A_PLAN)]


def vehicle_figures(items, found):
    """Return the vehicles, AP50, and the recall and precision at the default threshold."""
    tally = Scorer(items, found, VOCABULARY, thresholds=THRESHOLDS).tallies["vehicle"]
    every = np.ones(len(items), bool)
    curve, shown = tally.curve(every), tally.curve(every, reported=True)
    return curve.labels, curve.average_precision("all-point"), shown.recall[-1], shown.precision[-1]


def score(name, network, items, pose_of=lambda pose: pose):
    options = Options(CURVE_MIN_SCORE, ignore_tags=True)
    with closing(Engine(HostBackend(network, DEFAULT.card))) as engine:
        results = [engine.submit(i.path, pose_of(i.pose), options).result() for i in items]
    count, *figures = vehicle_figures(items, [Found.of(r.detections) for r in results])
    megapixels = np.mean([result.plan.pixels for result in results]) / 1e6
    return name, count, megapixels, *(f"{figure:.3f}" for figure in figures)


def rows(data):
    oriented = [item for item in posed_images(data) if item.labels.oriented]
    int8, items = OpenVinoNetwork(DEFAULT), all_images(data)
    for name, (times, pitch) in {
        "the true pose": (1, -90),
        "an altitude 25 times too low, which gives a grid": (1 / 25, -90),
        "an altitude 5 times too low": (1 / 5, -90),
        "an altitude 5 times too high": (5, -90),
        "a pitch off by 60°": (1, -30),
    }.items():

        def told(pose, times=times, pitch=pitch):
            return replace(pose, altitude_m=pose.altitude_m * times, pitch_deg=pitch)

        yield score(f"Three oriented 4K frames, {name}", int8, oriented, told)
    yield score("The whole split, int8", int8, items)
    yield score("The whole split, fp32", OpenVinoNetwork(FULL, exact=True), items)
    yield score("The whole split, fp16", HalfOnTorch(in_half(FULL), Device("cpu")), items)


if __name__ == "__main__":
    table(["", "Vehicles", "MP", "AP50", "Recall", "Precision"], rows(Path(sys.argv[1])))
