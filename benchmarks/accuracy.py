"""Scores the default model with wrong poses, with no pose, through a peer, and in each precision.

usage: .venv-dev/bin/python benchmarks/accuracy.py DATA
"""

import sys
import time
import warnings
from contextlib import closing
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
from contenders import SupervisionSwathModel

import swath
from swath.backends.host import HostBackend
from swath.backends.openvino import OpenVinoNetwork
from swath.frames import Options
from swath.gpu.device import Device
from swath.gpu.load import in_half
from swath.gpu.torch_network import TorchNetwork
from swath.model.file import read_model
from swath.pipeline.engine import Engine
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


def print_row(name, items, found, seconds):
    tally = Scorer(items, found, VOCABULARY, thresholds=THRESHOLDS).tallies["vehicle"]
    every = np.ones(len(items), bool)
    curve, shown = tally.curve(every), tally.curve(every, reported=True)
    figures = curve.average_precision("all-point"), shown.recall[-1], shown.precision[-1]
    cells = " | ".join(f"{figure:.3f}" for figure in figures)
    print(f"| {name} | {curve.labels} | {cells} | {seconds * 1000 / len(items):.0f} |", flush=True)


def score(name, network, items, pose_of=lambda pose: pose):
    options = Options(CURVE_MIN_SCORE, ignore_tags=True)
    with closing(Engine(HostBackend(network, DEFAULT.card))) as engine:
        for chosen in (items[:10], items):  # the first frame of a shape is slower
            start = time.perf_counter()
            results = [engine.submit(i.path, pose_of(i.pose), options).result() for i in chosen]
    print_row(name, items, [Found.of(r.detections) for r in results], time.perf_counter() - start)


def through_supervision(items):
    slicer, found = SupervisionSwathModel(min_score=CURVE_MIN_SCORE), []
    warnings.simplefilter("ignore")
    start = time.perf_counter()
    for item in items:
        points, scores, _ = slicer.detect(item.path.read_bytes(), None)
        found.append(Found(points, np.full(len(scores), "car"), scores))
    print_row("known pose, supervision's slicer", items, found, time.perf_counter() - start)


def main(data):
    items = chosen_images(Request(data, vocabulary=VOCABULARY))
    posed = [i for i in items if i.pose.known().keys() >= {"altitude_m", "pitch_deg", "hfov_deg"}]
    oriented = [item for item in posed if item.labels.oriented]
    print("| | vehicles | AP50 | recall | precision | ms |\n| --- |" + " ---: |" * 5)
    int8 = OpenVinoNetwork(DEFAULT)
    score("known pose, planned", int8, posed)
    score("known pose, full grid", int8, posed, lambda _: swath.Pose())
    if find_spec("supervision"):
        through_supervision(posed)
    for name, (times, pitch) in {
        "true pose": (1, -90),
        "altitude 25x too low": (1 / 25, -90),
        "altitude 5x too low": (1 / 5, -90),
        "altitude 5x too high": (5, -90),
        "pitch off by 60": (1, -30),
    }.items():

        def told(pose, times=times, pitch=pitch):
            return replace(pose, altitude_m=pose.altitude_m * times, pitch_deg=pitch)

        score(f"oriented 4K, {name}", int8, oriented, told)
    score("whole split, int8", int8, items)
    score("whole split, fp32", OpenVinoNetwork(FULL, exact=True), items)
    score("whole split, fp16", HalfOnTorch(in_half(FULL), Device("cpu")), items)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
