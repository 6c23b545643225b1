"""Scores the shipped model on the aerial validation split. Needs the `train` extra.

usage: python benchmarks/accuracy.py DATA
"""

import sys
import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
from contenders import SupervisionSwathModel
from swath_models.dataset import IGNORE_ID, read_split
from swath_models.scoring import SCORING_MIN_SCORE, average_precision, match

import swath
from swath.backends.host import HostBackend
from swath.backends.openvino import OpenVinoNetwork
from swath.frames import Options
from swath.geometry.boxes import from_corners
from swath.gpu.device import Device
from swath.gpu.load import in_half
from swath.gpu.torch_network import TorchNetwork
from swath.model.file import FLOAT_MODEL, read_model
from swath.pipeline.engine import Engine
from swath_models.recipe import DEFAULT_RECIPE, read_recipe

NADIR_POSES = {"songdo": (128, 72), "drashti-4k": (66.25, 63)}
"""Altitude and field of view of the oriented 4K frames."""


class HalfOnTorch(TorchNetwork):
    """Real float16 arithmetic, which the CPU runtimes would widen."""

    description = "torch"

    def run(self, batch):
        return super().run(torch.tensor(batch)).numpy()


def told(sample, times=1.0, pitch=-90):
    altitude, hfov = NADIR_POSES[sample.source]
    return swath.Pose(altitude_m=altitude * times, pitch_deg=pitch, hfov_deg=hfov)


def print_row(name, pairs, min_score):
    outcomes = np.concatenate([match(s, found[found.scores >= min_score]) for s, found in pairs])
    objects = sum((sample.class_ids != IGNORE_ID).sum() for sample, _ in pairs)
    recall, precision = np.nansum(outcomes) / objects, np.nanmean(outcomes)
    print(
        f"| {name} | {objects} | {average_precision(pairs):.3f} | {recall:.2f} | {precision:.2f} |"
    )


def through_supervision(samples):
    slicer = SupervisionSwathModel(min_score=SCORING_MIN_SCORE)
    warnings.simplefilter("ignore")
    for sample in samples:
        points, scores, _ = slicer.detect(sample.path.read_bytes(), None)
        order, count = np.argsort(-scores), len(scores)
        rest = np.zeros(count, int), ("vehicle",), np.zeros((count, 4))
        yield sample, swath.Detections(from_corners(points)[order], scores[order], *rest)


def main(data):
    samples = read_split(data, "val", read_recipe(DEFAULT_RECIPE))
    large = [sample for sample in samples if sample.source in NADIR_POSES]
    default, full = read_model(), read_model(FLOAT_MODEL)
    min_score = default.card.min_score

    def survey(network, chosen, pose_of=lambda _: None):
        engine = Engine(HostBackend(network, default.card))
        options = Options(SCORING_MIN_SCORE)
        pairs = [
            (s, engine.submit(s.path, pose_of(s), options).result().detections) for s in chosen
        ]
        engine.close()
        return pairs

    print("| | vehicles | AP50 | recall | precision |\n| --- | ---: | ---: | ---: | ---: |")
    int8 = OpenVinoNetwork(default)
    for name, error in {
        "true pose": (),
        "altitude 25x too low": (1 / 25,),
        "altitude 5x too low": (1 / 5,),
        "altitude 5x too high": (5,),
        "pitch off by 60": (1, -30),
    }.items():
        print_row(f"4K, {name}", survey(int8, large, lambda s, e=error: told(s, *e)), min_score)
    if find_spec("supervision"):
        print_row("4K, supervision's slicer", list(through_supervision(large)), min_score)
    pairs = survey(int8, samples)
    for source in sorted({sample.source for sample in samples} - set(NADIR_POSES)):
        print_row(f"{source}, no pose", [p for p in pairs if p[0].source == source], min_score)
    print_row("whole split, int8", pairs, min_score)
    print_row("whole split, fp32", survey(OpenVinoNetwork(full, exact=True), samples), min_score)
    half = HalfOnTorch(in_half(full), Device("cpu"))
    print_row("whole split, fp16", survey(half, samples), min_score)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
